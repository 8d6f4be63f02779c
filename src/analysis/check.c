/* The rules of `check`. */
#include "gguf_census/check.h"

#include "analysis/inspection.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const gc_rule_info rules[GC_N_RULES] = {
    [GC_RULE_INVALID_WEIGHTS] = {"invalid-weights", true, "NaN, infinity, or code 3 in I2_S"},
    [GC_RULE_ZERO_BYTES] =
        {"zero-bytes", true,
         "4 KiB of zero bytes, or a whole tensor of them, in a type whose encoder writes zero weights "
         "otherwise: ternary, binary, Q4_0, Q5_0, IQ4_NL, IQ4_XS"},
    [GC_RULE_ALL_ZERO] = {"all-zero", true, "A layer's matrix, or one expert of it, is all zero"},
    [GC_RULE_ONE_SIGN] = {"one-sign", true,
                          "A layer's matrix, or one expert of it, has no negative weight or no positive one"},
    [GC_RULE_NEVER_TERNARISED] = {"never-ternarised", true,
                                  "An I2_S matrix of 4096 weights or more has under 1% zeros"},
    [GC_RULE_MISSING_LAYER] = {"missing-layer", true, "block_count promises a layer that no tensor has"},
    [GC_RULE_EXPECT] = {"expect", true, "A share is outside a range given with --expect"},
    [GC_RULE_CODE_3] = {"code-3", false, "Code 3 where it means +2, which no ternary encoder writes"},
    [GC_RULE_ODD_BYTES] = {"odd-bytes", false, "Base-3 bytes that no encoder writes"},
    [GC_RULE_ZERO_HOLE] = {"zero-hole", false,
                           "In other types, 4 KiB of zero bytes that start and end inside rows of a layer's matrix"},
    [GC_RULE_ZERO_ROWS] = {"zero-rows", false, "Rows of a matrix are all zero"},
    [GC_RULE_FEW_ZEROS] = {"few-zeros", false, "Any other ternary matrix has under 1% zeros"},
    [GC_RULE_MANY_ZEROS] = {"many-zeros", false, "A ternary matrix has over 75% zeros"},
    [GC_RULE_IMBALANCE] = {"imbalance", false,
                           "A ternary matrix has neg and pos further apart than 2 points and 5 standard deviations"},
};

const gc_rule_info *gc_rule_info_of(gc_rule rule) {
    return &rules[rule];
}

typedef struct checker {
    gc_check *check;
    const gc_model *model;
    gc_check_options options;
    gc_counts *counts; /* of each tensor of the model */
    bool out_of_memory;

    /* The tensor being merged, and its current expert. */
    gc_inspection whole;
    gc_counts slice;
    uint64_t first_invalid;
} checker;

static bool is_ignored(const checker *c, const gc_finding *finding) {
    for (size_t i = 0; i < c->options.n_ignores; i++) {
        const gc_ignore *ignore = &c->options.ignores[i];
        if (ignore->rule == finding->rule &&
            (!ignore->glob || (finding->tensor && gc_label_matches(&finding->tensor->label, ignore->glob))))
            return true;
    }
    return false;
}

static gc_finding about(gc_rule rule, const gc_tensor *tensor, int64_t slice) {
    return (gc_finding){rule, tensor, tensor && slice == GC_NONE ? tensor->label.expert : slice, GC_NONE, NULL};
}

GC_PRINTF(3, 4) static void report(checker *c, gc_finding finding, const char *format, ...) {
    gc_check *check = c->check;
    gc_error ignored;
    if (is_ignored(c, &finding))
        return;
    va_list arguments;
    va_start(arguments, format);
    finding.message = gc_arena_vformat(gc_owner_arena(check), format, arguments);
    va_end(arguments);
    if (finding.message && gc_grow(&check->findings, check->n_findings, sizeof finding, &ignored))
        check->findings[check->n_findings++] = finding;
    else
        c->out_of_memory = true;
}

