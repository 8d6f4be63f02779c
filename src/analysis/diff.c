/* Pairs the tensors of two models, and gathers what was found into rows. */
#include "analysis/diff_steps.h"
#include "census/grouping.h"
#include "input/storage.h"

#include <stdlib.h>

const gc_label *gc_diff_label(const gc_tensor_diff *tensor) {
    return &(tensor->old_tensor ? tensor->old_tensor : tensor->new_tensor)->label;
}

double gc_share_shift(const gc_comparison *comparison, gc_sign sign) {
    return 100 *
           (gc_counts_fraction(&comparison->new_counts, sign) - gc_counts_fraction(&comparison->old_counts, sign));
}

void gc_comparison_add(gc_comparison *sum, const gc_comparison *more) {
    gc_counts_add(&sum->old_counts, &more->old_counts);
    gc_counts_add(&sum->new_counts, &more->new_counts);
    sum->n_pairs += more->n_pairs;
    sum->n_changed += more->n_changed;
    for (gc_sign from = 0; from < GC_N_SIGNS; from++)
        for (gc_sign to = 0; to < GC_N_SIGNS; to++)
            sum->transitions[from][to] += more->transitions[from][to];
    gc_products_add(&sum->products, &more->products);
}

static bool takes_pair(const gc_filter *filter, const gc_tensor_diff *pair) {
    return gc_filter_takes_name(filter, gc_diff_label(pair)) &&
           ((pair->old_tensor && gc_filter_takes_class(filter, pair->old_tensor->label.type->type_class)) ||
            (pair->new_tensor && gc_filter_takes_class(filter, pair->new_tensor->label.type->type_class)));
}

/* Both lists are in one order, so they merge. */
static bool pair_tensors(gc_diff *diff, gc_model *old_model, gc_model *new_model, const gc_filter *filter,
                         gc_error *error) {
    for (size_t i = 0, j = 0; i < old_model->n_tensors || j < new_model->n_tensors;) {
        int order = i == old_model->n_tensors ? 1
                    : j == new_model->n_tensors
                        ? -1
                        : gc_compare_tensors(&old_model->tensors[i].label, &new_model->tensors[j].label);
        gc_tensor *old_tensor = order <= 0 ? &old_model->tensors[i++] : NULL;
        gc_tensor *new_tensor = order >= 0 ? &new_model->tensors[j++] : NULL;
        gc_tensor_diff pair = {.old_tensor = old_tensor, .new_tensor = new_tensor};
        bool is_taken =
            takes_pair(filter, &pair) && takes_pair(&old_model->filter, &pair) && takes_pair(&new_model->filter, &pair);
        if (old_tensor)
            old_tensor->selected = is_taken;
        if (new_tensor)
            new_tensor->selected = is_taken;
        if (!is_taken)
            continue;
        if (!gc_grow(&diff->tensors, diff->n_tensors, sizeof pair, error))
            return false;
        diff->tensors[diff->n_tensors++] = pair;
    }
    return diff->n_tensors > 0 || old_model->n_tensors + new_model->n_tensors == 0 ||
           gc_fail(error, GC_NOTHING_SELECTED);
}

static bool take_censuses(gc_diff *diff, const gc_census *old_census, const gc_census *new_census, gc_error *error) {
    static const gc_tensor_census absent;
    size_t i = 0, j = 0;
    for (gc_tensor_diff *t = diff->tensors; t < diff->tensors + diff->n_tensors; t++) {
        const gc_tensor_census *before = t->old_tensor ? &old_census->tensors[i++] : &absent;
        const gc_tensor_census *after = t->new_tensor ? &new_census->tensors[j++] : &absent;
        t->total = (gc_comparison){.old_counts = before->total.counts, .new_counts = after->total.counts};
        t->old_fingerprint = before->fingerprint;
        t->new_fingerprint = after->fingerprint;
        if (before->n_experts == 0 || before->n_experts != after->n_experts)
            continue;
        if (!(t->experts = gc_calloc(before->n_experts, sizeof *t->experts, error)))
            return false;
        for (; t->n_experts < before->n_experts; t->n_experts++)
            t->experts[t->n_experts] = (gc_comparison){.old_counts = before->experts[t->n_experts].counts,
                                                       .new_counts = after->experts[t->n_experts].counts};
    }
    return true;
}

