/* What `check` measures in a tensor, before any rule judges it. */
#ifndef GC_INSPECTION_H
#define GC_INSPECTION_H

#include "census/scan.h"

/* Runs of zero bytes that no encoder would have written there. */
typedef struct gc_zero_runs {
    uint64_t count, n_bytes, first; /* `first` is from the start of the tensor */
} gc_zero_runs;

/* Of a piece, or of all the pieces of a tensor so far. */
typedef struct gc_inspection {
    gc_counts counts;
    uint64_t n_code_3, n_odd_bytes, n_zero_rows;
    gc_zero_runs zero_runs;

    /* What is needed to join it to its neighbours. */
    uint64_t first_invalid;                             /* of a piece only */
    uint64_t start, end, leading_zeros, trailing_zeros; /* in bytes */
    bool ends_a_row, first_row_is_zero, open_row_is_nonzero;
} gc_inspection;

void gc_inspect_piece(const gc_piece *piece, gc_inspection *found);

/* `whole` starts zeroed, and is complete once the piece that ends the tensor is added. */
void gc_inspection_add(gc_inspection *whole, const gc_piece *piece, const gc_inspection *found);

static inline bool gc_is_layer_matrix(const gc_tensor *tensor) {
    return tensor->label.layer != GC_NONE && gc_tensor_is_matrix(tensor);
}

#endif
