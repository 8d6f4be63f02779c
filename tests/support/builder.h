/* Synthetic models. Everything here lives in one arena, which is freed after each test. */
#ifndef TESTS_BUILDER_H
#define TESTS_BUILDER_H

#include "base/arena.h"
#include "gguf_census/gguf_census.h"

void *scratch_array(size_t count, size_t size);
const char *text(const char *format, ...) GC_PRINTF(1, 2);
void scratch_free(void);

#define EACH_DECODED_TYPE(type)                                                                                        \
    for (const gc_type *type = gc_type_at(0); (type) != gc_type_unknown(); (type)++)                                   \
        if (gc_type_is_decoded(type))

typedef struct tensor {
    const char *name;
    const gc_type *type;
    uint32_t id;
    uint64_t shape[3], n_weights;
    uint8_t *bytes; /* NULL leaves a hole in the file */
    uint64_t n_bytes;
    int64_t gap;     /* bytes to leave after it, or if negative to overlap the next by */
    uint64_t offset; /* in the file, once saved */
    struct tensor *next;
} tensor;

typedef struct model {
    uint32_t version, alignment;
    bool big_endian; /* of the header; set it before adding keys */
    char *keys;
    size_t n_keys, key_bytes, n_tensors;
    tensor *tensors;
} model;

typedef struct shape {
    uint64_t columns, rows, experts; /* 0 for a dimension that it lacks */
} shape;

#define SHAPE(...) ((shape){__VA_ARGS__})

model *new_model(void);

/* With no bytes yet, with zero bytes, and with weights that no rule of `check` objects to. */
tensor *add_hole(model *m, const char *name, const char *type, shape of_tensor);
tensor *add_blank(model *m, const char *name, const char *type, shape of_tensor);
tensor *add_healthy(model *m, const char *name, const char *type, shape of_tensor);

/* The same weights in a type that can hold them. */
tensor *add_copy(model *m, const tensor *original, const char *type);

/* Two layers of attn_q, attn_v and ffn_down in one type, F32 norms and an F16 embedding. The weights are the same for
 * every ternary type that has no fixed share of zeros. */
model *small_model(const char *type);
tensor *find_tensor(const model *m, const char *name);

uint8_t *block_of(const tensor *t, size_t index);
uint8_t *outer_scale_of(const tensor *t, size_t index); /* of the row or the tensor; NULL if the type has none */

/* For F32, F16, BF16, Q8_0, and ternary and binary types. Each block, row or tensor takes its largest |value| as scale.
 */
void store(tensor *t, const double *values);
double *values_of(const tensor *t);

/* The key's value is whatever is put next. */
void start_key(model *m, const char *key, uint32_t value_type);
void put_number(model *m, uint64_t value, size_t n_bytes);
void put_length(model *m, uint64_t value);
void put_string(model *m, const char *string);
void add_text_key(model *m, const char *key, const char *value);
void add_number_key(model *m, const char *key, uint32_t value);

void save(model *m, const char *path);

/* STEM-00001-of-0000N.gguf and so on, with the tensors dealt out in turn. */
void save_shards(const model *m, const char *stem, unsigned count);

#endif
