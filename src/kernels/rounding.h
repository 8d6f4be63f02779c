/* Rounding floats to ternary or binary. Groups have any length, so their last vector is masked; arrays must have room
 * for it. */
#ifndef GC_KERNELS_ROUNDING_H
#define GC_KERNELS_ROUNDING_H

#include "kernels/layouts/run.h"

INLINE vec first_floats(size_t count) {
    return vec_greater(vec_u32(count < 16 ? (uint32_t)count : 16), vec_count_u32(), 4);
}

INLINE gc_sizes sizes_of(const float *floats, size_t n_weights) {
    vec sums[2] = {0}, max = vec_zero();
    gc_sizes sizes = {0};
    _Alignas(VEC_BYTES) float values[16];
    for (size_t at = 0; at < n_weights; at += 16) {
        vec size = vec_abs_f32(vec_load(floats + at));
        vec counted = vec_and(vec_greater_f32(size, vec_f32(-1)), first_floats(n_weights - at));
        size = vec_and(size, counted);
        max = vec_select(vec_greater_f32(size, max), size, max);
        sizes.n_valid += (uint64_t)__builtin_popcountll(vec_greater_bits(vec_zero(), counted, 4));
        vec_store(values, size);
        UNROLLED (half, 2)
            sums[half] = vec_add_f64(sums[half], vec_load_doubles(values + (size_t)8 * half));
    }
    sizes.sum = vec_total_f64(vec_add_f64(sums[0], sums[1]));
    /* As integers, which order these floats alike and whose maximum compilers will take in any order. */
    int32_t bits[16], largest = 0;
    vec_store(bits, max);
    for (size_t i = 0; i < 16; i++)
        largest = bits[i] > largest ? bits[i] : largest;
    memcpy(&sizes.max, &largest, sizeof largest);
    return sizes;
}

static void add_sizes(const float *floats, size_t n_weights, gc_sizes *sizes) {
    gc_sizes more = sizes_of(floats, n_weights);
    gc_add_sizes(sizes, &more);
}

INLINE void round_group(float *residual, float *approximation, size_t n_weights, float scale, float threshold) {
    vec cut = vec_f32(threshold < 0 ? threshold : threshold * scale);
    for (size_t at = 0; at < n_weights; at += 16) {
        vec values = vec_load(residual + at);
        vec nonzero = vec_and(vec_greater_f32(vec_abs_f32(values), cut), first_floats(n_weights - at));
        vec sign = vec_and(vec_greater_f32(vec_zero(), values), vec_f32(-0.0F));
        vec term = vec_and(vec_or(vec_f32(scale), sign), nonzero);
        vec_store(residual + at, vec_sub_f32(values, term));
        vec_store(approximation + at, vec_add_f32(vec_load(approximation + at), term));
    }
}

static void round_off(float *residual, float *approximation, size_t n_weights, const gc_rounding *rounding) {
    size_t step = rounding->group_weights ? rounding->group_weights : n_weights;
    for (size_t at = 0; at < n_weights; at += step) {
        size_t length = n_weights - at < step ? n_weights - at : step;
        float scale = rounding->scale;
        if (rounding->group_weights) {
            gc_sizes sizes = sizes_of(residual + at, length);
            scale = gc_scale_of(&sizes, rounding->scale_is_max);
        }
        round_group(residual + at, approximation + at, length, scale, rounding->threshold);
    }
}

#endif
