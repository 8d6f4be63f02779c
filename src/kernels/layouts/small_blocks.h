/* Layouts with one scale for each 32 weights or fewer, and no scale above it. */
#ifndef GC_LAYOUTS_SMALL_BLOCKS_H
#define GC_LAYOUTS_SMALL_BLOCKS_H

#include "kernels/layouts/run.h"

/* Blocks of 32 that end with 16 bytes of nibbles. */
INLINE void unpack_last_nibbles(run *r) {
    EACH_QUARTER (q)
        r->codes[q] = nibbles_of_16(block_at(r, 2 * q + 1) - 16, block_at(r, 2 * q + 2) - 16);
}

/* The 32 bits before those nibbles. */
INLINE void add_fifth_bits(run *r) {
    EACH_QUARTER (q) {
        uint64_t bits = load_u32(block_at(r, 2 * q + 1) - 20) | (uint64_t)load_u32(block_at(r, 2 * q + 2) - 20) << 32;
        r->codes[q] = vec_or(r->codes[q], vec_and(vec_of_bits(bits), vec_u8(16)));
    }
}

/* | f16 d | 32 nibbles |   weight = d * (code - 8), or d * levels[code] in IQ4_NL */
INLINE void unpack_q4_0(run *r) {
    unpack_last_nibbles(r);
    r->scales = block_scales(r);
}

/* | f16 d | f16 m | 32 nibbles |   weight = d * code + m */
INLINE void unpack_q4_1(run *r) {
    unpack_q4_0(r);
    r->offsets = f16_of_blocks(r, 2);
}

/* | f16 d | 32 fifth bits | 32 nibbles |   weight = d * (code - 16) */
INLINE void unpack_q5_0(run *r) {
    unpack_q4_0(r);
    add_fifth_bits(r);
}

/* | f16 d | f16 m | 32 fifth bits | 32 nibbles |   weight = d * code + m */
INLINE void unpack_q5_1(run *r) {
    unpack_q4_1(r);
    add_fifth_bits(r);
}

/* | f16 d | 32 signed bytes |   weight = d * byte */
INLINE void unpack_q8_0(run *r) {
    EACH_QUARTER (q)
        r->codes[q] =
            vec_add_u8(vec_load_halves(block_at(r, 2 * (size_t)q) + 2, block_at(r, 2 * q + 1) + 2), vec_u8(128));
    r->scales = block_scales(r);
}

/* Signed bytes. The tensor has the scale. */
INLINE void unpack_i8_s(run *r) {
    EACH_QUARTER (q)
        r->codes[q] = vec_add_u8(vec_load(r->bytes + (size_t)GC_WORD * q), vec_u8(128));
}

/* | exponent e | 32 nibbles |   weight = 2^(e - 127) * level, or half that scale times the doubled level */
INLINE void unpack_mxfp4(run *r) {
    unpack_last_nibbles(r);
    lane bytes = {0};
    UNROLLED (block, 8)
        bytes[block] = *block_at(r, block);
    vec exponents = vec_and(vec_widen_i8(doubled(bytes)), vec_u32(0xFF));
    vec normal = vec_left_u32(vec_sub_u32(exponents, vec_u32(1)), 23);
    vec subnormal = vec_left_u32(vec_add_u32(exponents, vec_u32(1)), 21);
    r->scales = vec_select(vec_greater(exponents, vec_u32(1), 4), normal, subnormal);
}

/* | 4 unsigned E4M3 scales | 4 x 8 bytes: low nibbles, then high |   weight = scale * level; the byte 0x7F is 0 */
INLINE void unpack_nvfp4(run *r) {
    static const uint32_t shifts[16] = {0, 0, 4, 4, 0, 0, 4, 4, 0, 0, 4, 4, 0, 0, 4, 4};
    vec each_8_twice = vec_or(vec_and(vec_count_u8(), vec_u8(7)), vec_per_lane(0, 0x08080808, 0, 0x08080808));
    lane_u32 scales = {0};
    EACH_QUARTER (q) {
        const uint8_t *block = block_at(r, q);
        vec bytes = vec_shuffle(vec_of_pairs(lane_load(block + 4), lane_load(block + 20)), each_8_twice);
        r->codes[q] = vec_and(vec_shift_each_u32(bytes, vec_load(shifts)), vec_u8(15));
        scales[q] = load_u32(block);
    }
    r->scales = vec_mul_f32(e4m3_to_f32((lane)scales & 0x7F & (lane)((lane)scales != 0x7F)), vec_f32(0.5F));
}

#endif
