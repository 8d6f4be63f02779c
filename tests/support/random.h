/* Seeded numbers: SplitMix64. Every test starts from the seed 0. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

extern uint64_t random_state;

static inline uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

static inline uint64_t random_word(void) {
    return mix(random_state += GOLDEN_RATIO);
}

static inline uint64_t random_below(uint64_t limit) {
    return random_word() % limit;
}

/* Between 0 and 1. */
static inline double random_uniform(void) {
    return ((double)(random_word() >> 11) + 0.5) / 0x1p53;
}

static inline double random_normal(void) {
    double radius = sqrt(-2 * log(random_uniform()));
    return radius * cos(2 * M_PI * random_uniform());
}

/* Random bytes, with many of those that make a scale zero, subnormal, infinite or NaN. */
static inline void fill_awkwardly(uint8_t *bytes, size_t n_bytes) {
    static const uint8_t special[8] = {0x00, 0x00, 0x00, 0x80, 0x7C, 0xFC, 0x7F, 0xFF};
    for (size_t i = 0; i < n_bytes; i++) {
        uint64_t draw = random_word();
        bytes[i] = draw >> 8 & 3 ? (uint8_t)draw : special[draw >> 16 & 7];
    }
}

#endif
