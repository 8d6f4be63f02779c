/* The vector vocabulary: what the instruction set in isa/ provides, and all that can be built on it alike. */
#ifndef GC_VECTOR_H
#define GC_VECTOR_H

#ifndef GC_ISA_HEADER
#define GC_ISA_HEADER "kernels/isa/portable.h"
#endif
#include GC_ISA_HEADER

#define DEFINE_PARTWISE(name, parameters, expression)                                                                  \
    INLINE vec name parameters {                                                                                       \
        vec result;                                                                                                    \
        EACH_PART (i)                                                                                                  \
            result.part[i] = (part_u8)(expression);                                                                    \
        return result;                                                                                                 \
    }
#define DEFINE_OPERATOR(name, type, sign) DEFINE_PARTWISE(name, (vec a, vec b), (type)a.part[i] sign(type) b.part[i])

DEFINE_OPERATOR(vec_and, part_u64, &)
DEFINE_OPERATOR(vec_or, part_u64, |)
DEFINE_OPERATOR(vec_xor, part_u64, ^)
DEFINE_OPERATOR(vec_and_not, part_u64, &~)
DEFINE_OPERATOR(vec_add_u8, part_u8, +)
DEFINE_OPERATOR(vec_sub_u8, part_u8, -)
DEFINE_OPERATOR(vec_add_u16, part_u16, +)
DEFINE_OPERATOR(vec_mul_u16, part_u16, *)
DEFINE_OPERATOR(vec_add_u32, part_u32, +)
DEFINE_OPERATOR(vec_sub_u32, part_u32, -)
DEFINE_OPERATOR(vec_shift_each_u32, part_u32, >>)
DEFINE_OPERATOR(vec_add_u64, part_u64, +)
DEFINE_OPERATOR(vec_sub_u64, part_u64, -)
DEFINE_OPERATOR(vec_mul_u64, part_u64, *)
DEFINE_OPERATOR(vec_add_f32, part_f32, +)
DEFINE_OPERATOR(vec_sub_f32, part_f32, -)
DEFINE_OPERATOR(vec_mul_f32, part_f32, *)
DEFINE_OPERATOR(vec_div_f32, part_f32, /)
DEFINE_OPERATOR(vec_greater_f32, part_f32, >)
DEFINE_OPERATOR(vec_add_f64, part_f64, +)
DEFINE_OPERATOR(vec_sub_f64, part_f64, -)
DEFINE_OPERATOR(vec_mul_f64, part_f64, *)

DEFINE_PARTWISE(vec_u8, (uint8_t value), (part_u8){0} + value)
DEFINE_PARTWISE(vec_u16, (uint16_t value), (part_u16){0} + value)
DEFINE_PARTWISE(vec_u32, (uint32_t value), (part_u32){0} + value)
DEFINE_PARTWISE(vec_u64, (uint64_t value), (part_u64){0} + value)
DEFINE_PARTWISE(vec_f32, (float value), value - (part_f32){0}) /* adding would turn -0 into +0 */
DEFINE_PARTWISE(vec_load, (const void *bytes), part_load((const uint8_t *)bytes + (size_t)PART_BYTES * i))
DEFINE_PARTWISE(vec_load_doubles, (const float *floats), part_load_doubles(floats + (size_t)PART_BYTES / 8 * i))
DEFINE_PARTWISE(vec_left_u32, (vec a, unsigned n_bits), (part_u32)a.part[i] << n_bits)
DEFINE_PARTWISE(vec_left_u64, (vec a, unsigned n_bits), (part_u64)a.part[i] << n_bits)
DEFINE_PARTWISE(vec_right_u64, (vec a, unsigned n_bits), (part_u64)a.part[i] >> n_bits)
DEFINE_PARTWISE(vec_greater, (vec a, vec b, unsigned width), part_greater(a.part[i], b.part[i], width))
DEFINE_PARTWISE(vec_shuffle, (vec table, vec indexes), part_shuffle(table.part[i], indexes.part[i]))
DEFINE_PARTWISE(vec_sum_bytes, (vec a), part_sum_bytes(a.part[i]))
DEFINE_PARTWISE(vec_popcount, (vec a), part_popcount(a.part[i]))
DEFINE_PARTWISE(vec_floor_plus_ceiling, (vec a), part_floor_plus_ceiling((part_f32)a.part[i]))
DEFINE_PARTWISE(vec_clamp_f32, (vec a, float low, float high),
                part_clamp((part_f32)a.part[i], (part_f32){0} + low, (part_f32){0} + high))
DEFINE_PARTWISE(vec_add_exact_product, (vec sum, vec a, vec b),
                part_add_exact_product((part_f64)sum.part[i], (part_f64)a.part[i], (part_f64)b.part[i]))
