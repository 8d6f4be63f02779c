#include "decode/span.h"

#include "base/base.h"

#include <math.h>
#include <string.h>

/* Long enough to hide the cost of a call, short enough that one unusual scale costs little. */
enum { PACKED_BATCH = 4 * GC_BATCH };

static const gc_layout_kernels *layout_of(const gc_span *span) {
    return &span->kernels->layouts[gc_type_index(span->type)];
}

static uint64_t block_bytes_before(const gc_type *type, uint64_t weight) {
    return (weight >> __builtin_ctz(type->block_weights)) * type->block_bytes;
}

uint64_t gc_bytes_before(const gc_type *type, uint64_t row_weights, uint64_t weight) {
    uint64_t n_prefixes = type->row_prefix_bytes ? gc_divide_up(weight, row_weights) : 0;
    return block_bytes_before(type, weight) + n_prefixes * type->row_prefix_bytes;
}

static float row_scale(const gc_type *type, const uint8_t *row) {
    float scale;
    if (type->row_prefix_bytes == sizeof scale) {
        memcpy(&scale, row, sizeof scale);
        return scale;
    }
    uint32_t size = (row[0] | (row[1] & 0x7FU) << 8) << 13;
    memcpy(&scale, &size, sizeof scale);
    scale = size >= 0x7C00U << 13 ? INFINITY : scale * 0x1p112F;
    return row[1] & 0x80 ? -scale : scale;
}

/* Whole runs under one outer scale, `at` weights into what was asked for. A last, short run is a copy padded with
 * zeros, so that nothing depends on what follows it. */
typedef struct stretch {
    const uint8_t *bytes;
    size_t at, n_weights, n_runs;
    float scale;
    uint8_t padded[GC_RUN * sizeof(double) + GC_OVERREAD];
} stretch;

static bool next_stretch(const gc_span *span, uint64_t first, size_t n_weights, stretch *next) {
    const gc_type *type = span->type;
    next->at += next->n_weights;
    if (next->at >= n_weights)
        return false;
    uint64_t weight = first + next->at, length = n_weights - next->at;
    next->bytes = span->bytes + block_bytes_before(type, weight);
    next->scale = span->scale;
    if (type->row_prefix_bytes) {
        uint64_t row = weight / span->row_weights, column = weight % span->row_weights;
        next->bytes += row * type->row_prefix_bytes;
        next->scale = row_scale(type, next->bytes - block_bytes_before(type, column));
        next->bytes += type->row_prefix_bytes;
        length = gc_min(length, span->row_weights - column);
    }
    next->n_runs = gc_max(length / GC_RUN, 1);
    next->n_weights = gc_min(length, next->n_runs * GC_RUN);
    if (length < GC_RUN) {
        memset(next->padded, 0, block_bytes_before(type, GC_RUN) + GC_OVERREAD);
        next->bytes = memcpy(next->padded, next->bytes, block_bytes_before(type, length));
    }
    return true;
}

#define START_STRETCHES(name)                                                                                          \
    stretch name;                                                                                                      \
    (name).at = (name).n_weights = 0

void gc_span_floats(const gc_span *span, uint64_t first, size_t n_weights, float *floats) {
    size_t in_block = span->type->block_weights - 1U, lead = first & in_block;
    START_STRETCHES(part);
    while (next_stretch(span, first - lead, (lead + n_weights + in_block) & ~in_block, &part))
        layout_of(span)->floats(part.bytes, part.n_runs, part.scale, floats + part.at);
    if (lead)
        memmove(floats, floats + lead, n_weights * sizeof *floats);
    memset(floats + n_weights, 0, (gc_round_up(n_weights, GC_RUN) - n_weights) * sizeof *floats);
}

void gc_replace_invalid(const gc_batch *batch, size_t first, size_t n_weights, float value, float *floats) {
    const uint64_t *neg = batch->planes.neg + first / GC_WORD, *pos = batch->planes.pos + first / GC_WORD;
    for (size_t word = 0; batch->counts.invalid && word * GC_WORD < n_weights; word++)
        for (uint64_t left = neg[word] & pos[word]; left; left &= left - 1)
            floats[word * GC_WORD + (size_t)__builtin_ctzll(left)] = value;
}

static void clear_padding(gc_batch *batch) {
    enum { GROUPS = GC_WORD / GC_GROUP };
    gc_planes *planes = &batch->planes;
    uint64_t last_bits = UINT64_MAX >> (batch->n_words * GC_WORD - batch->n_weights);
    planes->neg[batch->n_words - 1] &= last_bits;
    planes->pos[batch->n_words - 1] &= last_bits;
    for (size_t word = batch->n_words; word % 8; word++) {
        planes->neg[word] = planes->pos[word] = 0;
        for (size_t group = 0; group < GROUPS; group++)
            planes->scales[GROUPS * word + group] = 1;
    }
}

