/* Two tensors, weight by weight. Sums are of doubles, in which the product of two f32 is exact. */
#ifndef GC_KERNELS_COMPARING_H
#define GC_KERNELS_COMPARING_H

#include "kernels/fingerprint.h"
#include "kernels/packed.h"

typedef struct product_sums {
    vec aa, bb, ab, squared_difference, abs_a, abs_b;
} product_sums;

INLINE void add_product(vec *sum, vec a, vec b) {
    *sum = vec_add_f64(*sum, vec_mul_f64(a, b));
}

INLINE void add_totals(gc_products *products, const product_sums *sums) {
    products->aa += vec_total_f64(sums->aa);
    products->bb += vec_total_f64(sums->bb);
    products->ab += vec_total_f64(sums->ab);
    products->squared_difference += vec_total_f64(sums->squared_difference);
    products->abs_a += vec_total_f64(sums->abs_a);
    products->abs_b += vec_total_f64(sums->abs_b);
}

static void count_corners(const gc_planes *a, const gc_planes *b, size_t n_words, uint64_t corners[2][2]) {
    vec sums[4] = {0};
    for (size_t word = 0; word < n_words; word += 8)
        UNROLLED (i, 4)
            add_popcount(&sums[i], vec_and(vec_load((i / 2 ? a->pos : a->neg) + word),
                                           vec_load((i % 2 ? b->pos : b->neg) + word)));
    UNROLLED (i, 4)
        corners[i / 2][i % 2] += vec_total_u64(sums[i]);
}

static void unit_products(const gc_planes *a, const gc_planes *b, size_t n_words, gc_products *products) {
    _Alignas(VEC_BYTES) float a_sizes[GC_BATCH_WORDS], b_sizes[GC_BATCH_WORDS];
    word_sizes(a, n_words, a_sizes);
    word_sizes(b, n_words, b_sizes);
    product_sums sums = {0};
    for (size_t word = 0; word < n_words; word += 8) {
        vec x = vec_load_doubles(a_sizes + word), y = vec_load_doubles(b_sizes + word);
        vec a_neg = vec_load(a->neg + word), a_nonzero = vec_or(a_neg, vec_load(a->pos + word));
        vec b_neg = vec_load(b->neg + word), b_nonzero = vec_or(b_neg, vec_load(b->pos + word));
        vec both = vec_and(a_nonzero, b_nonzero);
        vec n_a = count_as_f64(a_nonzero), n_b = count_as_f64(b_nonzero);
        vec n_alike = count_as_f64(vec_and_not(both, vec_xor(a_neg, b_neg)));
        vec n_opposite = vec_sub_f64(count_as_f64(both), n_alike);
        vec xx = vec_mul_f64(x, x), yy = vec_mul_f64(y, y), xy = vec_mul_f64(x, y), gap = vec_sub_f64(x, y);
        add_product(&sums.abs_a, x, n_a);
        add_product(&sums.abs_b, y, n_b);
        add_product(&sums.aa, xx, n_a);
        add_product(&sums.bb, yy, n_b);
        add_product(&sums.ab, xy, vec_sub_f64(n_alike, n_opposite));
        /* In terms that are never negative, so that equal tensors give exactly 0. */
        vec error = vec_mul_f64(vec_mul_f64(gap, gap), n_alike);
        add_product(&error, xx, vec_sub_f64(n_a, n_alike));
        add_product(&error, yy, vec_sub_f64(n_b, n_alike));
        add_product(&error, vec_add_f64(xy, xy), n_opposite);
        sums.squared_difference = vec_add_f64(sums.squared_difference, error);
    }
    add_totals(products, &sums);
}

static void float_products(const float *a, const float *b, size_t n_runs, gc_products *products) {
    product_sums sums = {0};
    for (size_t at = 0; at < n_runs * GC_RUN; at += 8) {
        vec x = vec_load_doubles(a + at), y = vec_load_doubles(b + at), gap = vec_sub_f64(x, y);
        sums.aa = vec_add_exact_product(sums.aa, x, x);
        sums.bb = vec_add_exact_product(sums.bb, y, y);
        sums.ab = vec_add_exact_product(sums.ab, x, y);
        add_product(&sums.squared_difference, gap, gap);
        sums.abs_a = vec_add_abs_f64(sums.abs_a, x);
        sums.abs_b = vec_add_abs_f64(sums.abs_b, y);
    }
    add_totals(products, &sums);
}

#endif
