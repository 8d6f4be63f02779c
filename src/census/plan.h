/* Cuts a scan into pieces, and gathers pieces into tasks: what a thread reads at one time. */
#ifndef GC_PLAN_H
#define GC_PLAN_H

#include "census/scan.h"
#include "input/storage.h"

enum { GC_PIECE_BYTES = 256 << 10 }; /* stays in the second-level cache */

typedef struct gc_range {
    gc_shard *shard;
    uint64_t start, end;
} gc_range;

typedef struct gc_task {
    gc_range ranges[GC_MAX_SIDES];
    gc_piece *pieces;
    size_t n_pieces;
    uint64_t n_bytes;
} gc_task;

typedef struct gc_plan {
    const gc_scan *scan;
    const gc_kernels *kernels;
    size_t n_sides, n_items;
    uint64_t total_bytes;
    gc_piece next; /* its item is past the last when all is planned */
    uint64_t piece_weights, slice_weights;
} gc_plan;

/* Puts the items in the order of the pipe, or else of the first model. */
bool gc_plan_start(gc_plan *plan, gc_scan *scan, const gc_kernels *kernels, gc_error *error);

bool gc_plan_is_done(const gc_plan *plan);

/* At least one piece, and more while each side's range stays within `max_bytes`. */
void gc_plan_task(gc_plan *plan, uint64_t max_bytes, size_t max_pieces, gc_task *task);

gc_range gc_piece_range(const gc_scan *scan, const gc_piece *piece, size_t side);

#endif