static void signs_from_floats(const gc_span *span, uint64_t first, gc_batch *batch) {
    const gc_layout_kernels *f32 = &span->kernels->layouts[0];
    _Alignas(64) float floats[GC_FLOAT_BATCH + GC_FLOAT_SLACK];
    for (size_t at = 0; at < batch->n_weights; at += GC_FLOAT_BATCH) {
        size_t length = gc_min(GC_FLOAT_BATCH, batch->n_weights - at);
        gc_span_floats(span, first + at, length, floats);
        f32->planes((const uint8_t *)floats, gc_divide_up(length, GC_RUN), 1, &batch->planes, at / GC_WORD);
    }
}

void gc_batch_recount(const gc_kernels *kernels, gc_batch *batch) {
    gc_bit_counts bits = kernels->count_bits(&batch->planes, batch->n_words);
    batch->counts = (gc_counts){.neg = bits.neg - bits.both,
                                .zero = batch->n_weights + bits.both - bits.neg - bits.pos,
                                .pos = bits.pos - bits.both,
                                .invalid = bits.both};
}

void gc_span_batch(const gc_span *span, uint64_t first, gc_batch *batch) {
    const gc_type *type = span->type;
    batch->n_weights = gc_min(GC_BATCH, span->n_weights - first);
    batch->n_words = gc_divide_up(batch->n_weights, GC_WORD);
    batch->uses_code_3 = false;
    START_STRETCHES(part);
    while (next_stretch(span, first, batch->n_weights, &part))
        batch->uses_code_3 |=
            layout_of(span)->planes(part.bytes, part.n_runs, part.scale, &batch->planes, part.at / GC_WORD);
    clear_padding(batch);

    batch->scales =
        type->form == GC_FORM_PLAIN ? GC_SCALES_POSITIVE : span->kernels->apply_scales(&batch->planes, batch->n_words);
    bool exact = batch->scales != GC_SCALES_UNSAFE && !(batch->uses_code_3 && type->last_code_invalid);
    if (!exact)
        signs_from_floats(span, first, batch);
    batch->is_unit = exact && !batch->uses_code_3 && gc_class_is_low_bit(type->type_class);
    gc_batch_recount(span->kernels, batch);
}

gc_counts gc_counts_of_codes(const gc_type *type, const uint64_t *codes, float scale) {
    gc_counts counts = {0};
    for (size_t bin = 0; bin < type->n_codes; bin++) {
        float weight = scale * (float)gc_type_level(type, bin);
        *(!isfinite(weight) ? &counts.invalid
          : weight < 0      ? &counts.neg
          : weight > 0      ? &counts.pos
                            : &counts.zero) += codes[bin];
    }
    return counts;
}

static void add_packed(gc_packed_counts *sum, const gc_packed_counts *more) {
    for (size_t bin = 0; bin < GC_LENGTH(sum->codes); bin++)
        sum->codes[bin] += more->codes[bin];
    sum->n_zeros_shifted_down += more->n_zeros_shifted_down;
    sum->scales_ordinary &= more->scales_ordinary;
}

/* Of weights that start and end with a block. Their codes are also added to `codes` unless that is NULL. */
static gc_packed_counts count_packed(const gc_span *span, uint64_t first, uint64_t n_weights, uint64_t *codes) {
    const gc_type *type = span->type;
    gc_packed_counts sum = {.scales_ordinary = true};
    for (uint64_t end = first + n_weights, length; first < end; first += length) {
        uint64_t column = type->row_prefix_bytes ? first % span->row_weights : 0, n_rows = 1;
        length = end - first;
        if (type->row_prefix_bytes) {
            n_rows = column ? 1 : gc_max(length / span->row_weights, 1);
            length = gc_min(length, n_rows * span->row_weights - column);
        }
        /* From inside a row, the bytes before stand in for its prefix, and so can say nothing of its scale. */
        const uint8_t *bytes = span->bytes + gc_bytes_before(type, span->row_weights, first);
        gc_packed_counts found;
        layout_of(span)->count_packed(bytes - (column ? type->row_prefix_bytes : 0), n_rows,
                                      length / n_rows / type->block_weights, &found);
        found.scales_ordinary &= column == 0;
        add_packed(&sum, &found);
    }
    for (size_t bin = 0; codes && bin < type->n_codes; bin++)
        codes[bin] += sum.codes[bin];
    return sum;
}

void gc_span_codes(const gc_span *span, uint64_t first, const gc_batch *batch, uint64_t *codes) {
    if (batch->is_unit && batch->scales == GC_SCALES_POSITIVE) {
        codes[0] += batch->counts.neg;
        codes[1] += batch->counts.zero;
        codes[span->type->type_class == GC_BINARY ? 1 : 2] += batch->counts.pos;
    } else if (span->type->packing != GC_PACKING_OTHER) {
        count_packed(span, first, batch->n_weights, codes);
    } else {
        _Alignas(64) uint8_t bins[GC_BATCH + GC_RUN];
        START_STRETCHES(part);
        while (next_stretch(span, first, batch->n_weights, &part))
            layout_of(span)->codes(part.bytes, part.n_runs, bins + part.at);
        span->kernels->histogram(bins, batch->n_weights, span->type->n_codes, codes);
    }
}

