/* The steps of a diff: pair the tensors, measure them, judge them. */
#ifndef GC_DIFF_STEPS_H
#define GC_DIFF_STEPS_H

#include "base/arena.h"
#include "gguf_census/diff.h"

#include <string.h>

/* Both sides have the tensor, in one shape, and can decode it. */
static inline bool gc_is_comparable(const gc_tensor_diff *t) {
    return t->old_tensor && t->new_tensor &&
           memcmp(t->old_tensor->shape, t->new_tensor->shape, sizeof t->old_tensor->shape) == 0 &&
           (t->old_tensor->n_weights == 0 ||
            (gc_type_is_decoded(t->old_tensor->label.type) && gc_type_is_decoded(t->new_tensor->label.type)));
}

void gc_comparison_add(gc_comparison *sum, const gc_comparison *more);

/* diff_weights.c */
bool gc_compare_weights(gc_engine *engine, gc_model *old_model, gc_model *new_model, bool by_expert, gc_diff *diff,
                        gc_error *error);

/* diff_verdict.c: sets each tensor's status and explanation. */
bool gc_judge_tensors(gc_diff *diff, const gc_diff_options *options, gc_error *error);

#endif
