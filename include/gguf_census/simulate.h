/* What would these weights look like as ternary or binary? */
#ifndef GGUF_CENSUS_SIMULATE_H
#define GGUF_CENSUS_SIMULATE_H

#include "gguf_census/census.h"

enum { GC_MAX_TERMS = 4, GC_MAX_THRESHOLDS = 64 };

/* What shares a scale: one of these, or a number of weights within a row. */
#define GC_GROUP_TENSOR UINT64_MAX
#define GC_GROUP_ROW (UINT64_MAX - 1)

typedef struct gc_scheme {
    const char *name, *summary;
    uint64_t group;
    bool scale_is_max; /* of |w|; or else the mean */
    bool has_zero;
    uint8_t weights_per_byte, scale_bytes;
} gc_scheme;

size_t gc_scheme_count(void);
const gc_scheme *gc_scheme_at(size_t index);

typedef struct gc_simulate_options {
    const gc_scheme *scheme;
    uint64_t group; /* 0 for the scheme's own */
    const double *thresholds;
    size_t n_thresholds; /* from 1; a scheme with no zero ignores their values */
    unsigned n_terms;    /* from 1 */
    gc_filter filter;    /* with includes, these are converted in place of the matrices inside layers */
    gc_keys keys;
} gc_simulate_options;

typedef struct gc_outcome {
    gc_counts counts;                       /* of the first term, over the converted tensors */
    gc_products products;                   /* a: the valid weights. b: their approximation */
    uint64_t converted_bytes, packed_bytes; /* the second includes the tensors kept as stored */
    double f32_bytes;                       /* of both kinds */
} gc_outcome;

typedef struct gc_simulation_row {
    gc_label label;
    gc_outcome *outcomes; /* one for each threshold */
} gc_simulation_row;

typedef struct gc_simulation {
    gc_simulation_row *rows;
    size_t n_rows;
    gc_outcome *totals;
    size_t n_converted, n_kept;
    size_t n_stored_low_bit;           /* converted tensors whose type is ternary or binary already */
    const gc_tensor **already_ternary; /* those of other types in which each 128 weights share one magnitude */
    size_t n_already_ternary;
} gc_simulation;

/* Selects with the filter. A scale for a whole tensor needs a file. The model must outlive the result. */
gc_simulation *gc_simulate(gc_engine *engine, gc_model *model, const gc_simulate_options *options, gc_error *error);
void gc_simulation_free(gc_simulation *simulation);

#endif
