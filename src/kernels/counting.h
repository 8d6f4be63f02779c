/* Counts over sign planes and over unpacked codes, whatever layout they came from. */
#ifndef GC_KERNELS_COUNTING_H
#define GC_KERNELS_COUNTING_H

#include "kernels/packed.h"

/* No level is above 128, so under a scale below 2^120 no weight overflows. None is between 0 and 1, so none underflows.
 */
#define SMALLEST_UNSAFE_SCALE 0x7B800000

typedef uint16_t __attribute__((may_alias)) group_bits;
typedef int32_t __attribute__((may_alias)) float_bits;

static gc_scales apply_scales(gc_planes *planes, size_t n_words) {
    size_t n_groups = (n_words + 7) / 8 * 8 * (GC_WORD / GC_GROUP);
    vec to_the_limit = vec_u32(0x80000000 - SMALLEST_UNSAFE_SCALE), unusual = vec_zero();
    for (size_t group = 0; group < n_groups; group += 32)
        UNROLLED (half, 2) {
            vec scales = vec_load_once(planes->scales + group + (size_t)16 * half);
            unusual = vec_or(unusual, vec_or(vec_sub_u32(scales, vec_u32(1)), vec_add_u32(scales, to_the_limit)));
        }
    if (!vec_any_negative(unusual, 4))
        return GC_SCALES_POSITIVE;
    uint32_t unsafe = 0;
    group_bits *restrict neg = (group_bits *)planes->neg, *restrict pos = (group_bits *)planes->pos;
    const float_bits *restrict scales = (const float_bits *)planes->scales;
    for (size_t group = 0; group < n_groups; group++) {
        uint16_t swap = (neg[group] ^ pos[group]) & (uint16_t)(scales[group] >> 31);
        unsafe |= (uint32_t)(scales[group] & INT32_MAX) + (0x80000000 - SMALLEST_UNSAFE_SCALE);
        uint16_t keep = scales[group] & INT32_MAX ? UINT16_MAX : 0;
        neg[group] = (neg[group] ^ swap) & keep;
        pos[group] = (pos[group] ^ swap) & keep;
    }
    return unsafe >> 31 ? GC_SCALES_UNSAFE : GC_SCALES_MIXED;
}

static gc_bit_counts count_bits(const gc_planes *planes, size_t n_words) {
    vec n_neg = vec_zero(), n_pos = vec_zero(), n_both = vec_zero();
    for (size_t word = 0; word < n_words; word += 8) {
        vec neg = vec_load(planes->neg + word), pos = vec_load(planes->pos + word);
        add_popcount(&n_neg, neg);
        add_popcount(&n_pos, pos);
        add_popcount(&n_both, vec_and(neg, pos));
    }
    return (gc_bit_counts){vec_total_u64(n_neg), vec_total_u64(n_pos), vec_total_u64(n_both)};
}

/* Adds a and b into *sum bit by bit, and returns the carries. */
INLINE vec add_bits(vec *sum, vec a, vec b) {
    vec differ = vec_xor(a, b), carries = vec_select(differ, *sum, a);
    *sum = vec_xor(*sum, differ);
    return carries;
}

/* A byte with bit k set where the code is first_code + k. Other codes reach the top bit, which looks up a zero. */
INLINE vec one_hot(const uint8_t *bins, uint8_t first_code) {
    vec indexes = vec_add_u8(vec_xor(vec_load(bins), vec_u8(first_code)), vec_u8(128 - 8));
    return vec_lookup((lane){0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128}, vec_and(indexes, vec_u8(0x8F)));
}

/* Sixteen vectors of one-hot bytes go into binary counters, and only the last carry is counted bit by bit. */
enum { TREE_LEVELS = 4, TREE_WEIGHTS = VEC_BYTES << TREE_LEVELS };

INLINE void count_eight_codes(const uint8_t *bins, size_t n_weights, uint8_t first_code, uint64_t counts[8]) {
    vec counters[TREE_LEVELS] = {0}, totals[8] = {0};
    for (size_t at = 0; at < n_weights; at += TREE_WEIGHTS) {
        vec carries[TREE_LEVELS + 1] = {0};
        UNROLLED (i, 1 << TREE_LEVELS) {
            vec carry = one_hot(bins + at + (size_t)VEC_BYTES * i, first_code);
            /* As in counting i up: each trailing one of i joins the carry that waits at its level. */
            unsigned level = (unsigned)__builtin_ctz(~i);
            UNROLLED (below, level)
                carry = add_bits(&counters[below], carries[below], carry);
            carries[level] = carry;
        }
        UNROLLED (bit, 8)
            add_popcount(&totals[bit], vec_and(carries[TREE_LEVELS], vec_u8((uint8_t)(1 << bit))));
    }
    UNROLLED (bit, 8) {
        UNROLLED (level, TREE_LEVELS) {
            totals[bit] = vec_add_u64(totals[bit], totals[bit]);
            add_popcount(&totals[bit], vec_and(counters[TREE_LEVELS - 1 - level], vec_u8((uint8_t)(1 << bit))));
        }
        counts[bit] = vec_total_u64(totals[bit]);
    }
}