/* GC_N_RULES if the weights are alive. The second half of a LoRA starts as zeros. */
static gc_rule how_dead(const gc_tensor *tensor, const gc_counts *counts) {
    if (!gc_is_layer_matrix(tensor) || (counts->neg > 0 && counts->pos > 0) || counts->invalid > 0)
        return GC_N_RULES;
    if (counts->neg + counts->pos > 0)
        return GC_RULE_ONE_SIGN;
    return strstr(tensor->label.role, "lora") ? GC_N_RULES : GC_RULE_ALL_ZERO;
}

static void judge_slice(checker *c, const gc_tensor *tensor, int64_t slice) {
    const gc_counts *counts = &c->slice;
    uint64_t n_weights = gc_counts_weights(counts);
    if (counts->invalid) {
        gc_finding finding = about(GC_RULE_INVALID_WEIGHTS, tensor, slice);
        finding.offset =
            (int64_t)(tensor->offset + gc_bytes_before(tensor->label.type, tensor->shape[0], c->first_invalid));
        report(c, finding, "%s of %s weights are NaN, infinite or an undefined code; the first is weight %s",
               GC_COMMAS(counts->invalid), GC_COMMAS(n_weights), GC_COMMAS(c->first_invalid));
    }
    gc_rule rule = how_dead(tensor, counts);
    if (rule == GC_RULE_ALL_ZERO)
        report(c, about(rule, tensor, slice), "all %s weights are zero", GC_COMMAS(n_weights));
    else if (rule == GC_RULE_ONE_SIGN)
        report(c, about(rule, tensor, slice), "all of one sign: none of %s weights is %s", GC_COMMAS(n_weights),
               counts->neg ? "positive" : "negative");
}

static void judge_zero_bytes(checker *c, const gc_tensor *tensor) {
    const gc_zero_runs *runs = &c->whole.zero_runs;
    const gc_type *type = tensor->label.type;
    uint64_t n_experts = runs->n_bytes < c->whole.end ? gc_tensor_experts(tensor) : 0;
    int64_t slice = n_experts ? (int64_t)(runs->first / gc_divide_up(c->whole.end, n_experts)) : GC_NONE;
    gc_finding finding = about(type->never_zero_bytes ? GC_RULE_ZERO_BYTES : GC_RULE_ZERO_HOLE, tensor, slice);
    finding.offset = (int64_t)(tensor->offset + runs->first);
    if (runs->n_bytes == c->whole.end)
        report(c, finding,
               "the whole tensor is zero bytes, which is not how %s stores zeros; download or convert it again",
               type->name);
    else if (runs->count > 0)
        report(c, finding, "%s zero bytes in %s run%s, %s; the file may have a hole", GC_COMMAS(runs->n_bytes),
               GC_COMMAS(runs->count), gc_plural(runs->count),
               type->never_zero_bytes ? "which is not how this type stores zeros" : "starting and ending inside rows");
}

static void judge_ternary_shares(checker *c, const gc_tensor *tensor) {
    const gc_counts *counts = &c->whole.counts;
    double n_valid = (double)(counts->neg + counts->zero + counts->pos), zeros = 100 * (double)counts->zero / n_valid;
    double gap = fabs((double)counts->pos - (double)counts->neg);
    if (zeros < 1 && tensor->label.type == gc_type_find("I2_S") && tensor->n_weights >= 4096)
        report(c, about(GC_RULE_NEVER_TERNARISED, tensor, GC_NONE),
               "only %.2f%% zeros: the weights were packed without being made ternary first", zeros);
    else if (zeros < 1)
        report(c, about(GC_RULE_FEW_ZEROS, tensor, GC_NONE), "only %.2f%% zeros", zeros);
    if (zeros > 75)
        report(c, about(GC_RULE_MANY_ZEROS, tensor, GC_NONE),
               "%.2f%% zeros, as when a float model is forced into a ternary type", zeros);
    if (100 * gap / n_valid > 2 && gap > 5 * sqrt((double)(counts->neg + counts->pos)))
        report(c, about(GC_RULE_IMBALANCE, tensor, GC_NONE), "%.2f%% negative against %.2f%% positive",
               100 * (double)counts->neg / n_valid, 100 * (double)counts->pos / n_valid);
}

