/* The arithmetic of counts and of sums over pairs of weights. */
#include "gguf_census/census.h"

#include "base/base.h"

#include <math.h>

uint64_t gc_counts_weights(const gc_counts *counts) {
    return counts->neg + counts->zero + counts->pos + counts->invalid + counts->skipped;
}

void gc_counts_add(gc_counts *sum, const gc_counts *more) {
    sum->neg += more->neg;
    sum->zero += more->zero;
    sum->pos += more->pos;
    sum->invalid += more->invalid;
    sum->skipped += more->skipped;
}

uint64_t gc_counts_of(const gc_counts *counts, gc_sign sign) {
    return sign == GC_NEG ? counts->neg : sign == GC_ZERO ? counts->zero : counts->pos;
}

double gc_counts_fraction(const gc_counts *counts, gc_sign sign) {
    return gc_ratio((double)gc_counts_of(counts, sign), (double)(gc_counts_weights(counts) - counts->skipped));
}

double gc_counts_entropy(const gc_counts *counts) {
    double bits = 0;
    for (gc_sign sign = 0; sign < GC_N_SIGNS; sign++) {
        double share = gc_ratio((double)gc_counts_of(counts, sign), (double)(counts->neg + counts->zero + counts->pos));
        bits -= share == 0 ? 0 : share * log2(share);
    }
    return bits;
}

const char *gc_sign_name(gc_sign sign) {
    static const char *const names[GC_N_SIGNS] = {"neg", "zero", "pos"};
    return names[sign];
}

void gc_products_add(gc_products *sum, const gc_products *more) {
    sum->aa += more->aa;
    sum->bb += more->bb;
    sum->ab += more->ab;
    sum->squared_difference += more->squared_difference;
    sum->abs_a += more->abs_a;
    sum->abs_b += more->abs_b;
}

double gc_relative_error(const gc_products *products) {
    return products->squared_difference == 0 ? 0 : sqrt(products->squared_difference / products->aa);
}

double gc_cosine(const gc_products *products) {
    return gc_ratio(products->ab, sqrt(products->aa) * sqrt(products->bb));
}

double gc_norm_ratio(const gc_products *products) {
    return sqrt(gc_ratio(products->bb, products->aa));
}
