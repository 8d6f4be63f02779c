/* The digest and the sketch of a snapshot, as docs/snapshot-format.md defines them. */
#ifndef GC_KERNELS_FINGERPRINT_H
#define GC_KERNELS_FINGERPRINT_H

#include "kernels/layouts/run.h"

#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

/* The finaliser of SplitMix64. */
INLINE vec mix(vec x) {
    x = vec_mul_u64(vec_xor(x, vec_right_u64(x, 30)), vec_u64(0xBF58476D1CE4E5B9));
    x = vec_mul_u64(vec_xor(x, vec_right_u64(x, 27)), vec_u64(0x94D049BB133111EB));
    return vec_xor(x, vec_right_u64(x, 31));
}

/* For eight positions from `first`. Adding 8 * GOLDEN_RATIO gives the next eight. */
INLINE vec position_keys(uint64_t first) {
    return vec_mul_u64(vec_add_u64(vec_count_u64(), vec_u64(first + 1)), vec_u64(GOLDEN_RATIO));
}

static uint64_t digest(const gc_planes *planes, size_t n_words, uint64_t first_word) {
    vec keys = position_keys(first_word), sum = vec_zero(), terms = vec_zero();
    for (size_t word = 0; word < n_words; word += 8) {
        terms = mix(vec_xor(mix(vec_add_u64(vec_load(planes->neg + word), keys)), vec_load(planes->pos + word)));
        sum = vec_add_u64(sum, terms);
        keys = vec_add_u64(keys, vec_u64(8 * GOLDEN_RATIO));
    }
    vec is_padding = vec_greater(vec_count_u64(), vec_u64((n_words - 1) % 8), 8);
    return vec_total_u64(vec_sub_u64(sum, vec_and(terms, is_padding)));
}

/* |scale| of each word. */
INLINE void word_sizes(const gc_planes *restrict planes, size_t n_words, float *restrict sizes) {
    for (size_t word = 0; word < (n_words + 7) / 8 * 8; word++)
        sizes[word] = __builtin_fabsf(planes->scales[word * (GC_WORD / GC_GROUP)]);
}

INLINE vec count_as_f64(vec bits) {
    return vec_u64_to_f64(vec_popcount(bits));
}

static void unit_run_sums(const gc_planes *planes, size_t n_words, double *sums) {
    _Alignas(VEC_BYTES) float sizes[GC_BATCH_WORDS];
    _Alignas(VEC_BYTES) double words[GC_BATCH_WORDS];
    word_sizes(planes, n_words, sizes);
    for (size_t word = 0; word < n_words; word += 8) {
        vec n_nonzero = count_as_f64(vec_or(vec_load(planes->neg + word), vec_load(planes->pos + word)));
        vec_store(words + word, vec_mul_f64(n_nonzero, vec_load_doubles(sizes + word)));
    }
    for (size_t i = 0; i < (n_words + 3) / 4; i++)
        sums[i] = (words[4 * i] + words[4 * i + 1]) + (words[4 * i + 2] + words[4 * i + 3]);
}

static void float_run_sums(const float *floats, size_t n_runs, double *sums) {
    for (size_t i = 0; i < n_runs; i++, floats += GC_RUN) {
        vec parts[4] = {0};
        for (size_t at = 0; at < GC_RUN; at += 32)
            UNROLLED (part, 4)
                parts[part] = vec_add_abs_f64(parts[part], vec_load_doubles(floats + at + (size_t)8 * part));
        sums[i] = vec_total_f64(vec_add_f64(vec_add_f64(parts[0], parts[1]), vec_add_f64(parts[2], parts[3])));
    }
}

static void sketch(double *sums, size_t n_runs, uint64_t first_run, double lanes[GC_MAGNITUDE_SUMS][8]) {
    for (size_t i = n_runs; i % 8; i++)
        sums[i] = 0;
    vec keys = position_keys(first_run), totals[GC_MAGNITUDE_SUMS];
    UNROLLED (k, GC_MAGNITUDE_SUMS)
        totals[k] = vec_load(lanes[k]);
    for (size_t i = 0; i < n_runs; i += 8) {
        vec runs = vec_load(sums + i), hashes = mix(keys);
        totals[GC_SUM_OF_RUNS] = vec_add_f64(totals[GC_SUM_OF_RUNS], runs);
        totals[GC_SUM_OF_SQUARES] = vec_add_f64(totals[GC_SUM_OF_SQUARES], vec_mul_f64(runs, runs));
        UNROLLED (k, GC_SKETCH_SUMS) {
            vec signs = vec_and_not(vec_left_u64(hashes, 63 - k), vec_u64(INT64_MAX));
            totals[k] = vec_add_f64(totals[k], vec_xor(runs, signs));
        }
        keys = vec_add_u64(keys, vec_u64(8 * GOLDEN_RATIO));
    }
    UNROLLED (k, GC_MAGNITUDE_SUMS)
        vec_store(lanes[k], totals[k]);
}

#endif
