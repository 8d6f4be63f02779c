/* The codebooks of the IQ types. An entry has a byte for each of its weights, first weight lowest: a code in the IQ1
 * book, and the rank of a magnitude in the others. */
#ifndef GC_CODEBOOKS_H
#define GC_CODEBOOKS_H

#include <stdint.h>

extern const uint64_t gc_codebook_iq1_s[2048];
extern const uint64_t gc_codebook_iq2_xxs[256];
extern const uint64_t gc_codebook_iq2_xs[512];
extern const uint64_t gc_codebook_iq2_s[1024];
extern const uint32_t gc_codebook_iq3_xxs[256];
extern const uint32_t gc_codebook_iq3_s[512];

/* For each entry of the IQ1 book: how often it has code 0, plus 16 times how often code 1. */
extern const uint8_t gc_codebook_iq1_tallies[2048];

#endif
