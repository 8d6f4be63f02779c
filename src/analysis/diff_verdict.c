/* Decides whether each tensor differs, and says what happened to it. */
#include "analysis/diff_steps.h"
#include "base/text.h"
#include "census/grouping.h"

#include <math.h>
#include <stdlib.h>

#define EXACT_MAX_DRIFT 1.0
#define TOLERANT_MAX_DRIFT 10.0
#define EXACT_MAX_ERROR 0.01
/* Keeps a shift that equals its limit, in decimal, from passing it by rounding. */
#define ROUNDING_SLACK 1e-9

enum { SMALLEST_TENSOR_JUDGED_ALONE = 4096 };

const char *gc_status_name(gc_status status) {
    static const char *const names[] = {"same",       "repacked", "similar",   "requantized", "changed",
                                        "magnitudes", "rescaled", "reordered", "negated",     "zeroed",
                                        "invalid",    "reshaped", "added",     "removed",     "skipped"};
    return names[status];
}

/* What was measured of one comparable tensor, in either kind of diff. */
typedef struct evidence {
    const gc_tensor_diff *tensor;
    const gc_diff_options *options;
    gc_limit tolerance;
    double mean_ratio, sketch_drift, shift; /* the drift in percent, the largest shift of a share in points */
    gc_sign shifted;
    bool role_shifted;
} evidence;

static bool exceeds(double value, double limit) {
    return value > limit * (1 + ROUNDING_SLACK);
}

static double largest_shift(const gc_comparison *c, gc_sign *shifted) {
    *shifted = GC_ZERO;
    for (gc_sign sign = 0; sign < GC_N_SIGNS; sign++)
        if (exceeds(fabs(gc_share_shift(c, sign)), fabs(gc_share_shift(c, *shifted))))
            *shifted = sign;
    return fmax(fabs(gc_share_shift(c, *shifted)), 0); /* 0 in place of NaN */
}

static gc_limit tolerance_of(const gc_diff_options *options, const char *role) {
    gc_limit tolerance = options->tolerance;
    for (size_t i = 0; i < options->n_role_tolerances; i++)
        if (strcmp(options->role_tolerances[i].role, role) == 0)
            tolerance = (gc_limit){true, options->role_tolerances[i].points};
    return tolerance;
}

static double limit_or(gc_limit limit, double otherwise) {
    return limit.is_given ? limit.value : otherwise;
}

static evidence gather(const gc_tensor_diff *t, const gc_diff_options *options) {
    evidence e = {t, options, .tolerance = tolerance_of(options, gc_diff_label(t)->role)};
    double before = options->by_weight ? t->total.products.abs_a : t->old_fingerprint.mean_abs;
    double after = options->by_weight ? t->total.products.abs_b : t->new_fingerprint.mean_abs, squares = 0;
    e.mean_ratio = before == after ? 1 : after / before;
    for (size_t k = 0; k < GC_SKETCH_SUMS; k++)
        squares += pow(t->new_fingerprint.sketch[k] - t->old_fingerprint.sketch[k], 2);
    e.sketch_drift = 100 * sqrt(squares / GC_SKETCH_SUMS);
    e.shift = largest_shift(&t->total, &e.shifted);
    return e;
}

static bool has_same_counts(const gc_comparison *c) {
    return memcmp(&c->old_counts, &c->new_counts, sizeof c->old_counts) == 0;
}

static double changed_percent(const gc_comparison *c) {
    return c->n_changed ? 100 * (double)c->n_changed / (double)c->n_pairs : 0;
}

static bool signs_differ(const evidence *e, gc_limit tolerance) {
    const gc_tensor_diff *t = e->tensor;
    if (e->options->by_weight)
        return exceeds(changed_percent(&t->total), limit_or(tolerance, 0));
    if (!tolerance.is_given)
        return !has_same_counts(&t->total) || t->old_fingerprint.digest != t->new_fingerprint.digest;
    return exceeds(e->shift, tolerance.value) &&
           (e->role_shifted || t->old_tensor->n_weights >= SMALLEST_TENSOR_JUDGED_ALONE);
}

static bool mean_drifted(const evidence *e, double max_drift) {
    return exceeds(100 * fabs(e->mean_ratio - 1), max_drift);
}

static bool scales_differ(const evidence *e, bool is_tolerant) {
    const gc_diff_options *options = e->options;
    if (options->by_weight)
        return mean_drifted(e, limit_or(options->max_drift, is_tolerant ? TOLERANT_MAX_DRIFT : INFINITY)) ||
               exceeds(gc_relative_error(&e->tensor->total.products),
                       limit_or(options->max_error, is_tolerant ? INFINITY : EXACT_MAX_ERROR));
    double max_drift = limit_or(options->max_drift, is_tolerant ? TOLERANT_MAX_DRIFT : EXACT_MAX_DRIFT);
    return mean_drifted(e, max_drift) || (!is_tolerant && exceeds(e->sketch_drift, max_drift));
}

