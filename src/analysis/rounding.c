#include "analysis/rounding.h"

#include <math.h>
#include <string.h>

enum { USUAL_CHUNK = 2048 };

/* Decoded weights: whole rows, or a part of one. Invalid weights are zeros in `weights`, and marked in `signs`. */
typedef struct chunk {
    size_t n_weights, row_weights;
    gc_batch signs;
} chunk;

static void count_floats(const gc_kernels *kernels, const float *floats, size_t n_weights, gc_batch *batch) {
    gc_span span = {kernels, gc_type_at(0), (const uint8_t *)floats, n_weights, n_weights, 1};
    gc_span_batch(&span, 0, batch);
}

/* Loads the next chunk before `end`, of whole groups of `group` weights. */
static void load_chunk(const gc_rounder *r, uint64_t first, uint64_t end, uint64_t group, chunk *c) {
    uint64_t row_weights = r->span->row_weights, column = first % row_weights;
    uint64_t unit = column == 0 && row_weights <= USUAL_CHUNK ? row_weights : group;
    c->n_weights = gc_min(end - first, gc_max(USUAL_CHUNK / unit, 1) * unit);
    c->n_weights = unit == row_weights ? c->n_weights : gc_min(c->n_weights, row_weights - column);
    c->row_weights = gc_min(row_weights, c->n_weights);
    gc_span_floats(r->span, first, c->n_weights, r->scratch->weights);
    count_floats(r->span->kernels, r->scratch->weights, c->n_weights, &c->signs);
    gc_replace_invalid(&c->signs, 0, c->n_weights, 0, r->scratch->weights);
}

static void start_terms(const gc_rounder *r, const chunk *c) {
    gc_rounding_scratch *s = r->scratch;
    size_t n_bytes = gc_round_up(c->n_weights, GC_RUN) * sizeof(float);
    memcpy(s->residual, s->weights, n_bytes);
    memset(s->approximation, 0, n_bytes);
    gc_replace_invalid(&c->signs, 0, c->n_weights, NAN, s->residual);
}

static void add_term(const gc_rounder *r, const chunk *c, size_t threshold, const gc_term_scales *scales,
                     unsigned term) {
    const gc_simulate_options *options = r->options;
    gc_rounding rounding = {
        .group_weights = scales ? 0 : gc_min(options->group, c->row_weights),
        .scale_is_max = options->scheme->scale_is_max,
        .scale = scales ? scales[threshold].of_term[term] : 0,
        .threshold = options->scheme->has_zero ? (float)options->thresholds[threshold] : -1,
    };
    for (size_t at = 0; at < c->n_weights; at += c->row_weights)
        r->span->kernels->round_off(r->scratch->residual + at, r->scratch->approximation + at, c->row_weights,
                                    &rounding);
}

static void measure_range(const gc_rounder *r, uint64_t first, uint64_t end, const gc_term_scales *scales,
                          unsigned term, gc_sizes *sizes) {
    chunk c;
    for (; first < end; first += c.n_weights) {
        load_chunk(r, first, end, 1, &c);
        for (size_t threshold = 0; threshold < r->options->n_thresholds; threshold++) {
            if (term == 0 && threshold > 0) { /* nothing has been rounded yet */
                sizes[threshold] = sizes[0];
                continue;
            }
            start_terms(r, &c);
            for (unsigned earlier = 0; earlier < term; earlier++)
                add_term(r, &c, threshold, scales, earlier);
            r->span->kernels->add_sizes(r->scratch->residual, c.n_weights, &sizes[threshold]);
        }
    }
}

void gc_measure_residual(const gc_rounder *rounder, const gc_term_scales *scales, unsigned term, gc_sizes *sizes) {
    measure_range(rounder, 0, rounder->span->n_weights, scales, term, sizes);
}

static void count_first_term(const gc_rounder *r, const chunk *c, gc_counts *counts) {
    gc_batch rounded;
    count_floats(r->span->kernels, r->scratch->approximation, c->n_weights, &rounded);
    rounded.counts.zero -= c->signs.counts.invalid;
    rounded.counts.invalid += c->signs.counts.invalid;
    gc_counts_add(counts, &rounded.counts);
}

static void round_range(const gc_rounder *r, uint64_t first, uint64_t end, const gc_term_scales *scales,
                        gc_outcome *outcomes) {
    chunk c;
    for (; first < end; first += c.n_weights) {
        load_chunk(r, first, end, scales ? 1 : gc_min(r->options->group, r->span->row_weights), &c);
        for (size_t threshold = 0; threshold < r->options->n_thresholds; threshold++) {
            start_terms(r, &c);
            for (unsigned term = 0; term < r->options->n_terms; term++) {
                add_term(r, &c, threshold, scales, term);
                if (term == 0)
                    count_first_term(r, &c, &outcomes[threshold].counts);
            }
            r->span->kernels->float_products(r->scratch->weights, r->scratch->approximation,
                                             gc_divide_up(c.n_weights, GC_RUN), &outcomes[threshold].products);
        }
    }
}

/* A group that is longer than a chunk is treated as a whole tensor is: decoded again for each term. */
static void round_long_group(const gc_rounder *r, uint64_t first, uint64_t end, gc_outcome *outcomes) {
    gc_term_scales scales[GC_MAX_THRESHOLDS];
    for (unsigned term = 0; term < r->options->n_terms; term++) {
        gc_sizes sizes[GC_MAX_THRESHOLDS] = {{0}};
        measure_range(r, first, end, scales, term, sizes);
        for (size_t threshold = 0; threshold < r->options->n_thresholds; threshold++)
            scales[threshold].of_term[term] = gc_scale_of(&sizes[threshold], r->options->scheme->scale_is_max);
    }
    round_range(r, first, end, scales, outcomes);
}

void gc_round_span(const gc_rounder *rounder, const gc_term_scales *scales, gc_outcome *outcomes) {
    uint64_t row_weights = rounder->span->row_weights, group = gc_min(rounder->options->group, row_weights);
    if (scales || group <= GC_BATCH) {
        round_range(rounder, 0, rounder->span->n_weights, scales, outcomes);
        return;
    }
    for (uint64_t first = 0, end; first < rounder->span->n_weights; first = end) {
        end = first + gc_min(group, row_weights - first % row_weights);
        round_long_group(rounder, first, end, outcomes);
    }
}

bool gc_span_is_ternary(const gc_span *span, gc_rounding_scratch *scratch) {
    static const gc_scheme absmax = {.scale_is_max = true, .has_zero = true};
    gc_simulate_options options = {&absmax, .group = 128, .thresholds = &(double){0.5}, .n_thresholds = 1,
                                   .n_terms = 1};
    gc_outcome outcome = {0};
    /* Most tensors fail at once, so a little is tried first. */
    uint64_t sample = gc_min(span->row_weights, options.group);
    round_range(&(gc_rounder){&options, span, scratch}, 0, sample, NULL, &outcome);
    if (outcome.products.squared_difference == 0)
        round_range(&(gc_rounder){&options, span, scratch}, 0, span->n_weights, NULL, &outcome);
    return outcome.products.squared_difference == 0;
}
