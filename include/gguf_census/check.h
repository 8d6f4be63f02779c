/* Is this file sound? */
#ifndef GGUF_CENSUS_CHECK_H
#define GGUF_CENSUS_CHECK_H

#include "gguf_census/census.h"

typedef enum gc_rule {
    GC_RULE_INVALID_WEIGHTS,
    GC_RULE_ZERO_BYTES,
    GC_RULE_ALL_ZERO,
    GC_RULE_ONE_SIGN,
    GC_RULE_NEVER_TERNARISED,
    GC_RULE_MISSING_LAYER,
    GC_RULE_EXPECT,
    GC_RULE_CODE_3,
    GC_RULE_ODD_BYTES,
    GC_RULE_ZERO_HOLE,
    GC_RULE_ZERO_ROWS,
    GC_RULE_FEW_ZEROS,
    GC_RULE_MANY_ZEROS,
    GC_RULE_IMBALANCE,
    GC_N_RULES,
} gc_rule;

typedef struct gc_rule_info {
    const char *name;
    bool is_error; /* or else a warning */
    const char *summary;
} gc_rule_info;

const gc_rule_info *gc_rule_info_of(gc_rule rule);

typedef struct gc_ignore {
    gc_rule rule;
    const char *glob; /* of names or roles; NULL for all */
} gc_ignore;

/* A range for the share of one sign, in percent. */
typedef struct gc_expectation {
    const char *role; /* NULL for the headline class */
    gc_sign sign;
    double low, high;
} gc_expectation;

typedef struct gc_check_options {
    const gc_ignore *ignores;
    size_t n_ignores;
    const gc_expectation *expectations;
    size_t n_expectations;
} gc_check_options;

typedef struct gc_finding {
    gc_rule rule;
    const gc_tensor *tensor; /* NULL for a finding about the whole model */
    int64_t expert, offset;  /* or GC_NONE; the offset is the first byte concerned, in the tensor's file */
    const char *message;
} gc_finding;

typedef struct gc_check {
    gc_finding *findings; /* errors first, then in the model's order */
    size_t n_findings, n_errors, n_tensors;
} gc_check;

/* Checks the selected tensors. `options` may be NULL. The model must outlive the result. Tensors with no decoder are
 * not checked, so see gc_model_has_skipped before calling a model sound. */
gc_check *gc_check_model(gc_engine *engine, gc_model *model, const gc_check_options *options, gc_error *error);
void gc_check_free(gc_check *check);

#endif
