/* The vocabulary on AVX-512 with VBMI, VBMI2 and VPOPCNTDQ: Ice Lake, Zen 4 and later. portable.h says what each
 * function does. */
#ifndef GC_ISA_AVX512_H
#define GC_ISA_AVX512_H

#define PART_BYTES 64
#include "kernels/isa/types.h"

#include <immintrin.h>

INLINE vec vec_of(__m512i value) {
    return (vec){{(part_u8)value}};
}

INLINE __m256i join_lanes(lane a, lane b) {
    return _mm256_set_m128i((__m128i)b, (__m128i)a);
}

INLINE vec join_halves(__m256i a, __m256i b) {
    return vec_of(_mm512_inserti64x4(_mm512_castsi256_si512(a), b, 1));
}

INLINE vec vec_of_lanes(lane a, lane b, lane c, lane d) {
    return join_halves(join_lanes(a, b), join_lanes(c, d));
}

INLINE vec vec_repeat(lane a) {
    return vec_of(_mm512_broadcast_i32x4((__m128i)a));
}

INLINE vec vec_of_pairs(lane a, lane b) {
    return vec_of(_mm512_mask_broadcast_i32x4(_mm512_broadcast_i32x4((__m128i)a), 0xFF00, (__m128i)b));
}

INLINE vec vec_load_halves(const uint8_t *a, const uint8_t *b) {
    return join_halves(_mm256_loadu_si256((const void *)a), _mm256_loadu_si256((const void *)b));
}

INLINE vec vec_load_twice(const uint8_t *bytes) {
    return vec_of(_mm512_broadcast_i64x4(_mm256_loadu_si256((const void *)bytes)));
}

INLINE lane lane_shuffle(lane table, lane indexes) {
    return (lane)_mm_shuffle_epi8((__m128i)table, (__m128i)indexes);
}

INLINE part_u8 part_shuffle(part_u8 table, part_u8 indexes) {
    return (part_u8)_mm512_shuffle_epi8((__m512i)table, (__m512i)indexes);
}

INLINE part_u8 part_sum_bytes(part_u8 bytes) {
    return (part_u8)_mm512_sad_epu8((__m512i)bytes, _mm512_setzero_si512());
}

INLINE part_u8 part_popcount(part_u8 bits) {
    return (part_u8)_mm512_popcnt_epi64((__m512i)bits);
}

INLINE part_f64 part_add_exact_product(part_f64 sum, part_f64 a, part_f64 b) {
    return _mm512_fmadd_pd(a, b, sum);
}

INLINE part_f32 part_clamp(part_f32 x, part_f32 low, part_f32 high) {
    return _mm512_min_ps(_mm512_max_ps(x, low), high);
}

INLINE part_f32 part_floor_plus_ceiling(part_f32 x) {
    return _mm512_floor_ps(x) + _mm512_ceil_ps(x);
}

INLINE part_u8 part_load_doubles(const float *floats) {
    return (part_u8)_mm512_cvtps_pd(_mm256_loadu_ps(floats));
}

INLINE uint64_t vec_greater_bits(vec a, vec b, unsigned width) {
    __m512i x = (__m512i)a.part[0], y = (__m512i)b.part[0];
    return width == 1   ? _mm512_cmpgt_epi8_mask(x, y)
           : width == 2 ? _mm512_cmpgt_epi16_mask(x, y)
           : width == 4 ? _mm512_cmpgt_epi32_mask(x, y)
                        : _mm512_cmpgt_epi64_mask(x, y);
}

INLINE vec vec_of_bits(uint64_t bits) {
    return vec_of(_mm512_movm_epi8(bits));
}

INLINE vec vec_widen_i8(lane bytes) {
    return vec_of(_mm512_cvtepi8_epi32((__m128i)bytes));
}

INLINE lane lane_narrow_i32(vec values) {
    return (lane)_mm512_cvtepi32_epi8((__m512i)values.part[0]);
}

INLINE vec vec_widen_u16(lane low, lane high) {
    return vec_of(_mm512_cvtepu16_epi32(join_lanes(low, high)));
}

INLINE vec vec_widen_f16(lane low, lane high) {
    return vec_of((__m512i)_mm512_cvtph_ps(join_lanes(low, high)));
}

#define HAS_COMPRESS
/* The chosen bytes, moved to the front. */
INLINE vec vec_compress(vec bytes, uint64_t chosen) {
    return vec_of(_mm512_maskz_compress_epi8(chosen, (__m512i)bytes.part[0]));
}

INLINE uint64_t vec_equal_bits(vec a, vec b) {
    return _mm512_cmpeq_epi8_mask((__m512i)a.part[0], (__m512i)b.part[0]);
}

/* Only here is a look-up in 256 bytes cheaper than working the entry out. */
#define HAS_WIDE_LOOKUPS
INLINE vec vec_lookup_256(const vec table[4], vec indexes) {
    __m512i index = (__m512i)indexes.part[0];
    __m512i low = _mm512_permutex2var_epi8((__m512i)table[0].part[0], index, (__m512i)table[1].part[0]);
    __m512i high = _mm512_permutex2var_epi8((__m512i)table[2].part[0], index, (__m512i)table[3].part[0]);
    return vec_of(_mm512_mask_blend_epi8(_mm512_movepi8_mask(index), low, high));
}

/* By the low byte of each index, and the three lowest bits of its high byte. */
INLINE vec vec_lookup_2048(const uint8_t *table, vec low_bytes, vec high_bytes) {
    __m512i found[8];
    uint64_t is_upper = _mm512_movepi8_mask((__m512i)low_bytes.part[0]);
    UNROLLED (page, 8) {
        found[page] = (__m512i)low_bytes.part[0];
        UNROLLED (half, 2) { /* each half replaces its own indexes */
            const uint8_t *entries = table + (size_t)128 * (2 * page + half);
            found[page] = _mm512_mask2_permutex2var_epi8(_mm512_loadu_si512(entries), found[page],
                                                         half ? is_upper : ~is_upper, _mm512_loadu_si512(entries + 64));
        }
    }
    UNROLLED (bit, 3) {
        uint64_t is_set = _mm512_test_epi8_mask((__m512i)high_bytes.part[0], _mm512_set1_epi8((char)(1 << bit)));
        UNROLLED (i, 4U >> bit)
            found[i] = _mm512_mask_blend_epi8(is_set, found[(size_t)2 * i], found[2 * i + 1]);
    }
    return vec_of(found[0]);
}

#endif