/* Repacking among ternary and binary types, or into floats from them, loses nothing, so it explains nothing. */
static bool is_requantized(const gc_tensor_diff *t) {
    const gc_type *before = t->old_tensor->label.type, *after = t->new_tensor->label.type;
    return before != after && (before->type_class == GC_QUANTIZED || after->type_class == GC_QUANTIZED ||
                               !gc_class_is_low_bit(before->type_class));
}

static bool is_negated(const evidence *e) {
    const gc_comparison *c = &e->tensor->total;
    if (e->options->by_weight)
        return gc_cosine(&c->products) < -0.9;
    return c->old_counts.neg != c->old_counts.pos && c->old_counts.neg == c->new_counts.pos &&
           c->old_counts.pos == c->new_counts.neg && !mean_drifted(e, EXACT_MAX_DRIFT) &&
           e->sketch_drift < EXACT_MAX_DRIFT;
}

/* One factor explains most of the change. */
static bool is_rescaled(const evidence *e) {
    const gc_tensor_diff *t = e->tensor;
    if (!e->options->by_weight)
        return !t->signs_changed && 100 * fabs(log(e->mean_ratio)) > e->sketch_drift;
    double cosine = gc_cosine(&t->total.products), angle = sqrt(fmax(1 - cosine * cosine, 0));
    return cosine > 0.9 && fabs(log(gc_norm_ratio(&t->total.products))) > 3 * angle;
}

static gc_status diagnose(const evidence *e) {
    const gc_tensor_diff *t = e->tensor;
    const gc_counts *before = &t->total.old_counts, *after = &t->total.new_counts;
    if (after->invalid > before->invalid)
        return GC_STATUS_INVALID;
    if (!signs_differ(e, e->tolerance) && !scales_differ(e, e->tolerance.is_given)) {
        if (t->signs_changed || scales_differ(e, false))
            return GC_STATUS_SIMILAR;
        return t->old_tensor->label.type == t->new_tensor->label.type ? GC_STATUS_SAME : GC_STATUS_REPACKED;
    }
    if (after->neg + after->pos == 0 && before->neg + before->pos > 0)
        return GC_STATUS_ZEROED;
    if (t->signs_changed && is_negated(e))
        return GC_STATUS_NEGATED;
    if (t->signs_changed && has_same_counts(&t->total) && signs_differ(e, e->tolerance))
        return GC_STATUS_REORDERED;
    bool is_lossy = is_requantized(t);
    if (is_rescaled(e) && (!is_lossy || mean_drifted(e, TOLERANT_MAX_DRIFT)))
        return GC_STATUS_RESCALED;
    if (is_lossy)
        return GC_STATUS_REQUANTIZED;
    return signs_differ(e, e->tolerance) ? GC_STATUS_CHANGED : GC_STATUS_MAGNITUDES;
}

static void describe_signs(const evidence *e, gc_error *text) {
    const gc_comparison *c = &e->tensor->total;
    if (e->options->by_weight)
        gc_error_append(text, "%s of %s signs changed (%.3g%%)", GC_COMMAS(c->n_changed), GC_COMMAS(c->n_pairs),
                        changed_percent(c));
    else if (has_same_counts(c))
        gc_error_append(text, e->tensor->signs_changed ? "the digest of the signs changed" : "the same signs");
    else
        gc_error_append(text, "%s %.2f%% to %.2f%% (%+.3g points)", gc_sign_name(e->shifted),
                        100 * gc_counts_fraction(&c->old_counts, e->shifted),
                        100 * gc_counts_fraction(&c->new_counts, e->shifted), gc_share_shift(c, e->shifted));
}

static void describe_scales(const evidence *e, gc_error *text) {
    if (e->mean_ratio == INFINITY)
        gc_error_append(text, ", from all zeros");
    else if (e->options->by_weight)
        gc_error_append(text, ", relative error %.3g", gc_relative_error(&e->tensor->total.products));
    else if (!e->tensor->signs_changed && !e->tolerance.is_given)
        gc_error_append(text, ", but the magnitudes moved by about %.3g%%", e->sketch_drift);
    if (isfinite(e->mean_ratio) && mean_drifted(e, fmin(EXACT_MAX_DRIFT, limit_or(e->options->max_drift, INFINITY))))
        gc_error_append(text, ", mean |w| %+.3g%%", 100 * (e->mean_ratio - 1));
}

