/* A model: the tensor directory of a GGUF file, of all the shards of a split one, or of a snapshot. */
#ifndef GGUF_CENSUS_MODEL_H
#define GGUF_CENSUS_MODEL_H

#include "gguf_census/error.h"
#include "gguf_census/types.h"

enum {
    GC_MAX_HEADER_BYTES = 1 << 30,
    GC_MAX_TENSORS = 1 << 20,
    GC_MAX_NAME_BYTES = 65535,
    GC_MAX_ARRAY_DEPTH = 16,
    GC_MAX_ROW_WEIGHTS = 1 << 22,
    GC_MAX_DIMS = 8,
};

enum { GC_NONE = -1 }; /* in place of a layer, an expert or an offset */

/* What a tensor can be grouped by. Strings are valid UTF-8: a file's NULs and stray bytes appear as \xNN. */
typedef struct gc_label {
    const char *name;
    const char *role;
    const char *stack; /* what tells one set of layers from another: "v" for v.blk.3, "" for blk.3 */
    int64_t layer;
    int64_t expert;
    const gc_type *type;
    uint32_t role_rank, role_prefix_bytes; /* the role's place in the flow of data, and the text before that part */
} gc_label;

typedef struct gc_tensor {
    gc_label label;
    uint64_t shape[GC_MAX_DIMS]; /* fastest first; 1 beyond n_dims */
    uint64_t n_weights, n_bytes;
    uint64_t offset; /* from the start of its file */
    uint32_t n_dims, type_id, shard;
    bool selected; /* true at first; commands read selected tensors only */
} gc_tensor;

/* Chooses tensors. Globs match the name or the role. An empty list, or no classes, rules nothing out. */
typedef struct gc_filter {
    const char **includes, **excludes;
    size_t n_includes, n_excludes;
    unsigned classes; /* a bit for each gc_class */
} gc_filter;

/* Says what a type id means, where the file cannot. */
typedef struct gc_meaning {
    uint32_t id;
    const gc_type *type;
} gc_meaning;

typedef struct gc_open_options {
    const gc_meaning *meanings;
    size_t n_meanings;
} gc_open_options;

typedef struct gc_model {
    const char *path;
    const char *name, *architecture, *kind; /* general.name, .architecture and .type; "" if absent */
    uint64_t block_count, nextn_layers;     /* 0 if absent */
    bool rotated;                           /* the weights are stored in a Hadamard-rotated basis */
    bool is_snapshot, is_pipe;
    gc_filter filter;   /* what a snapshot was taken with */
    gc_tensor *tensors; /* by layer, then by role */
    size_t n_tensors, n_shards;
    struct gc_storage *storage;
} gc_model;

/* Reads the directory, and no weights. `path` may be "-" or a pipe, whose weights can then be read once. `options` may
 * be NULL. Returns NULL for anything damaged. */
gc_model *gc_model_open(const char *path, const gc_open_options *options, gc_error *error);
void gc_model_close(gc_model *model);

/* Deselects the tensors that the filter rules out. Fails if the model has tensors and none is left. */
bool gc_model_select(gc_model *model, const gc_filter *filter, gc_error *error);

/* The class with the most selected weights inside layers, or in the whole model if none is inside a layer. */
gc_class gc_model_headline(const gc_model *model);

/* True if selected tensors have no decoder; `why` then names their types and ids. Ask after reading the weights, since
 * a pipe reveals the type of its last tensor only as it ends. */
bool gc_model_has_skipped(const gc_model *model, gc_error *why);

bool gc_filter_is_empty(const gc_filter *filter);
bool gc_filter_takes_name(const gc_filter *filter, const gc_label *label);
bool gc_filter_takes_class(const gc_filter *filter, gc_class type_class);
bool gc_label_matches(const gc_label *label, const char *glob);

/* Named *.weight, not of integers, at least 32 by 32, and no norm or lerp. */
bool gc_tensor_is_matrix(const gc_tensor *tensor);

/* The slices along the third dimension of an *_exps tensor; 0 for any other tensor. */
uint64_t gc_tensor_experts(const gc_tensor *tensor);

#endif