static bool compare_censuses(gc_engine *engine, gc_model *const models[2], bool by_expert, gc_diff *diff,
                             gc_error *error) {
    gc_census_options options = {.by_expert = by_expert, .fingerprints = true};
    gc_census *censuses[2] = {NULL, NULL};
    bool ok = true;
    for (size_t side = 0; ok && side < 2; side++)
        if (!(ok = (censuses[side] = gc_census_take(engine, models[side], &options, error))))
            gc_error_prefix(error, models[side]->path);
    ok = ok && take_censuses(diff, censuses[0], censuses[1], error);
    gc_census_free(censuses[0]);
    gc_census_free(censuses[1]);
    return ok;
}

static int compare_differences(const void *first, const void *second) {
    const gc_tensor_diff *a = *(const gc_tensor_diff *const *)first, *b = *(const gc_tensor_diff *const *)second;
    int order = GC_ORDER(b->status, a->status);
    order = order ? order : GC_ORDER(b->distance, a->distance);
    return order ? order : GC_ORDER(a, b);
}

static bool list_differences(gc_diff *diff, gc_error *error) {
    if (!(diff->differences = gc_owner_array(diff, diff->n_tensors, sizeof(gc_tensor_diff *), error)))
        return false;
    for (const gc_tensor_diff *t = diff->tensors; t < diff->tensors + diff->n_tensors; t++) {
        gc_comparison_add(&diff->total, &t->total);
        if (t->status >= GC_STATUS_FIRST_FAILING)
            diff->differences[diff->n_differences++] = t;
    }
    gc_sort(diff->differences, diff->n_differences, sizeof(gc_tensor_diff *), compare_differences);
    return true;
}

static void add_to_row(gc_diff_row *row, const gc_member *member) {
    const gc_tensor_diff *t = member->item;
    const gc_comparison *part = t->n_experts ? &t->experts[member->expert] : &t->total;
    bool is_untouched_expert =
        t->n_experts && part->n_pairs && !part->n_changed && part->products.squared_difference == 0;
    gc_status status = is_untouched_expert && t->status > GC_STATUS_REPACKED ? GC_STATUS_SAME : t->status;
    row->status = status > row->status ? status : row->status;
    gc_comparison_add(&row->comparison, part);
}

static bool make_rows(gc_diff *diff, const gc_keys *keys, gc_error *error) {
    gc_grouping grouping = {.keys = keys};
    bool ok = true;
    for (const gc_tensor_diff *t = diff->tensors; ok && t < diff->tensors + diff->n_tensors; t++)
        ok = gc_grouping_add(&grouping, gc_diff_label(t), t->n_experts, t, error);
    ok = ok && (diff->rows = gc_owner_array(diff, gc_grouping_sort(&grouping), sizeof *diff->rows, error));
    for (size_t at = 0; ok && at < grouping.n_members; diff->n_rows++) {
        gc_diff_row *row = &diff->rows[diff->n_rows];
        row->label = gc_member_label(&grouping.members[at]);
        for (size_t end = gc_group_end(&grouping, at); at < end; at++)
            add_to_row(row, &grouping.members[at]);
    }
    free(grouping.members);
    return ok;
}

gc_diff *gc_diff_models(gc_engine *engine, gc_model *old_model, gc_model *new_model, const gc_diff_options *options,
                        gc_error *error) {
    gc_diff *diff = gc_owner_new(sizeof *diff, error);
    bool by_expert = gc_keys_have(&options->keys, GC_BY_EXPERT);
    if (diff && gc_grow(&diff->tensors, 0, sizeof *diff->tensors, error) &&
        pair_tensors(diff, old_model, new_model, &options->filter, error) &&
        (options->by_weight ? gc_compare_weights(engine, old_model, new_model, by_expert, diff, error)
                            : compare_censuses(engine, (gc_model *[]){old_model, new_model}, by_expert, diff, error)) &&
        gc_judge_tensors(diff, options, error) && list_differences(diff, error) &&
        make_rows(diff, &options->keys, error))
        return diff;
    gc_diff_free(diff);
    return NULL;
}

void gc_diff_free(gc_diff *diff) {
    if (!diff)
        return;
    for (size_t i = 0; i < diff->n_tensors; i++)
        free(diff->tensors[i].experts);
    free(diff->tensors);
    gc_owner_free(diff);
}
