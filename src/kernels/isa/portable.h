/* The vocabulary in plain C. It defines what the other instruction sets must do. */
#ifndef GC_ISA_PORTABLE_H
#define GC_ISA_PORTABLE_H

#define PART_BYTES 16
#include "kernels/isa/types.h"

/* For what takes dozens of instructions here, and would only swell the kernels if inlined. */
#define LONG static __attribute__((noinline, unused))

/* table[index] for each byte. An index is below 16, or 128 and up to give 0. */
LONG lane lane_shuffle(lane table, lane indexes) {
    uint8_t entries[17] = {0}, picks[16];
    indexes = (indexes & 15 & (lane)(indexes < 128)) | ((lane)(indexes >= 128) & 16);
    memcpy(entries, &table, 16);
    memcpy(picks, &indexes, 16);
    for (unsigned i = 0; i < 16; i++)
        picks[i] = entries[picks[i]];
    return lane_load(picks);
}

/* lane_shuffle in each lane. */
INLINE part_u8 part_shuffle(part_u8 table, part_u8 indexes) {
    return lane_shuffle(table, indexes);
}

/* The sum of each eight bytes, as a u64. */
INLINE part_u8 part_sum_bytes(part_u8 bytes) {
    part_u64 sums = (part_u64)(((part_u16)bytes & 0xFF) + ((part_u16)bytes >> 8));
    sums += sums >> 32;
    return (part_u8)((sums + (sums >> 16)) & 0xFFFF);
}

/* The set bits of each u64. */
INLINE part_u8 part_popcount(part_u8 bits) {
    part_u64 x = (part_u64)bits;
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    return part_sum_bytes((part_u8)((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F));
}

/* Only for products that are exact, so that it does not matter whether the two steps are fused. */
INLINE part_f64 part_add_exact_product(part_f64 sum, part_f64 a, part_f64 b) {
    return sum + a * b;
}

/* NaN becomes `low`. */
INLINE part_f32 part_clamp(part_f32 x, part_f32 low, part_f32 high) {
    part_i32 above_low = x > low, above_high = x > high;
    return (part_f32)(((part_i32)low & ~above_low) | ((part_i32)high & above_high) |
                      ((part_i32)x & above_low & ~above_high));
}

/* Floor plus ceiling, of floats that fit an i32. */
INLINE part_f32 part_floor_plus_ceiling(part_f32 x) {
    part_i32 truncated = __builtin_convertvector(x, part_i32);
    part_f32 whole = __builtin_convertvector(truncated, part_f32);
    return __builtin_convertvector(truncated + truncated - (x > whole) + (x < whole), part_f32);
}

/* PART_BYTES / 8 floats as doubles. */
INLINE part_u8 part_load_doubles(const float *floats) {
    return (part_u8)(part_f64){floats[0], floats[1]};
}

/* A bit for each signed element of `width` bytes where a > b. */
INLINE uint64_t vec_greater_bits(vec a, vec b, unsigned width) {
    /* A multiplication gathers the lowest bit of each element of a u64 at its top. */
    unsigned n = 8 / width;
    uint64_t lowest = 0, gather = 0, bits = 0;
    UNROLLED (j, n) {
        lowest |= UINT64_C(1) << (8 * width * j);
        gather |= UINT64_C(1) << (64 - n + j - 8 * width * j);
    }
    UNROLLED (i, 8) {
        part_u64 greater = (part_u64)part_greater(a.part[i / 2], b.part[i / 2], width);
        bits |= ((greater[i % 2] & lowest) * gather >> (64 - n)) << (n * i);
    }
    return bits;
}

/* All ones in each byte whose bit is set. */
INLINE vec vec_of_bits(uint64_t bits) {
    vec result;
    EACH_PART (i) {
        part_u64 spread = {(bits >> 16 * i & 0xFF) * 0x0101010101010101,
                           (bits >> (16 * i + 8) & 0xFF) * 0x0101010101010101};
        result.part[i] = (part_u8)((part_u8)(spread & 0x8040201008040201) != 0);
    }
    return result;
}

/* Sixteen signed bytes as i32. */
LONG vec vec_widen_i8(lane bytes) {
    vec result;
    EACH_PART (i)
        result.part[i] = (part_u8)(part_i32){(int8_t)bytes[4 * i], (int8_t)bytes[4 * i + 1], (int8_t)bytes[4 * i + 2],
                                             (int8_t)bytes[4 * i + 3]};
    return result;
}

/* Sixteen i32, each within a signed byte, as bytes. */
LONG lane lane_narrow_i32(vec values) {
    lane result = {0};
    UNROLLED (i, 16)
        result[i] = values.part[i / 4][4 * (i % 4)];
    return result;
}

/* Sixteen u16 as u32. */
INLINE vec vec_widen_u16(lane low, lane high) {
    vec result;
    EACH_PART (i) {
        lane_u16 words = (lane_u16)(i < 2 ? low : high);
        unsigned at = 4 * (i % 2);
        result.part[i] = (part_u8)(part_u32){words[at], words[at + 1], words[at + 2], words[at + 3]};
    }
    return result;
}

/* Sixteen f16 as f32. */
LONG vec vec_widen_f16(lane low, lane high) {
    vec result = vec_widen_u16(low, high);
    EACH_PART (i) {
        part_u32 half = (part_u32)result.part[i], size = half & 0x7FFF;
        part_u32 rebiased = (part_u32)((part_f32)(size << 13) * 0x1p112F);
        result.part[i] = (part_u8)(rebiased | ((part_u32)(size >= 0x7C00) & 0x7F800000) | (half & 0x8000) << 16);
    }
    return result;
}

#endif
