/* Blocks of 256 that pick eight or four weights at a time from a codebook. Each scale is an f16 times an odd number. */
#ifndef GC_LAYOUTS_CODEBOOK_H
#define GC_LAYOUTS_CODEBOOK_H

#include "decode/codebooks.h"
#include "kernels/layouts/run.h"

/* Where a layout keeps the index of the run's nth entry. */
typedef unsigned entry_function(const uint8_t *block, size_t n);

INLINE void look_up_eights(run *r, const uint64_t *book, const uint8_t *bytes, entry_function *entry) {
    EACH_QUARTER (q) {
        lane lanes[4];
        UNROLLED (i, 4)
            lanes[i] = (lane)(lane_u64){book[entry(bytes, 8 * q + 2 * i)], book[entry(bytes, 8 * q + 2 * i + 1)]};
        r->codes[q] = vec_of_lanes(lanes[0], lanes[1], lanes[2], lanes[3]);
    }
}

INLINE void look_up_fours(run *r, const uint32_t *book, entry_function *entry) {
    EACH_QUARTER (q) {
        lane lanes[4];
        UNROLLED (i, 4) {
            size_t n = 16 * q + 4 * i;
            lanes[i] = (lane)(lane_u32){book[entry(r->bytes, n)], book[entry(r->bytes, n + 1)],
                                        book[entry(r->bytes, n + 2)], book[entry(r->bytes, n + 3)]};
        }
        r->codes[q] = vec_of_lanes(lanes[0], lanes[1], lanes[2], lanes[3]);
    }
}

INLINE vec odd_scales(vec scales, lane numbers, float unit) {
    return vec_mul_f32(vec_mul_f32(scales, vec_f32(unit)), vec_i8_to_f32(numbers + numbers + 1));
}

INLINE void set_negated(run *r, size_t half, lane bits) {
    r->negated[2 * half] = ((lane_u64)bits)[0];
    r->negated[2 * half + 1] = ((lane_u64)bits)[1];
}

/* Seven stored sign bits in each byte get the eighth that makes their number even. */
INLINE lane with_parity(lane signs) {
    lane folded = (signs ^ (lane)((lane_u16)signs >> 4)) & 15;
    return signs | lane_shuffle((lane){0, 128, 128, 0, 128, 0, 0, 128, 128, 0, 0, 128, 0, 128, 128, 0}, folded);
}

/* The XXS types have a u32 for each 32 weights: four times seven sign bits, then the number of the scale. */
INLINE void unpack_sign_words(run *r, const lane_u32 words[2], float unit) {
    UNROLLED (half, 2) {
        lane_u32 w = words[half];
        lane_u32 signs = (w & 0x7F) | (w << 1 & 0x7F00) | (w << 2 & 0x7F0000) | (w << 3 & 0x7F000000);
        set_negated(r, half, with_parity((lane)signs));
    }
    lane numbers = (lane)(words[0] >> 28 | words[1] >> 28 << 8);
    numbers = lane_shuffle(numbers, (lane){0, 0, 4, 4, 8, 8, 12, 12, 1, 1, 5, 5, 9, 9, 13, 13});
    r->scales = odd_scales(block_scales(r), numbers, unit);
}

/* The bytes that `picks` chooses from each of two lanes, eight from each. */
INLINE lane pick_from_32(const uint8_t *bytes, uint64_t picks) {
    return lane_shuffle(lane_load(bytes), (lane)(lane_u64){picks, UINT64_MAX}) |
           lane_shuffle(lane_load(bytes + 16), (lane)(lane_u64){UINT64_MAX, picks});
}

INLINE void unpack_sign_bits(run *r, size_t offset) {
    EACH_QUARTER (q)
        r->negated[q] = load_u64(r->bytes + offset + (size_t)8 * q);
}

/* | f16 | 8 x (4 indexes, sign word) | */
INLINE unsigned entry_iq2_xxs(const uint8_t *block, size_t n) {
    return block[2 + 8 * (n / 4) + n % 4];
}

INLINE void unpack_iq2_xxs(run *r) {
    const uint64_t odd_words = 0x0F0E0D0C07060504;
    lane_u32 words[2] = {(lane_u32)pick_from_32(r->bytes + 2, odd_words),
                         (lane_u32)pick_from_32(r->bytes + 34, odd_words)};
    look_up_eights(r, gc_codebook_iq2_xxs, r->bytes, entry_iq2_xxs);
    unpack_sign_words(r, words, 0.125F);
}

/* | f16 | 32 x (9-bit index, 7 sign bits) | 16 nibbles for the scales | */
INLINE unsigned entry_iq2_xs(const uint8_t *block, size_t n) {
    return load_u16(block + 2 + 2 * n) & 511U;
}

INLINE void unpack_iq2_xs(run *r) {
    look_up_eights(r, gc_codebook_iq2_xs, r->bytes, entry_iq2_xs);
    UNROLLED (half, 2)
        set_negated(r, half, with_parity(pick_from_32(r->bytes + 2 + (size_t)32 * half, 0x0F0D0B0907050301) >> 1));
    r->scales = odd_scales(block_scales(r), nibbles_in_order(lane_load(r->bytes + 66)), 0.125F);
}