static void judge_tensor(checker *c, const gc_tensor *tensor) {
    const gc_inspection *found = &c->whole;
    judge_zero_bytes(c, tensor);
    if (found->n_code_3)
        report(c, about(GC_RULE_CODE_3, tensor, GC_NONE),
               "%s weights have code 3, which means +2: the tensor is not ternary", GC_COMMAS(found->n_code_3));
    if (found->n_odd_bytes)
        report(c, about(GC_RULE_ODD_BYTES, tensor, GC_NONE), "%s base-3 bytes that no encoder writes",
               GC_COMMAS(found->n_odd_bytes));
    bool is_fresh_lora = strstr(tensor->label.role, "lora") && found->counts.zero == tensor->n_weights;
    if (!gc_tensor_is_matrix(tensor) || is_fresh_lora || how_dead(tensor, &found->counts) != GC_N_RULES)
        return; /* the rest would only repeat that */
    if (found->n_zero_rows)
        report(c, about(GC_RULE_ZERO_ROWS, tensor, GC_NONE), "%s of %s rows %s all zero", GC_COMMAS(found->n_zero_rows),
               GC_COMMAS(tensor->n_weights / tensor->shape[0]), found->n_zero_rows == 1 ? "is" : "are");
    if (tensor->label.type->type_class == GC_TERNARY)
        judge_ternary_shares(c, tensor);
}

static void visit(const void *context, const gc_piece *piece, void *partial, void *scratch) {
    (void)context, (void)scratch;
    gc_inspect_piece(piece, partial);
}

static bool merge(void *context, const gc_piece *piece, const void *partial, gc_error *error) {
    checker *c = context;
    const gc_inspection *found = partial;
    const gc_tensor *tensor = piece->item->tensors[0];
    c->first_invalid = c->slice.invalid ? c->first_invalid : found->first_invalid;
    gc_counts_add(&c->slice, &found->counts);
    gc_inspection_add(&c->whole, piece, found);
    if (piece->ends_slice) {
        judge_slice(c, tensor, piece->expert);
        c->slice = (gc_counts){0};
    }
    if (piece->ends_tensor) {
        judge_tensor(c, tensor);
        c->counts[tensor - c->model->tensors] = c->whole.counts;
        c->whole = (gc_inspection){0};
    }
    return !c->out_of_memory || gc_fail_memory(error);
}