DEFINE_PARTWISE(vec_i32_to_f32, (vec a), __builtin_convertvector((part_i32)a.part[i], part_f32))
DEFINE_PARTWISE(vec_f32_to_i32, (vec a), __builtin_convertvector((part_f32)a.part[i], part_i32))

/* For data that is used several times. GCC would load it again for each use, and an unaligned load costs two. */
INLINE vec vec_load_once(const void *bytes) {
    vec loaded = vec_load(bytes);
#if PART_BYTES > 16
    EACH_PART (i)
        __asm__("" : "+v"(loaded.part[i]));
#endif
    return loaded;
}

INLINE vec vec_zero(void) {
    return vec_u64(0);
}

INLINE void vec_store(void *bytes, vec a) {
    EACH_PART (i)
        memcpy((uint8_t *)bytes + (size_t)PART_BYTES * i, &a.part[i], PART_BYTES);
}

/* `chosen` where the mask is set, `other` elsewhere. */
INLINE vec vec_select(vec mask, vec chosen, vec other) {
    return vec_xor(other, vec_and(mask, vec_xor(chosen, other)));
}

INLINE vec vec_lookup(lane table, vec indexes) {
    return vec_shuffle(vec_repeat(table), indexes);
}

/* 0, 1, 2... in elements of one, four and eight bytes. */
INLINE vec vec_count_u8(void) {
    static const uint64_t counts[8] = {0x0706050403020100, 0x0F0E0D0C0B0A0908, 0x1716151413121110, 0x1F1E1D1C1B1A1918,
                                       0x2726252423222120, 0x2F2E2D2C2B2A2928, 0x3736353433323130, 0x3F3E3D3C3B3A3938};
    return vec_load(counts);
}

INLINE vec vec_count_u32(void) {
    static const uint32_t counts[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_load(counts);
}

INLINE vec vec_count_u64(void) {
    static const uint64_t counts[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    return vec_load(counts);
}

/* A constant for each lane, in every u32 of the lane. */
INLINE vec vec_per_lane(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    vec count = vec_count_u32();
    vec low = vec_select(vec_greater(count, vec_u32(3), 4), vec_u32(b), vec_u32(a));
    vec high = vec_select(vec_greater(count, vec_u32(11), 4), vec_u32(d), vec_u32(c));
    return vec_select(vec_greater(count, vec_u32(7), 4), high, low);
}

/* Each byte times the byte of `factors` in its place, modulo 256. */
INLINE vec vec_mul_u8(vec bytes, vec factors) {
    vec low = vec_u16(0xFF);
    vec odd = vec_mul_u16(vec_and_not(bytes, low), vec_and(vec_right_u64(factors, 8), low));
    return vec_or(vec_and(vec_mul_u16(bytes, factors), low), odd);
}

INLINE vec vec_abs_f32(vec a) {
    return vec_and(a, vec_u32(INT32_MAX));
}

INLINE vec vec_abs_f64(vec a) {
    return vec_and(a, vec_u64(INT64_MAX));
}

/* Through the multiplier, since converting floats to doubles keeps the adders busy. */
INLINE vec vec_add_abs_f64(vec sum, vec a) {
    return vec_add_exact_product(sum, vec_abs_f64(a), vec_u64(0x3FF0000000000000));
}

INLINE vec vec_i8_to_f32(lane bytes) {
    return vec_i32_to_f32(vec_widen_i8(bytes));
}

/* For values below 2^52, which fit the mantissa of 2^52 as they are. */
INLINE vec vec_u64_to_f64(vec a) {
    vec two_to_52 = vec_u64(0x4330000000000000);
    return vec_sub_f64(vec_or(a, two_to_52), two_to_52);
}

INLINE uint64_t vec_total_u64(vec a) {
    uint64_t values[8];
    vec_store(values, a);
    return values[0] + values[1] + values[2] + values[3] + values[4] + values[5] + values[6] + values[7];
}

INLINE double vec_total_f64(vec a) {
    double v[8];
    vec_store(v, a);
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

INLINE bool vec_any_negative(vec a, unsigned width) {
    return vec_greater_bits(vec_zero(), a, width) != 0;
}

#define DEFINE_LOAD(name, type)                                                                                        \
    INLINE type name(const uint8_t *bytes) {                                                                           \
        type value;                                                                                                    \
        memcpy(&value, bytes, sizeof value);                                                                           \
        return value;                                                                                                  \
    }
DEFINE_LOAD(load_u16, uint16_t)
DEFINE_LOAD(load_u32, uint32_t)
DEFINE_LOAD(load_u64, uint64_t)

/* Mapped files come straight from memory, and processors do not fetch ahead across pages by themselves. */
INLINE void prefetch_ahead(const uint8_t *bytes, size_t n_bytes) {
    enum { DISTANCE = 4096 };
    UNROLLED (line, (n_bytes + 63) / 64)
        __builtin_prefetch(bytes + DISTANCE + (size_t)64 * line);
}

#endif