/* | f16 | 32 indexes | 256 sign bits | 32 high bit pairs of the indexes | 16 nibbles for the scales | */
INLINE unsigned entry_iq2_s(const uint8_t *block, size_t n) {
    return block[2 + n] | (block[66 + n / 4] >> 2 * (n % 4) & 3U) << 8;
}

INLINE void unpack_iq2_s(run *r) {
    look_up_eights(r, gc_codebook_iq2_s, r->bytes, entry_iq2_s);
    unpack_sign_bits(r, 34);
    r->scales = odd_scales(block_scales(r), nibbles_in_order(lane_load(r->bytes + 74)), 0.125F);
}

/* | f16 | 64 indexes | 8 sign words | */
INLINE unsigned entry_iq3_xxs(const uint8_t *block, size_t n) {
    return block[2 + n];
}

INLINE void unpack_iq3_xxs(run *r) {
    lane_u32 words[2] = {(lane_u32)lane_load(r->bytes + 66), (lane_u32)lane_load(r->bytes + 82)};
    look_up_fours(r, gc_codebook_iq3_xxs, entry_iq3_xxs);
    unpack_sign_words(r, words, 0.25F);
}

/* | f16 | 64 indexes | their 64 ninth bits | 256 sign bits | 8 nibbles for the scales | */
INLINE unsigned entry_iq3_s(const uint8_t *block, size_t n) {
    return block[2 + n] | (block[66 + n / 8] >> n % 8 & 1U) << 8;
}

INLINE void unpack_iq3_s(run *r) {
    look_up_fours(r, gc_codebook_iq3_s, entry_iq3_s);
    unpack_sign_bits(r, 74);
    r->scales = odd_scales(block_scales(r), doubled(nibbles_in_order(lane_load(r->bytes + 106))), 1);
}

INLINE unsigned nth_u16(const uint8_t *words, size_t n) {
    return load_u16(words + 2 * n);
}

/* The IQ1 types count their levels in eighths, so their scales are an eighth of the format's. */
INLINE void look_up_trits(run *r, lane scale_numbers) {
    _Alignas(VEC_BYTES) uint8_t entries[VEC_BYTES], is_down[VEC_BYTES];
    vec_store(entries, vec_and(r->entries, vec_u16(0x7FF)));
    look_up_eights(r, gc_codebook_iq1_s, entries, nth_u16);
    vec_store(is_down, vec_of_bits(vec_greater_bits(vec_zero(), r->entries, 2)));
    memcpy(r->negated, is_down, sizeof r->negated);
    r->scales = odd_scales(all_f16(r->block_scale), scale_numbers, 0.125F);
}

/* | f16 | 32 indexes | 8 x u16: four times 3 high bits of an index, 3 bits for the scale, 1 for the shift | */
INLINE void unpack_iq1_s(run *r) {
    lane words = lane_load(r->bytes + 34);
    /* Each word goes to its four entries, and each entry moves its own three bits up to bit 8. A product stands in for
     * a shift that differs between the halves of a u32. */
    vec four_times = vec_lookup(words, vec_or(vec_and(vec_right_u64(vec_count_u8(), 2), vec_u8(14)), vec_u16(0x0100)));
    vec high = vec_mul_u16(vec_shift_each_u32(four_times, vec_u64(UINT64_C(6) << 32)), vec_u32(256 | 32 << 16));
    high = vec_or(vec_and(high, vec_u16(0x0700)), vec_and(four_times, vec_u16(0x8000)));
    r->entries = vec_or(vec_and(each_of_32_twice(r->bytes + 2), vec_u16(0xFF)), high);
    r->block_scale = load_u16(r->bytes);
    look_up_trits(r, (lane)(((lane_u16)words >> 12 & 7) * 0x0101));
}

/* | 32 indexes | 32 nibbles: 3 high bits of an index, 1 for the shift | 4 x u16: four times 3 bits for a scale, then a
 * nibble of the f16 | */
INLINE void unpack_iq1_m(run *r) {
    /* Each entry gets its nibble at bit 8, for the index, and again at bit 12, which puts the shift on top. */
    vec pairs = vec_lookup(lane_load(r->bytes + 32), vec_and(vec_right_u64(vec_count_u8(), 2), vec_u8(15)));
    vec nibbles_twice = vec_mul_u16(vec_and(pairs, vec_u32(0x00F0000F)), vec_u32(0x1100 | 0x0110 << 16));
    r->entries = vec_or(vec_and(each_of_32_twice(r->bytes), vec_u16(0xFF)), vec_and(nibbles_twice, vec_u16(0x8700)));
    lane_u32 w =
        (lane_u32)lane_shuffle(lane_load(r->bytes + 48), (lane){0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7});
    lane_u32 numbers = (w & 7) | (w << 5 & 0x700) | (w << 10 & 0x70000) | (w << 15 & 0x7000000);
    uint64_t tops = load_u64(r->bytes + 48) >> 12 & 0x000F000F000F000F;
    r->block_scale = (uint16_t)(tops | tops >> 12 | tops >> 24 | tops >> 36);
    look_up_trits(r, (lane)numbers);
}

#endif
