/* The one pass over weights that every command uses. It cuts tensors into pieces, has threads visit the pieces in any
 * order, and merges what they found in the order of the file. Pieces depend on the tensors alone, so no result depends
 * on the threads or on whether the input is a pipe. */
#ifndef GC_SCAN_H
#define GC_SCAN_H

#include "base/base.h"
#include "decode/span.h"

enum { GC_MAX_SIDES = 2 };

/* A tensor, or two of one shape that are read side by side. */
typedef struct gc_scan_item {
    const gc_tensor *tensors[GC_MAX_SIDES];
    void *result; /* for the visitor's own use */
} gc_scan_item;

typedef struct gc_piece {
    const gc_scan_item *item;
    gc_span spans[GC_MAX_SIDES]; /* their bytes are there only during the visit */
    uint64_t first;              /* its first weight's index in the tensor */
    int64_t expert;              /* its slice, where the tensor is cut by expert */
    bool ends_slice;             /* a tensor that is not cut by expert is one slice */
    bool ends_tensor;
    bool scale_is_late; /* the tensor's scale is right only in its last piece */
} gc_piece;

typedef struct gc_scan {
    gc_model *models[GC_MAX_SIDES]; /* at most one is a pipe */
    gc_scan_item *items;            /* the scan reorders them, and passes over empty and undecoded ones */
    size_t n_items;

    bool by_expert;        /* no piece crosses from one expert into the next */
    bool whole_runs;       /* pieces start at multiples of GC_RUN */
    bool whole_rows;       /* pieces start with a row */
    bool takes_late_scale; /* else a pipe is read ahead to a scale that follows its tensor */

    size_t partial_bytes, scratch_bytes;
    /* `partial` is uninitialised, and goes to merge. `scratch` belongs to the calling thread. */
    void (*visit)(const void *context, const gc_piece *piece, void *partial, void *scratch);
    bool (*merge)(void *context, const gc_piece *piece, const void *partial, gc_error *error);
    void *context;
} gc_scan;

/* With two models, an error starts with the path of the one at fault. Afterwards a tensor from a pipe may turn out to
 * have no decoder, and what was merged for it must be dropped. */
bool gc_scan_run(gc_engine *engine, gc_scan *scan, gc_error *error);

#endif
