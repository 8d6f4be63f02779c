/* Reads two models side by side and compares each pair of weights. */
#include "analysis/diff_steps.h"
#include "census/scan.h"

#include <stdlib.h>

static void add_float_products(const gc_piece *piece, uint64_t first, const gc_batch batches[2],
                               gc_products *products) {
    _Alignas(64) float floats[2][GC_FLOAT_BATCH + GC_FLOAT_SLACK];
    for (size_t at = 0; at < batches[0].n_weights; at += GC_FLOAT_BATCH) {
        size_t length = gc_min(GC_FLOAT_BATCH, batches[0].n_weights - at);
        for (size_t side = 0; side < 2; side++) {
            gc_span_floats(&piece->spans[side], first + at, length, floats[side]);
            gc_replace_invalid(&batches[0], at, length, 0, floats[side]);
            gc_replace_invalid(&batches[1], at, length, 0, floats[side]);
        }
        piece->spans[0].kernels->float_products(floats[0], floats[1], gc_divide_up(length, GC_RUN), products);
    }
}

/* Makes both weights of each pair with an invalid one look like zeros, and returns the number of such pairs. */
static uint64_t blank_invalid_pairs(const gc_kernels *kernels, gc_batch batches[2], uint64_t *n_changed) {
    gc_planes *a = &batches[0].planes, *b = &batches[1].planes;
    uint64_t n_pairs = 0;
    for (size_t word = 0; word < batches[0].n_words; word++) {
        uint64_t in_a = a->neg[word] & a->pos[word], in_b = b->neg[word] & b->pos[word], valid = ~(in_a | in_b);
        n_pairs += (uint64_t)__builtin_popcountll(~valid);
        *n_changed += (uint64_t)__builtin_popcountll(in_a ^ in_b);
        a->neg[word] &= valid;
        a->pos[word] &= valid;
        b->neg[word] &= valid;
        b->pos[word] &= valid;
    }
    gc_batch_recount(kernels, &batches[0]);
    gc_batch_recount(kernels, &batches[1]);
    return n_pairs;
}

/* The four corners of the table are counted; the rest follows from each side's own counts. */
static void add_transitions(const gc_kernels *kernels, gc_batch batches[2], gc_comparison *c) {
    bool any_invalid = batches[0].counts.invalid || batches[1].counts.invalid;
    uint64_t n_invalid = any_invalid ? blank_invalid_pairs(kernels, batches, &c->n_changed) : 0;
    uint64_t corners[2][2] = {{0}}, n_nonzero_pairs = 0;
    kernels->count_corners(&batches[0].planes, &batches[1].planes, batches[0].n_words, corners);
    for (size_t i = 0; i < 2; i++) {
        gc_sign sign = i ? GC_POS : GC_NEG;
        uint64_t to_zero = gc_counts_of(&batches[0].counts, sign) - corners[i][0] - corners[i][1];
        uint64_t from_zero = gc_counts_of(&batches[1].counts, sign) - corners[0][i] - corners[1][i];
        c->transitions[sign][GC_NEG] += corners[i][0];
        c->transitions[sign][GC_POS] += corners[i][1];
        c->transitions[sign][GC_ZERO] += to_zero;
        c->transitions[GC_ZERO][sign] += from_zero;
        c->n_changed += to_zero + from_zero + corners[i][1 - i];
        n_nonzero_pairs += to_zero + from_zero + corners[i][0] + corners[i][1];
    }
    c->transitions[GC_ZERO][GC_ZERO] += batches[0].n_weights - n_nonzero_pairs - n_invalid;
}

static void visit(const void *context, const gc_piece *piece, void *partial, void *scratch) {
    const gc_kernels *kernels = piece->spans[0].kernels;
    gc_comparison *c = partial;
    gc_batch batches[2];
    (void)context, (void)scratch;
    *c = (gc_comparison){.n_pairs = piece->spans[0].n_weights};
    for (uint64_t first = 0; first < c->n_pairs; first += GC_BATCH) {
        gc_span_batch(&piece->spans[0], first, &batches[0]);
        gc_span_batch(&piece->spans[1], first, &batches[1]);
        gc_counts_add(&c->old_counts, &batches[0].counts);
        gc_counts_add(&c->new_counts, &batches[1].counts);
        if (batches[0].is_unit && batches[1].is_unit)
            kernels->unit_products(&batches[0].planes, &batches[1].planes, batches[0].n_words, &c->products);
        else
            add_float_products(piece, first, batches, &c->products);
        add_transitions(kernels, batches, c);
    }
}

static bool merge(void *context, const gc_piece *piece, const void *partial, gc_error *error) {
    gc_tensor_diff *t = piece->item->result;
    (void)context;
    gc_comparison_add(&t->total, partial);
    if (piece->expert == GC_NONE)
        return true;
    if (!gc_reach(&t->experts, &t->n_experts, (size_t)piece->expert, sizeof *t->experts, error))
        return false;
    gc_comparison_add(&t->experts[piece->expert], partial);
    return true;
}

bool gc_compare_weights(gc_engine *engine, gc_model *old_model, gc_model *new_model, bool by_expert, gc_diff *diff,
                        gc_error *error) {
    if (old_model->is_snapshot || new_model->is_snapshot)
        return gc_fail(error, "%s: a snapshot holds no weights; give the model, or leave out --weights",
                       (old_model->is_snapshot ? old_model : new_model)->path);
    if (old_model->is_pipe && new_model->is_pipe)
        return gc_fail(error, "--weights cannot read two pipes, whose tensors may come in different orders; give at "
                              "least one model as a file");
    gc_scan scan = {
        .models = {old_model, new_model},
        .items = gc_calloc(diff->n_tensors, sizeof *scan.items, error),
        .by_expert = by_expert,
        .partial_bytes = sizeof(gc_comparison),
        .visit = visit,
        .merge = merge,
    };
    for (gc_tensor_diff *t = diff->tensors; scan.items && t < diff->tensors + diff->n_tensors; t++)
        if (gc_is_comparable(t))
            scan.items[scan.n_items++] = (gc_scan_item){{t->old_tensor, t->new_tensor}, t};
    bool ok = scan.items && gc_scan_run(engine, &scan, error);
    free(scan.items);
    for (gc_tensor_diff *t = diff->tensors; t < diff->tensors + diff->n_tensors; t++)
        if (!gc_is_comparable(t)) {
            t->total = (gc_comparison){0};
            t->n_experts = 0;
        }
    return ok;
}
