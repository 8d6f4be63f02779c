/* Decodes a stretch of a tensor that is in memory. This is the only caller of the layouts' kernels: it gives them whole
 * runs with one outer scale, and takes the exact path where a fast one does not apply. */
#ifndef GC_SPAN_H
#define GC_SPAN_H

#include "kernels/kernels.h"

/* Floats are decoded this many at a time, to stay in the first-level cache. */
enum { GC_FLOAT_BATCH = 2048, GC_FLOAT_SLACK = 4 * GC_RUN };

/* Starts at a block, or at a row for a type with row scales. GC_OVERREAD bytes after it must be readable. */
typedef struct gc_span {
    const gc_kernels *kernels;
    const gc_type *type;
    const uint8_t *bytes;
    uint64_t n_weights, row_weights;
    float scale; /* the tensor's, for a type that has one */
} gc_span;

/* The stored bytes before the block that holds `weight`, or before its row if it is the first in one. */
uint64_t gc_bytes_before(const gc_type *type, uint64_t row_weights, uint64_t weight);

/* Adds the span's signs to `counts`, and its codes to `codes` unless that is NULL. */
void gc_span_count(const gc_span *span, gc_counts *counts, uint64_t *codes);

/* The signs that codes have under one scale. */
gc_counts gc_counts_of_codes(const gc_type *type, const uint64_t *codes, float scale);

typedef struct gc_batch {
    gc_planes planes;
    size_t n_weights, n_words;
    gc_counts counts;
    gc_scales scales;
    bool is_unit;     /* every weight is 0, or plus or minus the scale of its word */
    bool uses_code_3; /* in a ternary type */
} gc_batch;

/* The signs of up to GC_BATCH weights from `first`, a multiple of GC_BATCH. */
void gc_span_batch(const gc_span *span, uint64_t first, gc_batch *batch);

/* Sets `counts` again, after a change to the planes. */
void gc_batch_recount(const gc_kernels *kernels, gc_batch *batch);

/* Adds the codes of the weights that `batch` was just made from. */
void gc_span_codes(const gc_span *span, uint64_t first, const gc_batch *batch, uint64_t *codes);

/* The sum of |w| over each run of those weights, less the invalid ones. */
void gc_span_run_sums(const gc_span *span, uint64_t first, const gc_batch *batch, double *sums);

/* Any weights of the span. `floats` needs GC_FLOAT_SLACK to spare, and is filled up with zeros to a whole run. */
void gc_span_floats(const gc_span *span, uint64_t first, size_t n_weights, float *floats);

/* Sets `value` wherever the batch, from its weight `first` on, has an invalid one. `first` is a multiple of GC_WORD. */
void gc_replace_invalid(const gc_batch *batch, size_t first, size_t n_weights, float value, float *floats);

/* How many bytes of a base-3 type no encoder writes. */
uint64_t gc_span_odd_bytes(const gc_span *span);

/* Makes the fields of a big-endian file little-endian, in place. */
void gc_swap_bytes(const gc_type *type, uint64_t row_weights, uint8_t *bytes, size_t n_bytes);

#endif
