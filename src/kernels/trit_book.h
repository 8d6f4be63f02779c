/* Counts of the IQ1 types, from a tally of each entry of their codebook in place of its eight weights. */
#ifndef GC_KERNELS_TRIT_BOOK_H
#define GC_KERNELS_TRIT_BOOK_H

#include "decode/codebooks.h"
#include "kernels/coded.h"
#include "kernels/packed.h"

/* In runs. Unpacking many before looking any up keeps the chains of dependent operations short. */
enum { TRIT_BATCH = GC_BATCH / GC_RUN };

/* The tallies of two runs: the first in the even bytes, and the second in the odd. */
INLINE vec look_up_tallies(const vec entries[2], vec high_bytes) {
#ifdef HAS_WIDE_LOOKUPS
    vec low_bytes = vec_select(vec_u16(0xFF), entries[0], vec_left_u64(entries[1], 8));
    return vec_lookup_2048(gc_codebook_iq1_tallies, low_bytes, high_bytes);
#else
    _Alignas(VEC_BYTES) uint8_t tallies[VEC_BYTES];
    (void)high_bytes;
    for (size_t i = 0; i < VEC_BYTES; i += 2)
        UNROLLED (side, 2)
            tallies[i + side] = gc_codebook_iq1_tallies[load_u16((const uint8_t *)&entries[side] + i) & 0x7FF];
    return vec_load(tallies);
#endif
}

/* sums: codes 0, codes 1, and those codes 1 that are shifted down. */
INLINE void tally_entries(vec entries[TRIT_BATCH + 1], size_t n_runs, vec sums[3]) {
    entries[n_runs] = vec_zero();
    for (size_t index = 0; index < n_runs; index += 2) {
        vec high_bytes = vec_select(vec_u16(0xFF), vec_right_u64(entries[index], 8), entries[index + 1]);
        vec is_input = vec_u16(index + 1 < n_runs ? 0x0F0F : 0x000F);
        vec tallies = look_up_tallies(entries + index, high_bytes);
        vec middle = vec_and(vec_right_u64(tallies, 4), is_input);
        vec found[3] = {vec_and(tallies, is_input), middle, vec_and(middle, vec_greater(vec_zero(), high_bytes, 1))};
        UNROLLED (i, 3)
            sums[i] = vec_add_u64(sums[i], vec_sum_bytes(found[i]));
    }
}

INLINE void count_trit_book(const gc_type *type, unpack_function *unpack, const uint8_t *bytes, size_t n_runs,
                            gc_packed_counts *counts) {
    vec entries[TRIT_BATCH + 1], sums[3] = {0};
    bool scales_ordinary = true;
    for (size_t first = 0; first < n_runs; first += TRIT_BATCH) {
        size_t length = n_runs - first < TRIT_BATCH ? n_runs - first : TRIT_BATCH;
        for (size_t i = 0; i < length; i++) {
            run r;
            unpack_run(&r, type, unpack, bytes, first + i, 1);
            entries[i] = r.entries;
            scales_ordinary &= is_ordinary_f16(r.block_scale);
        }
        tally_entries(entries, length, sums);
    }
    uint64_t n_low = vec_total_u64(sums[0]), n_middle = vec_total_u64(sums[1]);
    *counts = (gc_packed_counts){.codes = {n_low, n_middle, n_runs * GC_RUN - n_low - n_middle},
                                 .n_zeros_shifted_down = vec_total_u64(sums[2]),
                                 .scales_ordinary = scales_ordinary};
}

#endif
