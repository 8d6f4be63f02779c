#include "analysis/inspection.h"

#include <string.h>

enum {
    SHORTEST_RUN = 4096,
    /* Zeros beside a dead row lengthen its run, in a model that is ternary though stored as floats. */
    CHANCE_ZEROS = 32,
};

static bool is_hole(const gc_tensor *tensor, uint64_t start, uint64_t end) {
    const gc_type *type = tensor->label.type;
    uint64_t row_bytes = gc_bytes_before(type, tensor->shape[0], tensor->shape[0]);
    uint64_t before = (row_bytes - start % row_bytes) % row_bytes / type->block_bytes * type->block_weights;
    uint64_t after = end % row_bytes / type->block_bytes * type->block_weights;
    return before > 0 && after > 0 && gc_max(before, after) >= CHANCE_ZEROS;
}

static void consider_run(const gc_tensor *tensor, uint64_t start, uint64_t end, gc_zero_runs *runs) {
    if (end - start < SHORTEST_RUN ||
        !(tensor->label.type->never_zero_bytes || (gc_is_layer_matrix(tensor) && is_hole(tensor, start, end))))
        return;
    runs->first = runs->count++ ? runs->first : start;
    runs->n_bytes += end - start;
}

static bool is_zero_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word == 0;
}

static size_t end_of_zeros(const uint8_t *bytes, size_t at, size_t n_bytes) {
    while (at + sizeof(uint64_t) <= n_bytes && is_zero_word(bytes + at))
        at += sizeof(uint64_t);
    while (at < n_bytes && bytes[at] == 0)
        at++;
    return at;
}

static size_t start_of_zeros(const uint8_t *bytes, size_t at) {
    while (at >= sizeof(uint64_t) && is_zero_word(bytes + at - sizeof(uint64_t)))
        at -= sizeof(uint64_t);
    while (at > 0 && bytes[at - 1] == 0)
        at--;
    return at;
}

/* A run that is long enough covers one of the probes. Those at the ends are left for gc_inspection_add. */
static void find_zero_runs(const gc_tensor *tensor, const uint8_t *bytes, gc_inspection *found) {
    size_t n_bytes = found->end - found->start;
    found->leading_zeros = end_of_zeros(bytes, 0, n_bytes);
    found->trailing_zeros = found->leading_zeros == n_bytes ? n_bytes : n_bytes - start_of_zeros(bytes, n_bytes);
    for (size_t at = found->leading_zeros; at + found->trailing_zeros < n_bytes; at += SHORTEST_RUN)
        if (bytes[at] == 0) {
            size_t start = start_of_zeros(bytes, at);
            at = end_of_zeros(bytes, at, n_bytes);
            consider_run(tensor, found->start + start, found->start + at, &found->zero_runs);
        }
}

static bool any_nonzero(const gc_planes *planes, size_t from, size_t to) {
    for (size_t word = from / GC_WORD; word * GC_WORD < to; word++) {
        uint64_t bits = planes->neg[word] | planes->pos[word];
        bits &= word == from / GC_WORD ? UINT64_MAX << from % GC_WORD : UINT64_MAX;
        bits &= word == to / GC_WORD ? ~(UINT64_MAX << to % GC_WORD) : UINT64_MAX;
        if (bits)
            return true;
    }
    return false;
}

static void find_zero_rows(const gc_batch *batch, uint64_t first, uint64_t row_weights, gc_inspection *found) {
    uint64_t row_end = row_weights - first % row_weights;
    for (size_t at = 0; at < batch->n_weights; at = row_end, row_end += row_weights) {
        found->open_row_is_nonzero =
            found->open_row_is_nonzero || any_nonzero(&batch->planes, at, gc_min(row_end, batch->n_weights));
        if (row_end > batch->n_weights)
            break;
        found->n_zero_rows += !found->open_row_is_nonzero;
        found->first_row_is_zero = found->ends_a_row ? found->first_row_is_zero : !found->open_row_is_nonzero;
        found->ends_a_row = true;
        found->open_row_is_nonzero = false;
    }
}

static uint64_t first_invalid(const gc_planes *planes) {
    size_t word = 0;
    while (!(planes->neg[word] & planes->pos[word]))
        word++;
    return word * GC_WORD + (size_t)__builtin_ctzll(planes->neg[word] & planes->pos[word]);
}

void gc_inspect_piece(const gc_piece *piece, gc_inspection *found) {
    const gc_span *span = &piece->spans[0];
    const gc_tensor *tensor = piece->item->tensors[0];
    bool is_matrix = gc_tensor_is_matrix(tensor);
    *found = (gc_inspection){.start = gc_bytes_before(span->type, span->row_weights, piece->first),
                             .end = gc_bytes_before(span->type, span->row_weights, piece->first + span->n_weights)};
    gc_batch batch;
    for (uint64_t at = 0; at < span->n_weights; at += GC_BATCH) {
        gc_span_batch(span, at, &batch);
        if (batch.counts.invalid && !found->counts.invalid)
            found->first_invalid = piece->first + at + first_invalid(&batch.planes);
        gc_counts_add(&found->counts, &batch.counts);
        if (batch.uses_code_3 && !span->type->last_code_invalid) {
            uint64_t codes[4] = {0};
            gc_span_codes(span, at, &batch, codes);
            found->n_code_3 += codes[3];
        }
        if (is_matrix)
            find_zero_rows(&batch, piece->first + at, span->row_weights, found);
    }
    found->n_odd_bytes = gc_span_odd_bytes(span);
    find_zero_runs(tensor, span->bytes, found);
}

void gc_inspection_add(gc_inspection *whole, const gc_piece *piece, const gc_inspection *found) {
    const gc_tensor *tensor = piece->item->tensors[0];
    gc_counts_add(&whole->counts, &found->counts);
    whole->n_code_3 += found->n_code_3;
    whole->n_odd_bytes += found->n_odd_bytes;

    whole->n_zero_rows += found->n_zero_rows - (found->first_row_is_zero && whole->open_row_is_nonzero);
    whole->open_row_is_nonzero = found->open_row_is_nonzero || (whole->open_row_is_nonzero && !found->ends_a_row);

    gc_zero_runs *runs = &whole->zero_runs;
    if (found->leading_zeros < found->end - found->start) {
        consider_run(tensor, found->start - whole->trailing_zeros, found->start + found->leading_zeros, runs);
        runs->first = runs->count ? runs->first : found->zero_runs.first;
        runs->count += found->zero_runs.count;
        runs->n_bytes += found->zero_runs.n_bytes;
        whole->trailing_zeros = 0;
    }
    whole->trailing_zeros += found->trailing_zeros;
    whole->end = found->end;
    if (!piece->ends_tensor)
        return;
    bool has_scale_after = piece->spans[0].type->size_rule == GC_SIZE_TENSOR_SCALE && piece->spans[0].scale != 0;
    if (whole->trailing_zeros == whole->end && tensor->label.type->never_zero_bytes && !has_scale_after)
        *runs = (gc_zero_runs){.count = 1, .n_bytes = whole->end};
    else
        consider_run(tensor, whole->end - whole->trailing_zeros, whole->end, runs);
}
