/* Every layout once more, a weight at a time and as its format describes it. It shares only the codebooks and the sizes
 * of blocks with the product, and test_reference.c holds both to ggml. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "support/builder.h"

typedef struct weight {
    int code;     /* as reports show it; 0 for a plain type */
    double value; /* an f32, except in F64 and the integers */
} weight;

/* All the tensor's weights, in the scratch arena. */
weight *reference_weights(const tensor *t);

/* `codes` has GC_MAX_CODES bins, or is NULL. */
gc_counts reference_counts(const tensor *t, uint64_t *codes);

/* GC_N_SIGNS for an invalid weight. */
gc_sign sign_of(double value);

float f16_to_float(unsigned half);

/* Where a block keeps a code: a byte, and a bit or a base-3 digit of it. */
typedef struct place {
    size_t byte, at;
} place;

/* For the 2-bit and base-3 types. */
place place_of_code(const gc_type *type, size_t e);
int base_3_digit(unsigned byte, size_t digit);

/* The four levels of each nibble of STQ1_0, as "-", "0" and "+". */
extern const char stq1_0_patterns[16][5];

#endif
