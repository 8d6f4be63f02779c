/* What lies behind a gc_model, and the steps that open one. */
#ifndef GC_STORAGE_H
#define GC_STORAGE_H

#include "base/arena.h"
#include "gguf_census/census.h"
#include "input/source.h"

#define GC_NOTHING_SELECTED                                                                                            \
    "the filters choose no tensor; `--by tensor` lists the names, and a glob must match a whole name or role"

typedef struct gc_shard {
    gc_source source;
    const char *path;
    bool big_endian;
    uint64_t alignment;
    uint64_t split_index, split_count, split_tensors; /* the split.* keys; 0 if absent */
} gc_shard;

/* Why the tensors of one id were left undecoded although some types have that id. */
typedef struct gc_doubt {
    uint32_t id;
    const char *reason;
} gc_doubt;

typedef struct gc_storage {
    gc_shard *shards;
    gc_meaning *meanings;
    size_t n_meanings;
    gc_doubt *doubts;
    size_t n_doubts;
    bool has_prism_keys; /* this and the next hint at what an id means */
    const char *data_layout;
    bool pipe_was_read;
    gc_tensor_census *stored; /* a snapshot's figures; a tensor's `offset` is its index here */
} gc_storage;

typedef enum gc_content { GC_CONTENT_GGUF, GC_CONTENT_JSON, GC_CONTENT_OTHER, GC_CONTENT_UNREAD } gc_content;

/* sniff.c: by the first bytes, which stay unread. For the last two, `error` says what is wrong. */
gc_content gc_sniff(gc_source *source, gc_error *error);

/* header.c: appends the shard's tensors to the model, and takes from it any metadata not yet known. */
bool gc_read_header(gc_model *model, gc_shard *shard, gc_error *error);

/* shards.c: given a model with one shard read, finds and reads the rest. */
bool gc_read_other_shards(gc_model *model, gc_error *error);
/* The length of what precedes -00001-of-00003.gguf, or 0 if the path has no such ending. */
size_t gc_shard_stem(const char *path, unsigned *number, unsigned *count);

/* resolve.c: gives every tensor its type and size, and checks that the tensors fit in their files. */
bool gc_resolve_types(gc_model *model, gc_error *error);
/* Reads a pipe to its end and checks what only its length can tell. */
bool gc_finish_pipe(gc_model *model, gc_error *error);
int gc_compare_offsets(const gc_tensor *a, const gc_tensor *b);

/* snapshot_reader.c */
bool gc_read_snapshot(gc_model *model, gc_source *source, gc_error *error);

/* labels.c: fills in role, layer and expert from the name. */
bool gc_label_from_name(gc_label *label, gc_arena *arena, const char *name);
/* Tensors by layer, then role; 0 only for equal names. */
int gc_compare_tensors(const gc_label *a, const gc_label *b);

/* model.c: a new tensor at the end of the model's list, with its label. */
gc_tensor *gc_add_tensor(gc_model *model, const char *name, gc_error *error);
/* Sets n_weights, and the dimensions beyond n_dims. */
bool gc_complete_shape(gc_tensor *tensor, gc_error *error);
bool gc_sort_tensors(gc_model *model, gc_error *error);

#endif
