/* The digest, the mean magnitude and the sketch of a tensor. */
#ifndef GC_CENSUS_FINGERPRINT_H
#define GC_CENSUS_FINGERPRINT_H

#include "decode/span.h"

/* As a snapshot stores them. A census rounds alike, so a model and its snapshot compare as equal. */
#define GC_MEAN_FORMAT "%.7g"
#define GC_SKETCH_FORMAT "%.5f"

typedef struct gc_fingerprint_sums {
    uint64_t digest;
    double magnitudes[GC_MAGNITUDE_SUMS];
} gc_fingerprint_sums;

/* `first` is the span's place in its tensor, a multiple of GC_RUN. Also counts as gc_span_count does. */
void gc_fingerprint_span(const gc_span *span, uint64_t first, gc_fingerprint_sums *sums, gc_counts *counts,
                         uint64_t *codes);

void gc_fingerprint_add(gc_fingerprint_sums *sums, const gc_fingerprint_sums *more);
gc_fingerprint gc_fingerprint_finish(const gc_fingerprint_sums *sums, const gc_counts *counts);

#endif
