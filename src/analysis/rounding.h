/* Rounds one piece of a tensor under a scheme, for every threshold at once. Pieces are whole rows. */
#ifndef GC_ROUNDING_H
#define GC_ROUNDING_H

#include "census/scan.h"
#include "gguf_census/simulate.h"

typedef struct gc_term_scales {
    float of_term[GC_MAX_TERMS];
} gc_term_scales;

typedef struct gc_rounding_scratch {
    float weights[GC_BATCH + GC_FLOAT_SLACK], residual[GC_BATCH + GC_FLOAT_SLACK],
        approximation[GC_BATCH + GC_FLOAT_SLACK];
} gc_rounding_scratch;

/* Arrays have an element for each threshold. */
typedef struct gc_rounder {
    const gc_simulate_options *options; /* with the group filled in */
    const gc_span *span;
    gc_rounding_scratch *scratch;
} gc_rounder;

/* Adds the sizes of what the terms before `term` leave over, from which its scale follows. */
void gc_measure_residual(const gc_rounder *rounder, const gc_term_scales *scales, unsigned term, gc_sizes *sizes);

/* Adds counts and products. `scales` are the tensor's, or NULL where groups are within rows. */
void gc_round_span(const gc_rounder *rounder, const gc_term_scales *scales, gc_outcome *outcomes);

/* Does each group of 128 have one magnitude besides zero? */
bool gc_span_is_ternary(const gc_span *span, gc_rounding_scratch *scratch);

#endif