#ifdef HAS_COMPRESS
enum { SLICE = 8 * VEC_BYTES };

/* 512 codes as eight planes of a bit each. The codes change places, which a count does not mind. */
INLINE void transpose_bits(const uint8_t *bins, vec planes[8]) {
    UNROLLED (i, 8)
        planes[i] = vec_load(bins + (size_t)VEC_BYTES * i);
    UNROLLED (step, 3) {
        unsigned width = 1U << step;
        vec is_low = vec_u8((uint8_t)(0xFF / ((1U << width) + 1))); /* 0x55, 0x33, 0x0F */
        UNROLLED (i, 8)
            if (!(i & width)) {
                vec a = planes[i], b = planes[i + width];
                planes[i] = vec_select(is_low, a, vec_left_u64(b, width));
                planes[i + width] = vec_select(is_low, vec_right_u64(a, width), b);
            }
    }
}

INLINE vec where_three_bits_are(const vec planes[3], unsigned value) {
    vec mask = vec_u8(0xFF);
    UNROLLED (bit, 3)
        mask = value >> bit & 1 ? vec_and(mask, planes[bit]) : vec_and_not(mask, planes[bit]);
    return mask;
}

/* By their low six bits. There is a mask for each value of the lowest three and of the next three, and the count of a
 * code is that of the bits which its two masks share. */
static void count_64_codes(const uint8_t *bins, size_t n_slices, uint64_t counts[64]) {
    vec masks[GC_BATCH / SLICE][2][8];
    for (size_t slice = 0; slice < n_slices; slice++) {
        vec planes[8];
        transpose_bits(bins + SLICE * slice, planes);
        UNROLLED (i, 16)
            masks[slice][i / 8][i % 8] = where_three_bits_are(planes + (size_t)3 * (i / 8), i % 8);
    }
    for (size_t first = 0; first < 64; first += 16) {
        vec sums[16] = {0};
        for (size_t slice = 0; slice < n_slices; slice++)
            UNROLLED (i, 16)
                add_popcount(&sums[i], vec_and(masks[slice][0][i % 8], masks[slice][1][first / 8 + i / 8]));
        /* No count passes 16 bits, so four share the work of one total. */
        UNROLLED (four, 4) {
            vec packed = vec_zero();
            UNROLLED (i, 4)
                packed = vec_or(packed, vec_left_u64(sums[4 * four + i], 16 * i));
            uint64_t totals = vec_total_u64(packed);
            UNROLLED (i, 4)
                counts[first + (size_t)4 * four + i] += totals >> 16 * i & 0xFFFF;
        }
    }
}

/* Sorting the codes into four piles by their top bits leaves a quarter of the masks to try on each. */
static void count_bytes(const uint8_t *bins, size_t n_weights, uint64_t *counts) {
    _Alignas(VEC_BYTES) uint8_t piles[4][GC_BATCH + VEC_BYTES];
    size_t lengths[4] = {0};
    for (size_t at = 0; at < n_weights; at += VEC_BYTES) {
        vec codes = vec_load_once(bins + at), tops = vec_and(codes, vec_u8(0xC0));
        UNROLLED (pile, 4) {
            uint64_t chosen = vec_equal_bits(tops, vec_u8((uint8_t)(pile << 6)));
            vec_store(piles[pile] + lengths[pile], vec_compress(codes, chosen));
            lengths[pile] += (size_t)__builtin_popcountll(chosen);
        }
    }
    for (size_t pile = 0; pile < 4; pile++) {
        size_t padding = -lengths[pile] % SLICE;
        memset(piles[pile] + lengths[pile], 0, padding);
        count_64_codes(piles[pile], (lengths[pile] + padding) / SLICE, counts + 64 * pile);
        counts[64 * pile] -= padding;
    }
}
#else
/* Several tables, so that equal codes close together do not wait for each other. */
static void count_bytes(const uint8_t *bins, size_t n_weights, uint64_t *counts) {
    enum { N_TABLES = 4 };
    uint32_t tables[N_TABLES][GC_MAX_CODES] = {{0}};
    for (size_t at = 0; at < n_weights; at += 16)
        UNROLLED (i, 16)
            tables[i % N_TABLES][bins[at + i]]++;
    for (size_t code = 0; code < GC_MAX_CODES; code++)
        counts[code] += tables[0][code] + tables[1][code] + tables[2][code] + tables[3][code];
}
#endif

/* Of at most GC_BATCH codes. */
static void histogram(const uint8_t *bins, size_t n_weights, size_t n_codes, uint64_t *counts) {
    size_t n_whole = n_weights / TREE_WEIGHTS * TREE_WEIGHTS;
    if (n_whole > 0 && n_codes == GC_MAX_CODES)
        count_bytes(bins, n_whole, counts);
    for (size_t first = 0; n_whole > 0 && n_codes < GC_MAX_CODES && first < n_codes; first += 8) {
        uint64_t eight[8];
        count_eight_codes(bins, n_whole, (uint8_t)first, eight);
        for (size_t code = first; code < first + 8 && code < n_codes; code++)
            counts[code] += eight[code - first];
    }
    for (size_t at = n_whole; at < n_weights; at++)
        counts[bins[at]]++;
}

#endif
