#include "census/fingerprint.h"

#include "base/base.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void gc_fingerprint_span(const gc_span *span, uint64_t first, gc_fingerprint_sums *sums, gc_counts *counts,
                         uint64_t *codes) {
    const gc_kernels *kernels = span->kernels;
    _Alignas(64) double run_sums[GC_BATCH / GC_RUN];
    _Alignas(64) double lanes[GC_MAGNITUDE_SUMS][8] = {{0}};
    gc_batch batch;
    for (uint64_t at = 0; at < span->n_weights; at += GC_BATCH) {
        gc_span_batch(span, at, &batch);
        gc_counts_add(counts, &batch.counts);
        if (codes)
            gc_span_codes(span, at, &batch, codes);
        sums->digest += kernels->digest(&batch.planes, batch.n_words, (first + at) / GC_WORD);
        gc_span_run_sums(span, at, &batch, run_sums);
        kernels->sketch(run_sums, gc_divide_up(batch.n_weights, GC_RUN), (first + at) / GC_RUN, lanes);
    }
    for (size_t k = 0; k < GC_MAGNITUDE_SUMS; k++)
        for (size_t lane = 0; lane < 8; lane++)
            sums->magnitudes[k] += lanes[k][lane];
}

void gc_fingerprint_add(gc_fingerprint_sums *sums, const gc_fingerprint_sums *more) {
    sums->digest += more->digest;
    for (size_t k = 0; k < GC_MAGNITUDE_SUMS; k++)
        sums->magnitudes[k] += more->magnitudes[k];
}

gc_fingerprint gc_fingerprint_finish(const gc_fingerprint_sums *sums, const gc_counts *counts) {
    const double *magnitudes = sums->magnitudes;
    gc_fingerprint fingerprint = {.digest = sums->digest};
    if (magnitudes[GC_SUM_OF_RUNS] == 0)
        return fingerprint;
    char digits[32];
    snprintf(digits, sizeof digits, GC_MEAN_FORMAT,
             magnitudes[GC_SUM_OF_RUNS] / (double)(counts->neg + counts->zero + counts->pos));
    fingerprint.mean_abs = strtod(digits, NULL);
    for (size_t k = 0; k < GC_SKETCH_SUMS; k++) /* adding 0 turns -0 into 0 */
        fingerprint.sketch[k] = round(magnitudes[k] / sqrt(magnitudes[GC_SUM_OF_SQUARES]) * 1e5) / 1e5 + 0.0;
    return fingerprint;
}
