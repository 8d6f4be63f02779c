/* What an unpack function fills in, and the patterns that layouts share.
 *
 * Every coded type is  weight = scale[group] * level(code) + offset[group].  An unpack function turns the bytes of one
 * run of 256 weights into codes in element order and 16 scales, one for each 16 weights. It is inlined into each
 * kernel, so what a kernel does not use costs nothing. */
#ifndef GC_LAYOUTS_RUN_H
#define GC_LAYOUTS_RUN_H

#include "kernels/kernels.h"
#include "kernels/vector.h"

#define EACH_QUARTER(q) UNROLLED (q, 4)

/* A base-3 byte is five digits as a fraction of 256. Centred, which is less 128, it is within MIDDLE_THIRD of 0 if its
 * first digit is 1. Tripling it brings the next digit to the front. */
enum { MIDDLE_THIRD = 42 };

INLINE bool is_base_3(const gc_type *type) {
    return type->packing == GC_PACKING_BASE_3 || type->packing == GC_PACKING_BASE_3_REVERSED;
}

typedef struct run {
    const gc_type *type;
    const uint8_t *bytes;  /* the run's first block */
    size_t index_in_block; /* 0 unless a block is longer than a run */

    /* 64 to a quarter, a group to a lane. GC_FORM_MIRRORED gives the ranks of the magnitudes in their place, and base 3
     * centred bytes with each code in front. */
    vec codes[4];
    uint64_t negated[4]; /* GC_FORM_MIRRORED: the sign bits. GC_FORM_SHIFTED: where the shift is down */
    vec scales;          /* f32, preset to the scale of the row or the tensor; times `levels` as the table has them */
    vec offsets;         /* f32, for GC_FORM_OFFSET */

    /* GC_PACKING_TRIT_BOOK: a u16 for each 8 weights, with their index and a top bit to shift them down; and the f16
     * of which each scale is a positive multiple. */
    vec entries;
    uint16_t block_scale;
} run;

typedef void unpack_function(run *r);

INLINE const uint8_t *block_at(const run *r, size_t index) {
    return r->bytes + index * r->type->block_bytes;
}

/* A field of `width` bits from each byte, which starts at another bit in each lane. */
INLINE vec fields(vec bytes, unsigned width, unsigned bit0, unsigned bit1, unsigned bit2, unsigned bit3) {
    return vec_and(vec_shift_each_u32(bytes, vec_per_lane(bit0, bit1, bit2, bit3)),
                   vec_u8((uint8_t)((1 << width) - 1)));
}

/* The low nibbles of 16 bytes and then their high ones, for two such stretches. */
INLINE vec nibbles_of_16(const uint8_t *first, const uint8_t *second) {
    return fields(vec_of_pairs(lane_load(first), lane_load(second)), 4, 0, 4, 0, 4);
}

/* 64 codes of 2 bits from 16 bytes, the first 16 in their lowest bits. */
INLINE vec bit_pairs_of_16(const uint8_t *bytes) {
    return fields(vec_repeat(lane_load(bytes)), 2, 0, 2, 4, 6);
}

/* Quarter q of 2-bit codes in which each 32 bytes hold 128 weights, the first 32 in their lowest bits. */
INLINE vec bit_pairs_of_32(const uint8_t *bytes, unsigned q) {
    unsigned bit = 4 * (q % 2);
    return fields(vec_load_twice(bytes + (size_t)32 * (q / 2)), 2, bit, bit, bit + 2, bit + 2);
}

/* Quarter q of single bits in which 32 bytes hold all 256, the first 32 in their lowest bit. */
INLINE vec bits_of_32(const uint8_t *bytes, unsigned q) {
    return fields(vec_load_twice(bytes), 1, 2 * q, 2 * q, 2 * q + 1, 2 * q + 1);
}

/* Puts `high` above the `width` bits of `low`, in each byte. */
INLINE vec stacked(vec low, unsigned width, vec high) {
    return vec_or(low, vec_left_u32(high, width));
}

/* Each of the first eight bytes twice. */
INLINE lane doubled(lane bytes) {
    return lane_shuffle(bytes, (lane){0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7});
}

/* The same of 32 bytes. */
INLINE vec each_of_32_twice(const uint8_t *bytes) {
    vec halved = vec_and(vec_right_u64(vec_count_u8(), 1), vec_u8(15));
    return vec_shuffle(vec_of_pairs(lane_load(bytes), lane_load(bytes + 16)), halved);
}

/* The 16 nibbles of the first eight bytes, in order. */
INLINE lane nibbles_in_order(lane bytes) {
    lane_u16 twice = (lane_u16)doubled(bytes);
    return (lane)((twice & 0x000F) | (twice >> 4 & 0x0F00));
}

INLINE lane lane_of_u64(uint64_t value) {
    return (lane)(lane_u64){value, 0};
}

INLINE vec all_f16(uint16_t half) {
    lane halves = (lane)((lane_u16){0} + half);
    return vec_widen_f16(halves, halves);
}

/* For each group, the f16 at `offset` in the block that holds the group. */
INLINE vec f16_of_blocks(const run *r, size_t offset) {
    unsigned weights = r->type->block_weights;
    if (weights >= GC_RUN)
        return all_f16(load_u16(r->bytes + offset));
    lane_u16 halves = {0};
    lane low = {0}, high = {0};
    UNROLLED (block, GC_RUN / weights)
        halves[block] = load_u16(block_at(r, block) + offset);
    UNROLLED (i, 16) {
        low[i] = (uint8_t)(2 * (i / 2 * GC_GROUP / weights) + i % 2);
        high[i] = (uint8_t)(low[i] + GC_RUN / weights);
    }
    return vec_widen_f16(lane_shuffle((lane)halves, low), lane_shuffle((lane)halves, high));
}

/* The f16 that the type's row names as its scale. */
INLINE vec block_scales(const run *r) {
    return f16_of_blocks(r, r->type->words[0].at);
}

/* The block's scale times a small signed integer for each group. */
INLINE vec block_scales_times(const run *r, lane factors) {
    return vec_mul_f32(block_scales(r), vec_i8_to_f32(factors));
}

/* Sixteen E4M3 floats. Moved into an f16 they are right but for the exponent's bias, subnormals included. The pattern
 * 0x7F, which formats treat differently, comes out as 480. */
INLINE vec e4m3_to_f32(lane bytes) {
    lane_u16 halves[2];
    UNROLLED (i, 2) {
        lane_u16 twice = (lane_u16)doubled(lane_of_u64(((lane_u64)bytes)[i]));
        halves[i] = (twice & 0x8000) | (twice & 0x7F) << 7;
    }
    return vec_mul_f32(vec_widen_f16((lane)halves[0], (lane)halves[1]), vec_f32(256));
}

#endif
