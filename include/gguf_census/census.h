/* The census: signs and codes for each tensor, and their sums by role, layer and so on. */
#ifndef GGUF_CENSUS_CENSUS_H
#define GGUF_CENSUS_CENSUS_H

#include "gguf_census/engine.h"
#include "gguf_census/model.h"

/* By the f32 that the format's own decoder gives each weight. NaN, infinity and codes with no agreed value are invalid;
 * weights of a type with no decoder are skipped. */
typedef struct gc_counts {
    uint64_t neg, zero, pos, invalid, skipped;
} gc_counts;

typedef enum gc_sign { GC_NEG, GC_ZERO, GC_POS, GC_N_SIGNS } gc_sign;

uint64_t gc_counts_weights(const gc_counts *counts);
void gc_counts_add(gc_counts *sum, const gc_counts *more);
uint64_t gc_counts_of(const gc_counts *counts, gc_sign sign);
double gc_counts_fraction(const gc_counts *counts, gc_sign sign); /* of the weights not skipped; NaN if none */
double gc_counts_entropy(const gc_counts *counts);                /* of the three signs, in bits; NaN if none */
const char *gc_sign_name(gc_sign sign);

/* Sums over pairs of weights: a from an original, b from what is compared with it. */
typedef struct gc_products {
    double aa, bb, ab, squared_difference, abs_a, abs_b;
} gc_products;

void gc_products_add(gc_products *sum, const gc_products *more);
double gc_relative_error(const gc_products *products); /* |b - a| / |a|; 0 if they are equal, even both zero */
double gc_cosine(const gc_products *products);         /* NaN if either is all zero */
double gc_norm_ratio(const gc_products *products);     /* |b| / |a|; NaN if a is all zero */

typedef struct gc_tally {
    gc_counts counts;
    uint64_t *codes; /* n_codes bins of the type; NULL if it has none, or they were not asked for */
} gc_tally;

enum { GC_SKETCH_SUMS = 8 };

/* What tells tensors with equal counts apart, whatever their packing. docs/snapshot-format.md defines it. */
typedef struct gc_fingerprint {
    uint64_t digest;
    double mean_abs, sketch[GC_SKETCH_SUMS];
} gc_fingerprint;

typedef struct gc_tensor_census {
    const gc_tensor *tensor;
    gc_tally total;
    gc_tally *experts;
    size_t n_experts; /* 0 unless the tensor was counted by expert */
    gc_fingerprint fingerprint;
} gc_tensor_census;

typedef struct gc_census_options {
    bool all_codes; /* ternary and binary types always get theirs */
    bool by_expert;
    bool fingerprints;
} gc_census_options;

typedef struct gc_census {
    const gc_model *model;
    gc_tensor_census *tensors; /* the selected ones, in the model's order */
    size_t n_tensors;
    gc_counts total;
} gc_census;

/* Reads the selected tensors. `options` may be NULL. The model must outlive the result. */
gc_census *gc_census_take(gc_engine *engine, gc_model *model, const gc_census_options *options, gc_error *error);
void gc_census_free(gc_census *census);

typedef enum gc_key { GC_BY_CLASS, GC_BY_ROLE, GC_BY_LAYER, GC_BY_EXPERT, GC_BY_TYPE, GC_BY_TENSOR, GC_N_KEYS } gc_key;

/* With no keys, everything falls into one row. */
typedef struct gc_keys {
    gc_key keys[GC_N_KEYS];
    size_t count;
} gc_keys;

const char *gc_key_name(gc_key key);
bool gc_keys_have(const gc_keys *keys, gc_key key);

/* The order of rows: classes and types as their tables have them, roles as data flows, layers as numbers. */
int gc_compare_by(gc_key key, const gc_label *a, const gc_label *b);

typedef struct gc_sum {
    uint64_t n_tensors, n_bytes;
    gc_counts counts;
} gc_sum;

/* Codes of different types are never added together, so a row keeps its types apart. */
typedef struct gc_type_sum {
    const gc_type *type;
    gc_sum sum;
    uint64_t *codes; /* or NULL */
} gc_type_sum;

typedef struct gc_row {
    gc_label label; /* of one of its tensors, so only the keys apply */
    gc_sum sum;
    gc_type_sum *types;
    size_t n_types;
} gc_row;

typedef struct gc_rows {
    gc_row *rows;
    size_t n_rows;
} gc_rows;

/* Sums the tensors of `classes`, a bit for each, or of all if 0. The rows outlive the census and the model. */
gc_rows *gc_census_rows(const gc_census *census, const gc_keys *keys, unsigned classes, gc_error *error);
void gc_rows_free(gc_rows *rows);

#endif
