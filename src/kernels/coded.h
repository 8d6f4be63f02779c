/* Signs, floats and codes from any unpack function. `type` and `unpack` are constants where these are inlined. */
#ifndef GC_KERNELS_CODED_H
#define GC_KERNELS_CODED_H

#include "kernels/layouts/run.h"

INLINE void unpack_run(run *r, const gc_type *type, unpack_function *unpack, const uint8_t *bytes, size_t index,
                       float scale) {
    size_t runs_per_block = type->block_weights / GC_RUN,
           run_bytes = (size_t)GC_RUN * type->block_bytes / type->block_weights;
    r->type = type;
    r->bytes = bytes + (runs_per_block > 1 ? index / runs_per_block * type->block_bytes : index * run_bytes);
    r->index_in_block = runs_per_block > 1 ? index % runs_per_block : 0;
    r->scales = vec_f32(scale);
    prefetch_ahead(bytes + index * run_bytes, run_bytes);
    unpack(r);
}

INLINE vec codes_of(const run *r, unsigned q) {
    if (is_base_3(r->type))
        return vec_sub_u8(vec_add_u8(vec_u8(1), vec_greater(vec_u8((uint8_t)-MIDDLE_THIRD), r->codes[q], 1)),
                          vec_greater(r->codes[q], vec_u8(MIDDLE_THIRD), 1));
    if (r->type->form != GC_FORM_MIRRORED)
        return r->codes[q];
    /* Codes count up from the middle for positive levels, and down from it for negative ones: ~rank is -1 - rank. */
    return vec_add_u8(vec_xor(r->codes[q], vec_of_bits(r->negated[q])), vec_u8((uint8_t)(r->type->n_codes / 2)));
}

/* As signed bytes. */
INLINE vec levels_of(const run *r, unsigned q) {
    switch (r->type->form) {
    case GC_FORM_TABLE:
    case GC_FORM_MIRRORED:
        return vec_lookup(lane_load(r->type->levels), codes_of(r, q));
    case GC_FORM_SHIFTED:
        return vec_add_u8(vec_lookup((lane){(uint8_t)-7, 1, 9}, r->codes[q]),
                          vec_and(vec_of_bits(r->negated[q]), vec_u8((uint8_t)-2)));
    default:
        return vec_sub_u8(codes_of(r, q), vec_u8(r->type->zero_code));
    }
}

/* scale * code + offset changes sign at code = -offset / scale. For each group this gives floor + ceiling of that, so
 * that 2 * code is below it, at it or above it as the sum is. The division cannot round onto an integer, or off one:
 * scale * code and offset have at most 22 significant bits, so where they differ they do by one part in 2^22. */
INLINE lane doubled_crossings(const run *r) {
    vec crossing = vec_div_f32(vec_xor(r->offsets, vec_f32(-0.0F)), r->scales);
    return lane_narrow_i32(vec_f32_to_i32(vec_floor_plus_ceiling(vec_clamp_f32(crossing, -1, r->type->n_codes))));
}

INLINE bool coded_planes(const gc_type *type, unpack_function *unpack, const uint8_t *bytes, size_t n_runs, float scale,
                         gc_planes *planes, size_t first_word) {
    vec codes_plus_one = vec_zero();
    for (size_t index = 0; index < n_runs; index++) {
        run r;
        unpack_run(&r, type, unpack, bytes, index, scale);
        size_t word = first_word + 4 * index;
        lane crossings = {0};
        if (type->form == GC_FORM_OFFSET) {
            crossings = doubled_crossings(&r);
            /* Signed as the scale, but zero only if the offset is too, and finite only if both are. */
            vec size = vec_add_f32(vec_abs_f32(r.scales), vec_abs_f32(r.offsets));
            r.scales = vec_select(vec_u32(INT32_MAX), size, r.scales);
        }
        vec_store(planes->scales + 4 * word, r.scales);
        EACH_QUARTER (q) {
            /* A level is negative where `value` is below `low`, and positive where it is above `high`. */
            vec value = levels_of(&r, q), low = vec_zero(), high = low;
            if (type->form == GC_FORM_OFFSET) {
                vec groups = vec_add_u8(vec_per_lane(0, 0x01010101, 0x02020202, 0x03030303), vec_u8((uint8_t)(4 * q)));
                value = vec_add_u8(value, value);
                low = high = vec_lookup(crossings, groups);
            } else if (is_base_3(type)) {
                value = r.codes[q];
                low = vec_u8((uint8_t)-MIDDLE_THIRD);
                high = vec_u8(MIDDLE_THIRD);
            } else if (type->form == GC_FORM_LINEAR && !type->signed_codes) {
                value = r.codes[q];
                low = high = vec_u8(type->zero_code);
            }
            uint64_t neg = type->form == GC_FORM_MIRRORED ? r.negated[q] : vec_greater_bits(low, value, 1);
            planes->neg[word + q] = neg;
            planes->pos[word + q] = type->zeros == GC_ZEROS_NEVER ? ~neg : vec_greater_bits(value, high, 1);
            if (type->type_class == GC_TERNARY && type->n_codes == 4)
                codes_plus_one = vec_or(codes_plus_one, vec_add_u8(r.codes[q], vec_u8(1)));
        }
    }
    return vec_greater_bits(codes_plus_one, vec_u8(3), 1) != 0;
}

