/* Ternary and binary layouts. Unless said otherwise, weight = scale * (code - 1). */
#ifndef GC_LAYOUTS_LOW_BIT_H
#define GC_LAYOUTS_LOW_BIT_H

#include "kernels/layouts/run.h"

INLINE vec digits_in_front(vec bytes, vec powers_of_3) {
    return vec_xor(vec_mul_u8(bytes, powers_of_3), vec_u8(128));
}

#define FOUR(x) x, x, x, x
#define EIGHT(x) FOUR(x), FOUR(x)
#define SIXTEEN(x) EIGHT(x), EIGHT(x)

/* | 32 bytes of 5 digits | 16 bytes of 5 | 4 bytes of 4 | f16 |   Each stretch gives its first digits, then its second.
 */
INLINE void unpack_tq1_0(run *r) {
    static const uint8_t powers[GC_RUN] = {SIXTEEN(1), SIXTEEN(1),  SIXTEEN(3),  SIXTEEN(3),  SIXTEEN(9),
                                           SIXTEEN(9), SIXTEEN(27), SIXTEEN(27), SIXTEEN(81), SIXTEEN(81),
                                           SIXTEEN(1), SIXTEEN(3),  SIXTEEN(9),  SIXTEEN(27), SIXTEEN(81),
                                           FOUR(1),    FOUR(3),     FOUR(9),     FOUR(27)};
    lane middle = lane_load(r->bytes + 32), tail = (lane)((lane_u32){0} + load_u32(r->bytes + 48));
    vec sources[4] = {vec_load_twice(r->bytes), vec_load_twice(r->bytes),
                      vec_of_lanes(lane_load(r->bytes), lane_load(r->bytes + 16), middle, middle),
                      vec_of_lanes(middle, middle, middle, tail)};
    EACH_QUARTER (q)
        r->codes[q] = digits_in_front(sources[q], vec_load(powers + (size_t)GC_WORD * q));
    r->scales = block_scales(r);
}

/* | 16 bytes of 5 digits | 8 bytes of 5 | 2 bytes of 4 | f16 |   In the order of TQ1_0. */
INLINE void unpack_ptq1_0(run *r) {
    static const uint8_t powers[128] = {SIXTEEN(1), SIXTEEN(3), SIXTEEN(9), SIXTEEN(27), SIXTEEN(81), EIGHT(1),
                                        EIGHT(3),   EIGHT(9),   EIGHT(27),  EIGHT(81),   1,           1,
                                        3,          3,          9,          9,           27,          27};
    static const uint64_t second_half[8] = {0x0706050403020100, 0x0F0E0D0C0B0A0908, 0x0706050403020100,
                                            0x0706050403020100, 0x0706050403020100, 0x0706050403020100,
                                            0x0706050403020100, 0x0908090809080908};
    UNROLLED (block, 2) {
        vec front = vec_repeat(lane_load(block_at(r, block))), back = vec_repeat(lane_load(block_at(r, block) + 16));
        back = vec_shuffle(vec_select(vec_per_lane(~0U, 0, 0, 0), front, back), vec_load(second_half));
        r->codes[2 * (size_t)block] = digits_in_front(front, vec_load(powers));
        r->codes[2 * block + 1] = digits_in_front(back, vec_load(powers + GC_WORD));
    }
    r->scales = block_scales(r);
}

/* | 4 x 3 bytes of 5 digits, last digit first | 1 byte with the 16th weight of each group |   The row has the scale. */
INLINE void unpack_iq1_bn(run *r) {
#define GROUP_BYTES(first) FOUR(first), first, FOUR((first) + 1), (first) + 1, FOUR((first) + 2), (first) + 2, 12
#define GROUP_POWERS(last) 81, 27, 9, 3, 1, 81, 27, 9, 3, 1, 81, 27, 9, 3, 1, last
    static const uint8_t sources[GC_WORD] = {GROUP_BYTES(0), GROUP_BYTES(3), GROUP_BYTES(6), GROUP_BYTES(9)};
    static const uint8_t powers[GC_WORD] = {GROUP_POWERS(81), GROUP_POWERS(27), GROUP_POWERS(9), GROUP_POWERS(3)};
    EACH_QUARTER (q)
        r->codes[q] = digits_in_front(vec_lookup(lane_load(block_at(r, q)), vec_load(sources)), vec_load(powers));
}

