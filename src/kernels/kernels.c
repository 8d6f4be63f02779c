/* Instantiates every kernel for one instruction set. The build sets GC_ISA_HEADER to its vocabulary, and GC_KERNELS to
 * the name of the result. */
#include "kernels/coded.h"
#include "kernels/comparing.h"
#include "kernels/counting.h"
#include "kernels/fingerprint.h"
#include "kernels/layouts/codebook.h"
#include "kernels/layouts/k_quants.h"
#include "kernels/layouts/low_bit.h"
#include "kernels/layouts/small_blocks.h"
#include "kernels/packed.h"
#include "kernels/plain.h"
#include "kernels/rounding.h"
#include "kernels/trit_book.h"

/* Each row is repeated here as a constant of its own, so that the compiler can fold its fields into the loops. */
#define CODED(id, weights, size, unpack, ...)                                                                          \
    static const gc_type type_##id = {.block_weights = (weights), .block_bytes = (size), __VA_ARGS__};                 \
    _Static_assert(GC_RUN % (weights) == 0 || (weights) == 2 * GC_RUN, #id ": blocks must tile runs");                 \
    static bool planes_##id(const uint8_t *bytes, size_t n_runs, float scale, gc_planes *planes, size_t first_word) {  \
        return coded_planes(&type_##id, unpack, bytes, n_runs, scale, planes, first_word);                             \
    }                                                                                                                  \
    static void floats_##id(const uint8_t *bytes, size_t n_runs, float scale, float *floats) {                         \
        coded_floats(&type_##id, unpack, bytes, n_runs, scale, floats);                                                \
    }                                                                                                                  \
    static void run_sums_##id(const uint8_t *bytes, size_t n_runs, double *sums) {                                     \
        if (gc_has_unrounded_weights(&type_##id))                                                                      \
            coded_run_sums(&type_##id, unpack, bytes, n_runs, sums);                                                   \
    }                                                                                                                  \
    static void codes_##id(const uint8_t *bytes, size_t n_runs, uint8_t *bins) {                                       \
        if (type_##id.packing == GC_PACKING_OTHER)                                                                     \
            coded_codes(&type_##id, unpack, bytes, n_runs, bins);                                                      \
    }                                                                                                                  \
    static void packed_##id(const uint8_t *bytes, size_t n_rows, size_t row_blocks, gc_packed_counts *counts) {        \
        if (type_##id.packing == GC_PACKING_TRIT_BOOK)                                                                 \
            count_trit_book(&type_##id, unpack, bytes, row_blocks, counts);                                            \
        else if (type_##id.packing != GC_PACKING_OTHER)                                                                \
            count_packed(&type_##id, bytes, n_rows, row_blocks, counts);                                               \
    }                                                                                                                  \
    static uint64_t odd_bytes_##id(const uint8_t *bytes, size_t n_rows, size_t row_blocks) {                           \
        return is_base_3(&type_##id) ? count_odd_bytes(&type_##id, bytes, n_rows, row_blocks) : 0;                     \
    }
#define PLAIN(id, size, widen, smallest_invalid, ...)                                                                  \
    static bool planes_##id(const uint8_t *bytes, size_t n_runs, float scale, gc_planes *planes, size_t first_word) {  \
        (void)scale;                                                                                                   \
        plain_planes(size, smallest_invalid, bytes, n_runs, planes->neg + first_word, planes->pos + first_word);       \
        return false;                                                                                                  \
    }                                                                                                                  \
    static void floats_##id(const uint8_t *bytes, size_t n_runs, float scale, float *floats) {                         \
        (void)scale;                                                                                                   \
        plain_floats(size, widen, bytes, n_runs, floats);                                                              \
    }
#define NAMED(...)
#include "decode/type_table.def"

static const gc_layout_kernels layouts[] = {
#define CODED(id, ...) {planes_##id, floats_##id, run_sums_##id, codes_##id, packed_##id, odd_bytes_##id},
#define PLAIN(id, ...) {.planes = planes_##id, .floats = floats_##id},
#define NAMED(...) {0},
#include "decode/type_table.def"
};

const gc_kernels GC_KERNELS = {
    .layouts = layouts,
    .apply_scales = apply_scales,
    .count_bits = count_bits,
    .histogram = histogram,
    .digest = digest,
    .unit_run_sums = unit_run_sums,
    .float_run_sums = float_run_sums,
    .sketch = sketch,
    .count_corners = count_corners,
    .unit_products = unit_products,
    .float_products = float_products,
    .add_sizes = add_sizes,
    .round_off = round_off,
};