static void explain(const evidence *e, gc_error *text) {
    const gc_tensor_diff *t = e->tensor;
    const gc_type *before = t->old_tensor->label.type, *after = t->new_tensor->label.type, *i2_s = gc_type_find("I2_S");
    if (before != after)
        gc_error_append(text, "%s to %s: ", before->name, after->name);
    switch (t->status) {
    case GC_STATUS_INVALID:
        gc_error_append(text, "%s invalid weights, where there were %s", GC_COMMAS(t->total.new_counts.invalid),
                        GC_COMMAS(t->total.old_counts.invalid));
        break;
    case GC_STATUS_ZEROED:
        gc_error_append(text, "no weight is left that is not zero");
        break;
    case GC_STATUS_NEGATED:
        gc_error_append(text, "negative and positive weights have changed places");
        break;
    case GC_STATUS_RESCALED:
        gc_error_append(text, "the weights are %.4g times as large",
                        e->options->by_weight ? gc_norm_ratio(&t->total.products) : e->mean_ratio);
        break;
    case GC_STATUS_REORDERED:
        gc_error_append(text, "the same counts in a different order: ");
        describe_signs(e, text);
        if (before == i2_s || after == i2_s)
            gc_error_append(text, "; an I2_S file does not record which of three orders it uses");
        break;
    default:
        describe_signs(e, text);
        describe_scales(e, text);
    }
}

static void describe_tensor(const gc_tensor *tensor, gc_error *text) {
    gc_error_append(text, "%s [", tensor->label.type->name);
    for (size_t i = 0; i < tensor->n_dims; i++)
        gc_error_append(text, "%s%llu", i ? ", " : "", (unsigned long long)tensor->shape[i]);
    gc_error_append(text, "]");
}

static bool lacks_decoder(const gc_tensor *tensor) {
    return tensor && tensor->n_weights > 0 && !gc_type_is_decoded(tensor->label.type);
}

static void judge_structure(gc_tensor_diff *t, gc_error *text) {
    const gc_tensor *either = t->old_tensor ? t->old_tensor : t->new_tensor;
    t->distance = (double)either->n_weights;
    describe_tensor(either, text);
    if (!t->old_tensor || !t->new_tensor) {
        t->status = t->old_tensor ? GC_STATUS_REMOVED : GC_STATUS_ADDED;
        gc_error_append(text, ", only in the %s model", t->old_tensor ? "old" : "new");
        return;
    }
    gc_error_append(text, " to ");
    describe_tensor(t->new_tensor, text);
    t->status = lacks_decoder(t->old_tensor) || lacks_decoder(t->new_tensor) ? GC_STATUS_SKIPPED : GC_STATUS_RESHAPED;
    if (t->status == GC_STATUS_SKIPPED)
        gc_error_append(text, ": a type with no decoder cannot be compared");
}

static bool judge(gc_diff *diff, gc_tensor_diff *t, const gc_diff_options *options, double role_shift,
                  gc_error *error) {
    gc_error text;
    text.message[0] = '\0';
    if (gc_is_comparable(t)) {
        evidence e = gather(t, options);
        e.role_shifted = exceeds(role_shift, e.tolerance.value);
        t->signs_changed = signs_differ(&e, (gc_limit){0});
        t->status = diagnose(&e);
        t->distance = options->by_weight
                          ? fmax(changed_percent(&t->total), 100 * gc_relative_error(&t->total.products))
                          : fmax(e.shift, fmax(100 * fabs(e.mean_ratio - 1), t->signs_changed ? 0 : e.sketch_drift));
        if (t->status >= GC_STATUS_FIRST_FAILING)
            explain(&e, &text);
    } else {
        judge_structure(t, &text);
    }
    t->explanation = gc_arena_string(gc_owner_arena(diff), text.message);
    return t->explanation || gc_fail_memory(error);
}

/* A role's share is a mean of its tensors', so when it moves too far, so has at least one of them. Those are named. */
bool gc_judge_tensors(gc_diff *diff, const gc_diff_options *options, gc_error *error) {
    gc_grouping roles = {.keys = &(gc_keys){{GC_BY_ROLE}, 1}};
    bool ok = true;
    for (size_t i = 0; ok && i < diff->n_tensors; i++)
        ok = gc_grouping_add(&roles, gc_diff_label(&diff->tensors[i]), 0, &diff->tensors[i], error);
    gc_grouping_sort(&roles);
    for (size_t start = 0, end; ok && start < roles.n_members; start = end) {
        end = gc_group_end(&roles, start);
        gc_comparison role = {0};
        gc_sign shifted;
        for (size_t i = start; i < end; i++)
            if (gc_is_comparable(&diff->tensors[roles.members[i].index]))
                gc_comparison_add(&role, &diff->tensors[roles.members[i].index].total);
        for (size_t i = start; ok && i < end; i++)
            ok = judge(diff, &diff->tensors[roles.members[i].index], options, largest_shift(&role, &shifted), error);
    }
    free(roles.members);
    return ok;
}