/* The format's own arithmetic. Where there is an offset the product is exact, so fusing the two changes nothing. */
INLINE void coded_floats(const gc_type *type, unpack_function *unpack, const uint8_t *bytes, size_t n_runs, float scale,
                         float *floats) {
    for (size_t index = 0; index < n_runs; index++, floats += GC_RUN) {
        run r;
        _Alignas(VEC_BYTES) uint8_t levels[GC_RUN];
        _Alignas(VEC_BYTES) float scales[GC_RUN / GC_GROUP], offsets[GC_RUN / GC_GROUP];
        unpack_run(&r, type, unpack, bytes, index, scale);
        EACH_QUARTER (q)
            vec_store(levels + (size_t)GC_WORD * q, levels_of(&r, q));
        vec_store(scales, r.scales);
        vec_store(offsets, type->form == GC_FORM_OFFSET ? r.offsets : vec_zero());
#pragma GCC unroll 4
        for (size_t group = 0; group < GC_RUN / GC_GROUP; group++) {
            vec level = vec_i8_to_f32(lane_load(levels + GC_GROUP * group));
            vec weights = vec_mul_f32(level, vec_f32(scales[group]));
            if (type->form == GC_FORM_OFFSET)
                weights = vec_add_f32(weights, vec_f32(offsets[group]));
            if (type->last_code_invalid) /* all ones is a NaN */
                weights =
                    vec_or(weights, vec_greater_f32(level, vec_f32((float)(type->n_codes - 2 - type->zero_code))));
            vec_store(floats + GC_GROUP * group, weights);
        }
    }
}

INLINE vec each_f32_twice_of(const float floats[8]) {
    static const uint32_t picks[16] = {0x03020100, 0x03020100, 0x07060504, 0x07060504, 0x0B0A0908, 0x0B0A0908,
                                       0x0F0E0D0C, 0x0F0E0D0C, 0x03020100, 0x03020100, 0x07060504, 0x07060504,
                                       0x0B0A0908, 0x0B0A0908, 0x0F0E0D0C, 0x0F0E0D0C};
    return vec_shuffle(vec_of_pairs(lane_load(floats), lane_load(floats + 4)), vec_load(picks));
}

/* As |scale| times the sum of |level|, for each eight weights. */
INLINE void coded_run_sums(const gc_type *type, unpack_function *unpack, const uint8_t *bytes, size_t n_runs,
                           double *sums) {
    for (size_t index = 0; index < n_runs; index++) {
        run r;
        unpack_run(&r, type, unpack, bytes, index, 1);
        _Alignas(VEC_BYTES) float sizes[GC_RUN / GC_GROUP], of_eights[GC_RUN / 8];
        vec_store(sizes, vec_abs_f32(r.scales));
        UNROLLED (half, 2)
            vec_store(of_eights + (size_t)16 * half, each_f32_twice_of(sizes + (size_t)8 * half));
        vec total = vec_zero();
        EACH_QUARTER (q) {
            vec levels = levels_of(&r, q), is_negative = vec_greater(vec_zero(), levels, 1);
            vec eights = vec_sum_bytes(vec_sub_u8(vec_xor(levels, is_negative), is_negative));
            total = vec_add_exact_product(total, vec_u64_to_f64(eights), vec_load_doubles(of_eights + (size_t)8 * q));
        }
        sums[index] = vec_total_f64(total);
    }
}

INLINE void coded_codes(const gc_type *type, unpack_function *unpack, const uint8_t *bytes, size_t n_runs,
                        uint8_t *bins) {
    for (size_t index = 0; index < n_runs; index++, bins += GC_RUN) {
        run r;
        unpack_run(&r, type, unpack, bytes, index, 1);
        EACH_QUARTER (q)
            vec_store(bins + (size_t)GC_WORD * q, codes_of(&r, q));
    }
}

#endif
