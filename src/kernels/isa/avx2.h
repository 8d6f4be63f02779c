/* The vocabulary on AVX2. portable.h says what each function does. */
#ifndef GC_ISA_AVX2_H
#define GC_ISA_AVX2_H

#define PART_BYTES 32
#include "kernels/isa/types.h"

#include <immintrin.h>

INLINE part_u8 part_repeat(lane a) {
    return (part_u8)_mm256_broadcastsi128_si256((__m128i)a);
}

INLINE vec vec_of_lanes(lane a, lane b, lane c, lane d) {
    return (vec){
        {(part_u8)_mm256_set_m128i((__m128i)b, (__m128i)a), (part_u8)_mm256_set_m128i((__m128i)d, (__m128i)c)}};
}

INLINE vec vec_of_pairs(lane a, lane b) {
    return (vec){{part_repeat(a), part_repeat(b)}};
}

INLINE vec vec_repeat(lane a) {
    return vec_of_pairs(a, a);
}

INLINE vec vec_load_halves(const uint8_t *a, const uint8_t *b) {
    return (vec){{part_load(a), part_load(b)}};
}

INLINE vec vec_load_twice(const uint8_t *bytes) {
    return vec_load_halves(bytes, bytes);
}

INLINE lane lane_shuffle(lane table, lane indexes) {
    return (lane)_mm_shuffle_epi8((__m128i)table, (__m128i)indexes);
}

INLINE part_u8 part_shuffle(part_u8 table, part_u8 indexes) {
    return (part_u8)_mm256_shuffle_epi8((__m256i)table, (__m256i)indexes);
}

INLINE part_u8 part_sum_bytes(part_u8 bytes) {
    return (part_u8)_mm256_sad_epu8((__m256i)bytes, _mm256_setzero_si256());
}

INLINE part_u8 part_popcount(part_u8 bits) {
    part_u8 table = part_repeat((lane){0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4});
    return part_sum_bytes(part_shuffle(table, bits & 15) + part_shuffle(table, (part_u8)((part_u16)bits >> 4) & 15));
}

INLINE part_f64 part_add_exact_product(part_f64 sum, part_f64 a, part_f64 b) {
    return _mm256_fmadd_pd(a, b, sum);
}

INLINE part_f32 part_clamp(part_f32 x, part_f32 low, part_f32 high) {
    return _mm256_min_ps(_mm256_max_ps(x, low), high);
}

INLINE part_f32 part_floor_plus_ceiling(part_f32 x) {
    return _mm256_floor_ps(x) + _mm256_ceil_ps(x);
}

INLINE part_u8 part_load_doubles(const float *floats) {
    return (part_u8)_mm256_cvtps_pd(_mm_loadu_ps(floats));
}

INLINE uint64_t vec_greater_bits(vec a, vec b, unsigned width) {
    __m256i low = (__m256i)part_greater(a.part[0], b.part[0], width);
    __m256i high = (__m256i)part_greater(a.part[1], b.part[1], width);
    if (width == 1)
        return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
    if (width == 2)
        return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(_mm256_packs_epi16(low, high), 0xD8));
    if (width == 4)
        return (uint32_t)(_mm256_movemask_ps((__m256)low) | _mm256_movemask_ps((__m256)high) << 8);
    return (uint32_t)(_mm256_movemask_pd((__m256d)low) | _mm256_movemask_pd((__m256d)high) << 4);
}

INLINE vec vec_of_bits(uint64_t bits) {
    const part_u64 byte_of_bit = (part_u64){0, 1, 2, 3} * 0x0101010101010101;
    const part_u8 bit = (part_u8)((part_u64){0} + 0x8040201008040201), all = (part_u8)((part_u64){0} + bits);
    vec result;
    EACH_PART (i)
        result.part[i] = (part_u8)((part_shuffle(all, (part_u8)byte_of_bit + (uint8_t)(4 * i)) & bit) == bit);
    return result;
}

INLINE vec vec_widen_i8(lane bytes) {
    __m128i high = _mm_unpackhi_epi64((__m128i)bytes, (__m128i)bytes);
    return (vec){{(part_u8)_mm256_cvtepi8_epi32((__m128i)bytes), (part_u8)_mm256_cvtepi8_epi32(high)}};
}

INLINE lane lane_narrow_i32(vec values) {
    __m256i words = _mm256_packs_epi32((__m256i)values.part[0], (__m256i)values.part[1]);
    __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    return (lane)_mm_shuffle_epi32(bytes, 0xD8);
}

INLINE vec vec_widen_u16(lane low, lane high) {
    return (vec){{(part_u8)_mm256_cvtepu16_epi32((__m128i)low), (part_u8)_mm256_cvtepu16_epi32((__m128i)high)}};
}

INLINE vec vec_widen_f16(lane low, lane high) {
    return (vec){{(part_u8)_mm256_cvtph_ps((__m128i)low), (part_u8)_mm256_cvtph_ps((__m128i)high)}};
}

#endif
