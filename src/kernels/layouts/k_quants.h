/* Blocks of 256 in which an f16 multiplies a small integer scale for each 16 or 32 weights. */
#ifndef GC_LAYOUTS_K_QUANTS_H
#define GC_LAYOUTS_K_QUANTS_H

#include "kernels/layouts/run.h"

/* Minus the block's second f16 times an integer for each group. */
INLINE vec block_minimums(const run *r, lane factors) {
    return vec_mul_f32(f16_of_blocks(r, r->type->words[0].at + 2U), vec_i8_to_f32(-factors));
}

/* | 16 x (nibble s, nibble m) | 64 bytes of 2-bit codes | f16 d | f16 dmin |   weight = d * s * code - dmin * m */
INLINE void unpack_q2_k(run *r) {
    EACH_QUARTER (q)
        r->codes[q] = bit_pairs_of_32(r->bytes + 16, q);
    r->scales = block_scales_times(r, lane_load(r->bytes) & 15);
    r->offsets = block_minimums(r, lane_load(r->bytes) >> 4);
}

/* | 256 third bits | 64 bytes of 2-bit codes | 16 low nibbles of s | 16 high bit pairs of s | f16 d |
 * weight = d * (s - 32) * (code - 4) */
INLINE void unpack_q3_k(run *r) {
    EACH_QUARTER (q)
        r->codes[q] = stacked(bit_pairs_of_32(r->bytes + 32, q), 2, bits_of_32(r->bytes, q));
    lane low = (lane)(((lane_u64){0} + load_u64(r->bytes + 96)) >> (lane_u64){0, 4}) & 15;
    lane_u32 high = ((lane_u32){0} + load_u32(r->bytes + 104)) >> (lane_u32){0, 2, 4, 6} & 0x03030303;
    r->scales = block_scales_times(r, (low | (lane)(high << 4)) - 32);
}

/* | f16 d | f16 dmin | 12 bytes: eight 6-bit s and eight 6-bit m | ... | 4 x 32 bytes: low nibbles, then high |
 * weight = d * s * code - dmin * m */
INLINE void unpack_q4_k(run *r) {
    EACH_QUARTER (q)
        r->codes[q] = fields(vec_load_twice(block_at(r, 1) - 128 + (size_t)32 * q), 4, 0, 0, 4, 4);
    /* The first four of each are whole. The last four have a nibble in the third word, and two bits above the first. */
    uint64_t first = load_u64(r->bytes + 4), nibbles = load_u32(r->bytes + 12);
    uint64_t last = ((nibbles | nibbles << 28) & 0x0F0F0F0F0F0F0F0F) | (first >> 2 & 0x3030303030303030);
    lane all = (lane)(lane_u64){first & 0x3F3F3F3F3F3F3F3F, last};
    lane of_group = {0, 0, 1, 1, 2, 2, 3, 3, 8, 8, 9, 9, 10, 10, 11, 11};
    r->scales = block_scales_times(r, lane_shuffle(all, of_group));
    r->offsets = block_minimums(r, lane_shuffle(all, of_group + 4));
}

/* Q4_K with 256 fifth bits before the nibbles. */
INLINE void unpack_q5_k(run *r) {
    unpack_q4_k(r);
    EACH_QUARTER (q)
        r->codes[q] = stacked(r->codes[q], 4, bits_of_32(r->bytes + 16, q));
}

/* | 2 x 64 bytes: low nibbles, then high | 64 bytes of high bit pairs | 16 signed bytes s | f16 d |
 * weight = d * s * (code - 32) */
INLINE void unpack_q6_k(run *r) {
    EACH_QUARTER (q) {
        unsigned bit = 4 * (q % 2);
        vec low = fields(vec_load(r->bytes + (size_t)64 * (q / 2)), 4, bit, bit, bit, bit);
        r->codes[q] = stacked(low, 4, bit_pairs_of_32(r->bytes + 128, q));
    }
    r->scales = block_scales_times(r, lane_load(r->bytes + 192));
}

/* | f16 d | 8 high bit pairs of s | 8 low nibbles of s | 8 x 32 nibbles |   weight = d * (s - 32) * levels[code] */
INLINE void unpack_iq4_xs(run *r) {
    EACH_QUARTER (q)
        r->codes[q] = nibbles_of_16(r->bytes + 8 + (size_t)32 * q, r->bytes + 24 + (size_t)32 * q);
    lane_u16 to_the_top = {1 << 14, 1 << 12, 1 << 10, 1 << 8, 1 << 6, 1 << 4, 1 << 2, 1};
    lane_u16 high = (to_the_top * load_u16(r->bytes + 2)) >> 14;
    lane low = doubled(nibbles_in_order(lane_load(r->bytes + 4)));
    r->scales = block_scales_times(r, (low | (lane)(high * 0x1010)) - 32);
}

#endif
