/* Floats and integers. A widening function turns 16 of them into f32. */
#ifndef GC_KERNELS_PLAIN_H
#define GC_KERNELS_PLAIN_H

#include "kernels/layouts/run.h"

#include <float.h>
#include <math.h>

typedef vec widen_function(const uint8_t *bytes);

INLINE vec widen_f32(const uint8_t *bytes) {
    return vec_load(bytes);
}

INLINE vec widen_f16(const uint8_t *bytes) {
    return vec_widen_f16(lane_load(bytes), lane_load(bytes + 16));
}

INLINE vec widen_bf16(const uint8_t *bytes) {
    return vec_left_u32(vec_widen_u16(lane_load(bytes), lane_load(bytes + 16)), 16);
}

INLINE vec widen_e4m3(const uint8_t *bytes) {
    vec floats = e4m3_to_f32(lane_load(bytes));
    vec not_a_number = vec_greater_f32(vec_abs_f32(floats), vec_f32(448));
    return vec_or(floats, not_a_number);
}

/* A double beyond the range of f32 takes the nearest f32 that is as finite and as far from zero as its sign needs. */
INLINE vec widen_f64(const uint8_t *bytes) {
    float floats[GC_GROUP];
    for (size_t i = 0; i < GC_GROUP; i++) {
        double value;
        memcpy(&value, bytes + sizeof value * i, sizeof value);
        double size = fabs(value);
        size = size > FLT_MAX && size <= DBL_MAX ? FLT_MAX : size;
        size = size < FLT_TRUE_MIN && size > 0 ? FLT_TRUE_MIN : size;
        floats[i] = (float)copysign(size, value);
    }
    return vec_load(floats);
}

INLINE vec widen_i8(const uint8_t *bytes) {
    return vec_i8_to_f32(lane_load(bytes));
}

INLINE vec widen_i16(const uint8_t *bytes) {
    vec biased = vec_xor(vec_widen_u16(lane_load(bytes), lane_load(bytes + 16)), vec_u32(0x8000));
    return vec_i32_to_f32(vec_sub_u32(biased, vec_u32(0x8000)));
}

INLINE vec widen_i32(const uint8_t *bytes) {
    return vec_i32_to_f32(vec_load(bytes));
}

INLINE vec widen_i64(const uint8_t *bytes) {
    float floats[GC_GROUP];
    for (size_t i = 0; i < GC_GROUP; i++)
        floats[i] = (float)(int64_t)load_u64(bytes + 8 * i);
    return vec_load(floats);
}

INLINE void plain_floats(size_t width, widen_function *widen, const uint8_t *bytes, size_t n_runs, float *floats) {
    for (size_t i = 0; i < n_runs * GC_RUN; i += GC_GROUP) {
        prefetch_ahead(bytes + i * width, GC_GROUP * width);
        vec_store(floats + i, widen(bytes + i * width));
    }
}

INLINE vec vec_of_width(uint64_t value, unsigned width) {
    return width == 1   ? vec_u8((uint8_t)value)
           : width == 2 ? vec_u16((uint16_t)value)
           : width == 4 ? vec_u32((uint32_t)value)
                        : vec_u64(value);
}

/* Signs come from the bits, which order floats of one sign as they order integers. `smallest_invalid` is 0 for an
 * integer type. */
INLINE void plain_planes(unsigned width, uint64_t smallest_invalid, const uint8_t *bytes, size_t n_runs,
                         uint64_t *neg_plane, uint64_t *pos_plane) {
    vec all_but_sign = vec_of_width((UINT64_C(1) << (8 * width - 1)) - 1, width);
    for (size_t word = 0; word < n_runs * (GC_RUN / GC_WORD); word++) {
        uint64_t neg = 0, pos = 0, invalid = 0;
        UNROLLED (i, width) {
            prefetch_ahead(bytes, VEC_BYTES);
            vec values = vec_load_once(bytes);
            vec flipped = vec_xor(values, vec_of_width(UINT64_C(1) << (8 * width - 1), width));
            unsigned first = i * (GC_WORD / width);
            pos |= vec_greater_bits(values, vec_zero(), width) << first;
            if (smallest_invalid) {
                vec largest_valid = vec_of_width(smallest_invalid - 1, width);
                neg |= vec_greater_bits(flipped, vec_zero(), width) << first;
                invalid |= vec_greater_bits(vec_and(values, all_but_sign), largest_valid, width) << first;
            } else {
                neg |= vec_greater_bits(vec_zero(), values, width) << first;
            }
            bytes += VEC_BYTES;
        }
        neg_plane[word] = neg | invalid;
        pos_plane[word] = pos | invalid;
    }
}

#endif