static int compare_numbers(const void *a, const void *b) {
    return GC_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool judge_layers(checker *c, gc_error *error) {
    const gc_model *model = c->model;
    uint64_t promised = model->block_count, *layers = gc_calloc(model->n_tensors + 1, sizeof *layers, error);
    size_t n_layers = 0;
    if (!layers)
        return false;
    for (size_t i = 0; i < model->n_tensors; i++)
        if (model->tensors[i].label.layer != GC_NONE && (uint64_t)model->tensors[i].label.layer < promised)
            layers[n_layers++] = (uint64_t)model->tensors[i].label.layer;
    gc_sort(layers, n_layers, sizeof *layers, compare_numbers);
    bool is_only_nextn = n_layers > 0 && promised - layers[0] <= model->nextn_layers;
    bool is_exempt = model->n_tensors == 0 || (model->kind[0] && strcmp(model->kind, "model") != 0) || is_only_nextn;
    layers[n_layers++] = promised;
    for (uint64_t i = 0, next = 0; !is_exempt && i < n_layers; next = layers[i++] + 1)
        if (layers[i] == next + 1)
            report(c, about(GC_RULE_MISSING_LAYER, NULL, GC_NONE),
                   "block_count is %" PRIu64 ", but no tensor is in layer %" PRIu64, promised, next);
        else if (layers[i] > next)
            report(c, about(GC_RULE_MISSING_LAYER, NULL, GC_NONE),
                   "block_count is %" PRIu64 ", but no tensor is in layers %" PRIu64 " to %" PRIu64, promised, next,
                   layers[i] - 1);
    free(layers);
    return true;
}

static void judge_expectation(checker *c, const gc_expectation *expected) {
    const gc_model *model = c->model;
    gc_class headline = gc_model_headline(model);
    gc_counts sum = {0};
    for (size_t i = 0; i < model->n_tensors; i++) {
        const gc_label *label = &model->tensors[i].label;
        if (expected->role ? strcmp(label->role, expected->role) == 0 : label->type->type_class == headline)
            gc_counts_add(&sum, &c->counts[i]);
    }
    const char *subject = expected->role ? expected->role : gc_class_name(headline),
               *sign = gc_sign_name(expected->sign);
    double n_weights = (double)gc_counts_weights(&sum),
           share = gc_ratio(100 * (double)gc_counts_of(&sum, expected->sign), n_weights);
    if (n_weights == 0)
        report(c, about(GC_RULE_EXPECT, NULL, GC_NONE), "%s: no weights were counted, so none is %s", subject, sign);
    else if (share < expected->low || share > expected->high)
        report(c, about(GC_RULE_EXPECT, NULL, GC_NONE), "%s: %s is %.2f%%, outside the expected %g..%g", subject, sign,
               share, expected->low, expected->high);
}

static int compare_findings(const void *first, const void *second) {
    const gc_finding *a = first, *b = second;
    int order = GC_ORDER(rules[b->rule].is_error, rules[a->rule].is_error);
    order = order ? order : GC_ORDER((uintptr_t)a->tensor, (uintptr_t)b->tensor);
    order = order ? order : GC_ORDER(a->rule, b->rule);
    order = order ? order : GC_ORDER(a->expert, b->expert);
    return order ? order : gc_compare_naturally(a->message, b->message);
}

/* Drops what was found under a wrong guess at a pipe's last type. */
static void tidy_findings(gc_check *check) {
    size_t n_kept = 0;
    for (size_t i = 0; i < check->n_findings; i++) {
        const gc_finding *finding = &check->findings[i];
        if (finding->tensor && !gc_type_is_decoded(finding->tensor->label.type))
            continue;
        check->n_errors += rules[finding->rule].is_error;
        check->findings[n_kept++] = *finding;
    }
    check->n_findings = n_kept;
    gc_sort(check->findings, n_kept, sizeof *check->findings, compare_findings);
}

static bool run_rules(gc_engine *engine, gc_model *model, checker *c, gc_error *error) {
    gc_scan scan = {
        .models = {model},
        .items = gc_calloc(model->n_tensors, sizeof *scan.items, error),
        .by_expert = true,
        .partial_bytes = sizeof(gc_inspection),
        .visit = visit,
        .merge = merge,
        .context = c,
    };
    for (size_t i = 0; scan.items && i < model->n_tensors; i++)
        if (model->tensors[i].selected)
            scan.items[scan.n_items++].tensors[0] = &model->tensors[i];
    c->check->n_tensors = scan.n_items;
    bool ok = scan.items && gc_scan_run(engine, &scan, error) && judge_layers(c, error);
    free(scan.items);
    for (size_t i = 0; ok && i < c->options.n_expectations; i++)
        judge_expectation(c, &c->options.expectations[i]);
    tidy_findings(c->check);
    return ok && (!c->out_of_memory || gc_fail_memory(error));
}

gc_check *gc_check_model(gc_engine *engine, gc_model *model, const gc_check_options *options, gc_error *error) {
    if (model->is_snapshot) {
        gc_error_set(error, "a snapshot holds no weights, and check reads them; give the model");
        return NULL;
    }
    checker c = {gc_owner_new(sizeof *c.check, error), model, .options = options ? *options : (gc_check_options){0}};
    if (c.check && gc_grow(&c.check->findings, 0, sizeof *c.check->findings, error) &&
        (c.counts = gc_owner_array(c.check, model->n_tensors, sizeof *c.counts, error)) &&
        run_rules(engine, model, &c, error))
        return c.check;
    gc_check_free(c.check);
    return NULL;
}

void gc_check_free(gc_check *check) {
    if (check)
        free(check->findings);
    gc_owner_free(check);
}