static void sum_float_runs(const gc_span *span, uint64_t first, const gc_batch *batch, double *sums) {
    _Alignas(64) float floats[GC_FLOAT_BATCH + GC_FLOAT_SLACK];
    for (size_t at = 0; at < batch->n_weights; at += GC_FLOAT_BATCH) {
        size_t length = gc_min(GC_FLOAT_BATCH, batch->n_weights - at);
        gc_span_floats(span, first + at, length, floats);
        gc_replace_invalid(batch, at, length, 0, floats);
        span->kernels->float_run_sums(floats, gc_divide_up(length, GC_RUN), sums + at / GC_RUN);
    }
}

void gc_span_run_sums(const gc_span *span, uint64_t first, const gc_batch *batch, double *sums) {
    if (batch->is_unit)
        span->kernels->unit_run_sums(&batch->planes, batch->n_words, sums);
    else if (gc_has_unrounded_weights(span->type) && batch->scales != GC_SCALES_UNSAFE &&
             batch->n_weights % GC_RUN == 0)
        layout_of(span)->run_sums(span->bytes + block_bytes_before(span->type, first), batch->n_weights / GC_RUN, sums);
    else
        sum_float_runs(span, first, batch, sums);
}

static void count_by_planes(const gc_span *span, gc_counts *counts, uint64_t *codes) {
    gc_batch batch;
    for (uint64_t first = 0; first < span->n_weights; first += GC_BATCH) {
        gc_span_batch(span, first, &batch);
        gc_counts_add(counts, &batch.counts);
        if (codes)
            gc_span_codes(span, first, &batch, codes);
    }
}

static void count_by_codes(const gc_span *span, gc_counts *counts, uint64_t *codes) {
    const gc_type *type = span->type;
    uint64_t step = type->row_prefix_bytes ? gc_round_up(PACKED_BATCH, span->row_weights) : PACKED_BATCH;
    gc_packed_counts ordinary = {0};
    for (uint64_t first = 0; first < span->n_weights; first += step) {
        gc_span part = *span;
        part.bytes += gc_bytes_before(type, span->row_weights, first);
        part.n_weights = gc_min(step, span->n_weights - first);
        gc_packed_counts found = count_packed(&part, 0, part.n_weights, codes);
        if (found.scales_ordinary)
            add_packed(&ordinary, &found);
        else
            count_by_planes(&part, counts, NULL);
    }
    gc_counts signs = gc_counts_of_codes(type, ordinary.codes, span->scale);
    if (type->form == GC_FORM_SHIFTED)
        signs = (gc_counts){.neg = signs.neg + ordinary.n_zeros_shifted_down,
                            .pos = signs.pos + signs.zero - ordinary.n_zeros_shifted_down};
    gc_counts_add(counts, &signs);
}

void gc_span_count(const gc_span *span, gc_counts *counts, uint64_t *codes) {
    (span->type->packing == GC_PACKING_OTHER ? count_by_planes : count_by_codes)(span, counts, codes);
}

uint64_t gc_span_odd_bytes(const gc_span *span) {
    if (span->type->packing != GC_PACKING_BASE_3 && span->type->packing != GC_PACKING_BASE_3_REVERSED)
        return 0;
    uint64_t row_weights = span->type->row_prefix_bytes ? span->row_weights : span->n_weights;
    return layout_of(span)->count_odd_bytes(span->bytes, span->n_weights / row_weights,
                                            row_weights / span->type->block_weights);
}

static void reverse_each(uint8_t *bytes, size_t n_bytes, size_t stride, size_t width) {
    for (size_t at = 0; at < n_bytes; at += stride)
        for (size_t i = 0; i < width / 2; i++) {
            uint8_t kept = bytes[at + i];
            bytes[at + i] = bytes[at + width - 1 - i];
            bytes[at + width - 1 - i] = kept;
        }
}

void gc_swap_bytes(const gc_type *type, uint64_t row_weights, uint8_t *bytes, size_t n_bytes) {
    if (type->form == GC_FORM_PLAIN)
        reverse_each(bytes, n_bytes, type->block_bytes, type->block_bytes);
    if (type->row_prefix_bytes)
        reverse_each(bytes, n_bytes, gc_bytes_before(type, row_weights, row_weights), type->row_prefix_bytes);
    for (size_t range = 0; range < GC_LENGTH(type->words); range++)
        for (size_t i = 0; i < type->words[range].count; i++) {
            size_t at = type->words[range].at + 2 * i;
            reverse_each(bytes + at, n_bytes - at, type->block_bytes, 2);
        }
}
