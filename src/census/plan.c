#include "census/plan.h"

#include "base/text.h"

/* A range is read whole, so it must not take in much that was not asked for. */
enum { LARGEST_GAP = 32 << 10 };

static int compare_first_sides(const void *a, const void *b) {
    return gc_compare_offsets(((const gc_scan_item *)a)->tensors[0], ((const gc_scan_item *)b)->tensors[0]);
}

static int compare_second_sides(const void *a, const void *b) {
    return gc_compare_offsets(((const gc_scan_item *)a)->tensors[1], ((const gc_scan_item *)b)->tensors[1]);
}

static uint64_t least_common_multiple(uint64_t any, uint64_t power_of_two) {
    while (any & (power_of_two - 1))
        any *= 2;
    return any;
}

static bool holds_rows(const gc_scan *scan, const gc_tensor *tensor) {
    return scan->whole_rows || tensor->label.type->row_prefix_bytes > 0;
}

static void start_item(gc_plan *plan, const gc_scan_item *item) {
    const gc_scan *scan = plan->scan;
    plan->next = (gc_piece){.item = item, .expert = GC_NONE};
    if (gc_plan_is_done(plan))
        return;
    uint64_t block = scan->whole_runs ? GC_RUN : 1, row = 1, target = UINT64_MAX;
    for (size_t side = 0; side < plan->n_sides; side++) {
        const gc_tensor *tensor = item->tensors[side];
        const gc_type *type = tensor->label.type;
        block = gc_max(block, type->block_weights);
        row = holds_rows(scan, tensor) ? tensor->shape[0] : row;
        target = gc_min(target, (uint64_t)GC_PIECE_BYTES * type->block_weights / type->block_bytes);
        plan->next.spans[side] = (gc_span){plan->kernels, type, .row_weights = tensor->shape[0], .scale = 1};
    }
    uint64_t grain = least_common_multiple(row, block), step = GC_BATCH % grain == 0 ? GC_BATCH : grain;
    plan->piece_weights = gc_max(target / step, 1) * step;

    uint64_t n_weights = item->tensors[0]->n_weights,
             n_experts = scan->by_expert ? gc_tensor_experts(item->tensors[0]) : 0;
    bool is_cut = n_experts > 0 && (n_experts == 1 || n_weights / n_experts % grain == 0);
    plan->slice_weights = is_cut ? n_weights / n_experts : n_weights;
    plan->next.expert = is_cut ? 0 : GC_NONE;
}

bool gc_plan_start(gc_plan *plan, gc_scan *scan, const gc_kernels *kernels, gc_error *error) {
    *plan = (gc_plan){.scan = scan, .kernels = kernels, .n_sides = scan->models[1] ? 2 : 1};
    for (size_t i = 0; i < scan->n_items; i++) {
        gc_scan_item item = scan->items[i];
        bool has_work = item.tensors[0]->n_weights > 0;
        for (size_t side = 0; side < plan->n_sides; side++)
            has_work &= gc_type_is_decoded(item.tensors[side]->label.type);
        if (!has_work)
            continue;
        scan->items[i] = scan->items[plan->n_items];
        scan->items[plan->n_items++] = item;
        for (size_t side = 0; side < plan->n_sides; side++) {
            const gc_tensor *tensor = item.tensors[side];
            plan->total_bytes += tensor->n_bytes;
            if (holds_rows(scan, tensor) && tensor->shape[0] > GC_MAX_ROW_WEIGHTS)
                return gc_fail(error,
                               "tensor %.200s has rows of %s weights, past the limit of %s weights a row; leave it "
                               "out with --exclude",
                               tensor->label.name, GC_COMMAS(tensor->shape[0]), GC_COMMAS(GC_MAX_ROW_WEIGHTS));
        }
    }
    bool second_leads = scan->models[1] && scan->models[1]->is_pipe;
    gc_sort(scan->items, plan->n_items, sizeof *scan->items, second_leads ? compare_second_sides : compare_first_sides);
    start_item(plan, scan->items);
    return true;
}

bool gc_plan_is_done(const gc_plan *plan) {
    return plan->next.item == plan->scan->items + plan->n_items;
}

gc_range gc_piece_range(const gc_scan *scan, const gc_piece *piece, size_t side) {
    const gc_tensor *tensor = piece->item->tensors[side];
    const gc_span *span = &piece->spans[side];
    return (gc_range){&scan->models[side]->storage->shards[tensor->shard],
                      tensor->offset + gc_bytes_before(span->type, span->row_weights, piece->first),
                      tensor->offset + gc_bytes_before(span->type, span->row_weights, piece->first + span->n_weights)};
}

static gc_piece next_piece(const gc_plan *plan) {
    gc_piece piece = plan->next;
    uint64_t left_in_slice = plan->slice_weights - piece.first % plan->slice_weights;
    uint64_t n_weights = gc_min(plan->piece_weights, left_in_slice);
    piece.spans[0].n_weights = piece.spans[1].n_weights = n_weights;
    piece.ends_slice = n_weights == left_in_slice;
    piece.ends_tensor = piece.first + n_weights == piece.item->tensors[0]->n_weights;
    return piece;
}

static bool extends(const gc_range *range, const gc_range *more, uint64_t max_bytes) {
    return more->shard == range->shard && more->start >= range->end && more->start - range->end <= LARGEST_GAP &&
           more->end - range->start <= max_bytes;
}

void gc_plan_task(gc_plan *plan, uint64_t max_bytes, size_t max_pieces, gc_task *task) {
    task->n_pieces = task->n_bytes = 0;
    while (!gc_plan_is_done(plan) && task->n_pieces < max_pieces) {
        gc_piece piece = next_piece(plan);
        gc_range ranges[GC_MAX_SIDES];
        for (size_t side = 0; side < plan->n_sides; side++) {
            ranges[side] = gc_piece_range(plan->scan, &piece, side);
            if (task->n_pieces > 0 && !extends(&task->ranges[side], &ranges[side], max_bytes))
                return;
        }
        for (size_t side = 0; side < plan->n_sides; side++) {
            task->n_bytes += ranges[side].end - ranges[side].start;
            ranges[side].start = task->n_pieces > 0 ? task->ranges[side].start : ranges[side].start;
            task->ranges[side] = ranges[side];
        }
        task->pieces[task->n_pieces++] = piece;
        plan->next.first += piece.spans[0].n_weights;
        plan->next.expert += piece.ends_slice;
        if (piece.ends_tensor)
            start_item(plan, piece.item + 1);
    }
}