/* | 64 bytes of 2-bit codes | f16 | */
INLINE void unpack_tq2_0(run *r) {
    EACH_QUARTER (q)
        r->codes[q] = bit_pairs_of_32(r->bytes, q);
    r->scales = block_scales(r);
}

/* | 32 bytes of 2-bit codes, the first 32 weights in the highest bits |   The tensor has the scale. */
INLINE void unpack_i2_s(run *r) {
    EACH_QUARTER (q) {
        unsigned bit = 6 - 4 * (q % 2);
        r->codes[q] = fields(vec_load_twice(block_at(r, q / 2)), 2, bit, bit, bit - 2, bit - 2);
    }
}

/* | 16 bytes of 2-bit codes, the first 16 weights in the lowest bits |   The row has the scale. */
INLINE void unpack_iq2_bn(run *r) {
    EACH_QUARTER (q)
        r->codes[q] = bit_pairs_of_16(block_at(r, q));
}

/* | f16 | 2-bit codes in order, from the lowest bits |   For blocks of any length; Q2_0C has other levels. */
INLINE void unpack_q2_0(run *r) {
    vec byte_of_weight = vec_and(vec_right_u64(vec_count_u8(), 2), vec_u8(15));
    EACH_QUARTER (q) {
        size_t first = GC_RUN * r->index_in_block + (size_t)GC_WORD * q, weights = r->type->block_weights;
        lane bytes = lane_load(block_at(r, first / weights) + 2 + first % weights / 4);
        vec in_place = vec_and(vec_lookup(bytes, byte_of_weight), vec_u32(0xC0300C03));
        vec in_low_nibble = vec_and(vec_or(in_place, vec_right_u64(in_place, 4)), vec_u8(15));
        r->codes[q] = vec_lookup((lane){0, 1, 2, 3, 1, 0, 0, 0, 2, 0, 0, 0, 3}, in_low_nibble);
    }
    r->scales = block_scales(r);
}

/* | f16 | 128 bits in order |   weight = bit ? scale : -scale */
INLINE void unpack_q1_0(run *r) {
    EACH_QUARTER (q) {
        r->codes[q] = vec_zero();
        r->negated[q] = ~load_u64(block_at(r, q / 2) + 2 + (size_t)8 * (q % 2));
    }
    r->scales = block_scales(r);
}

/* | 64 nibbles | 64 sign bits | f16 |   A nibble and a sign give four weights, 16 apart. The nibble's high bits say
 * which is zero; the first of the others is +1, and its low bits make the second and third -1. */
INLINE void unpack_stq1_0(run *r) {
#define CODES(a, b, c, d) ((a) | (b) << 2 | (c) << 4 | (d) << 6)
    const lane patterns = {CODES(1, 2, 2, 2), CODES(1, 2, 0, 2), CODES(1, 2, 2, 0), CODES(1, 2, 0, 0),
                           CODES(2, 1, 2, 2), CODES(2, 1, 0, 2), CODES(2, 1, 2, 0), CODES(2, 1, 0, 0),
                           CODES(2, 2, 1, 2), CODES(2, 0, 1, 2), CODES(2, 2, 1, 0), CODES(2, 0, 1, 0),
                           CODES(2, 2, 2, 1), CODES(2, 0, 2, 1), CODES(2, 2, 0, 1), CODES(2, 0, 0, 1)};
    vec twice = each_of_32_twice(r->bytes);
    vec nibbles = vec_and(vec_select(vec_u16(0xFF), twice, vec_right_u64(twice, 4)), vec_u8(15));
    vec negated = vec_of_bits(load_u64(r->bytes + 32));
    _Alignas(VEC_BYTES) uint8_t fours[VEC_BYTES];
    vec_store(fours,
              vec_select(negated, vec_lookup(CODES(2, 2, 2, 2) - patterns, nibbles), vec_lookup(patterns, nibbles)));
    EACH_QUARTER (q)
        r->codes[q] = bit_pairs_of_16(fours + (size_t)16 * q);
    r->scales = block_scales(r);
}

#endif
