/* Compares two models: by their censuses, which snapshots also have, or weight by weight. */
#ifndef GGUF_CENSUS_DIFF_H
#define GGUF_CENSUS_DIFF_H

#include "gguf_census/census.h"

typedef struct gc_limit {
    bool is_given;
    double value;
} gc_limit;

typedef struct gc_role_tolerance {
    const char *role;
    double points;
} gc_role_tolerance;

/* Zeroed, it asks whether the censuses are those of the same weights. docs/gate.md has the rules and the defaults. */
typedef struct gc_diff_options {
    gc_filter filter;
    gc_keys keys; /* they shape the rows, never the verdict */
    bool by_weight;
    gc_limit tolerance; /* in percentage points */
    const gc_role_tolerance *role_tolerances;
    size_t n_role_tolerances;
    gc_limit max_drift; /* in percent */
    gc_limit max_error; /* relative; only by weight */
} gc_diff_options;

/* From best to worst. Those from GC_STATUS_FIRST_FAILING on are differences. */
typedef enum gc_status {
    GC_STATUS_SAME,
    GC_STATUS_REPACKED, /* the same weights in another type */
    GC_STATUS_SIMILAR,  /* changed, within the tolerance */
    GC_STATUS_REQUANTIZED,
    GC_STATUS_CHANGED,
    GC_STATUS_MAGNITUDES, /* the signs are the same, and the scales elsewhere */
    GC_STATUS_RESCALED,
    GC_STATUS_REORDERED,
    GC_STATUS_NEGATED,
    GC_STATUS_ZEROED,
    GC_STATUS_INVALID,
    GC_STATUS_RESHAPED,
    GC_STATUS_ADDED,
    GC_STATUS_REMOVED,
    GC_STATUS_SKIPPED,
    GC_STATUS_FIRST_FAILING = GC_STATUS_REQUANTIZED,
} gc_status;

const char *gc_status_name(gc_status status);

typedef struct gc_comparison {
    gc_counts old_counts, new_counts;
    /* By weight only. A pair with an invalid weight is in neither the transitions nor the products. */
    uint64_t n_pairs, n_changed, transitions[GC_N_SIGNS][GC_N_SIGNS];
    gc_products products;
} gc_comparison;

typedef struct gc_tensor_diff {
    const gc_tensor *old_tensor, *new_tensor; /* one is NULL if the tensor was added or removed */
    gc_status status;
    const char *explanation; /* of a difference */
    double distance;         /* orders the differences of one status */
    bool signs_changed;
    gc_comparison total, *experts;
    size_t n_experts;
    gc_fingerprint old_fingerprint, new_fingerprint; /* not by weight */
} gc_tensor_diff;

typedef struct gc_diff_row {
    gc_label label;
    gc_status status; /* the worst of its tensors' */
    gc_comparison comparison;
} gc_diff_row;

typedef struct gc_diff {
    gc_tensor_diff *tensors; /* in the models' order */
    size_t n_tensors;
    const gc_tensor_diff **differences; /* worst first */
    size_t n_differences;
    gc_diff_row *rows;
    size_t n_rows;
    gc_comparison total;
} gc_diff;

/* Sets the models' selections from the filter and from those of snapshots. The models must outlive the result. An error
 * in one model starts with its path. */
gc_diff *gc_diff_models(gc_engine *engine, gc_model *old_model, gc_model *new_model, const gc_diff_options *options,
                        gc_error *error);
void gc_diff_free(gc_diff *diff);

/* The old tensor's, or the new one's if it was added. */
const gc_label *gc_diff_label(const gc_tensor_diff *tensor);

/* In percentage points; NaN if a side has no weights. */
double gc_share_shift(const gc_comparison *comparison, gc_sign sign);

#endif
