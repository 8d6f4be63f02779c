/* Chooses what to convert, makes the passes over the file, and adds up sizes and errors. */
#include "gguf_census/simulate.h"

#include "analysis/rounding.h"
#include "census/grouping.h"

#include <stdlib.h>
#include <string.h>

static const gc_scheme schemes[] = {
    {"bitnet", "ternary; the mean |w| of the tensor; 2 bits a weight and an f32", GC_GROUP_TENSOR, .has_zero = true,
     .weights_per_byte = 4, .scale_bytes = 4},
    {"bonsai", "binary; the mean |w| of each 128; 1 bit a weight and an f16", 128, .weights_per_byte = 8,
     .scale_bytes = 2},
    {"bitlinear", "ternary; the largest |w| of each row; five weights a byte and an f32", GC_GROUP_ROW,
     .scale_is_max = true, .has_zero = true, .weights_per_byte = 5, .scale_bytes = 4},
    {"absmax", "ternary; the largest |w| of each 128; 2 bits a weight and an f16", 128, .scale_is_max = true,
     .has_zero = true, .weights_per_byte = 4, .scale_bytes = 2},
};

size_t gc_scheme_count(void) {
    return GC_LENGTH(schemes);
}

const gc_scheme *gc_scheme_at(size_t index) {
    return &schemes[index];
}

/* One selected tensor. */
typedef struct subject {
    const gc_tensor *tensor;
    bool is_converted, is_not_ternary;
    gc_term_scales *scales; /* where a scale covers the tensor */
    gc_outcome *outcomes;   /* for each slice, one for each threshold */
    size_t n_slices;
    bool is_split;
} subject;

typedef struct simulator {
    gc_simulate_options options;
    gc_simulation *result;
    subject *subjects;
    size_t n_subjects;
    unsigned term;                     /* whose scale this pass measures */
    gc_sizes sizes[GC_MAX_THRESHOLDS]; /* of the tensor being merged */
} simulator;

typedef struct rounded_piece {
    bool is_ternary;
    gc_outcome outcomes[];
} rounded_piece;

static void add_outcome(gc_outcome *sum, const gc_outcome *more) {
    gc_counts_add(&sum->counts, &more->counts);
    gc_products_add(&sum->products, &more->products);
    sum->converted_bytes += more->converted_bytes;
    sum->packed_bytes += more->packed_bytes;
    sum->f32_bytes += more->f32_bytes;
}

static void visit_to_measure(const void *context, const gc_piece *piece, void *partial, void *scratch) {
    const simulator *s = context;
    const subject *t = piece->item->result;
    memset(partial, 0, s->options.n_thresholds * sizeof(gc_sizes));
    gc_measure_residual(&(gc_rounder){&s->options, &piece->spans[0], scratch}, t->scales, s->term, partial);
}

static bool merge_sizes(void *context, const gc_piece *piece, const void *partial, gc_error *error) {
    simulator *s = context;
    subject *t = piece->item->result;
    (void)error;
    for (size_t i = 0; i < s->options.n_thresholds; i++) {
        gc_add_sizes(&s->sizes[i], (const gc_sizes *)partial + i);
        if (piece->ends_tensor) {
            t->scales[i].of_term[s->term] = gc_scale_of(&s->sizes[i], s->options.scheme->scale_is_max);
            s->sizes[i] = (gc_sizes){0};
        }
    }
    return true;
}

static void visit_to_round(const void *context, const gc_piece *piece, void *partial, void *scratch) {
    const simulator *s = context;
    const subject *t = piece->item->result;
    const gc_span *span = &piece->spans[0];
    rounded_piece *rounded = partial;
    memset(rounded->outcomes, 0, s->options.n_thresholds * sizeof *rounded->outcomes);
    gc_round_span(&(gc_rounder){&s->options, span, scratch}, t->scales, rounded->outcomes);
    rounded->is_ternary = !gc_class_is_low_bit(span->type->type_class) && gc_span_is_ternary(span, scratch);
}

static bool merge_outcomes(void *context, const gc_piece *piece, const void *partial, gc_error *error) {
    size_t n_thresholds = ((const simulator *)context)->options.n_thresholds;
    const rounded_piece *rounded = partial;
    subject *t = piece->item->result;
    t->is_split = piece->expert != GC_NONE;
    t->is_not_ternary |= !rounded->is_ternary;
    size_t slice = t->is_split ? (size_t)piece->expert : 0;
    if (!gc_reach(&t->outcomes, &t->n_slices, slice, n_thresholds * sizeof *t->outcomes, error))
        return false;
    for (size_t i = 0; i < n_thresholds; i++)
        add_outcome(&t->outcomes[slice * n_thresholds + i], &rounded->outcomes[i]);
    return true;
}

static bool is_named_in_full(const gc_filter *filter, const gc_label *label) {
    for (size_t i = 0; i < filter->n_includes; i++)
        if (strcmp(filter->includes[i], label->name) == 0 || strcmp(filter->includes[i], label->role) == 0)
            return true;
    return false;
}

static bool choose_subjects(simulator *s, const gc_model *model, gc_scan *scan, gc_error *error) {
    const gc_filter *filter = &s->options.filter;
    if (!(s->subjects = gc_calloc(model->n_tensors, sizeof *s->subjects, error)) ||
        !(scan->items = gc_calloc(model->n_tensors, sizeof *scan->items, error)))
        return false;
    for (const gc_tensor *tensor = model->tensors; tensor < model->tensors + model->n_tensors; tensor++) {
        if (!tensor->selected)
            continue;
        subject *t = &s->subjects[s->n_subjects++];
        t->tensor = tensor;
        t->is_converted = is_named_in_full(filter, &tensor->label) ||
                          (gc_tensor_is_matrix(tensor) && (filter->n_includes > 0 || tensor->label.layer != GC_NONE));
        if (t->is_converted)
            scan->items[scan->n_items++] = (gc_scan_item){{tensor}, t};
        if (t->is_converted && s->options.group == GC_GROUP_TENSOR &&
            !(t->scales = gc_owner_array(s->result, s->options.n_thresholds, sizeof *t->scales, error)))
            return false;
    }
    return scan->n_items > 0 || model->n_tensors == 0 ||
           gc_fail(error, "nothing to convert: no matrix %s; give a tensor's whole name to --include",
                   filter->n_includes ? "passes the filters" : "is inside a layer");
}

static bool make_passes(gc_engine *engine, simulator *s, gc_scan *scan, gc_error *error) {
    size_t n_thresholds = s->options.n_thresholds;
    scan->partial_bytes = n_thresholds * sizeof(gc_sizes);
    scan->visit = visit_to_measure;
    scan->merge = merge_sizes;
    for (s->term = 0; s->options.group == GC_GROUP_TENSOR && s->term < s->options.n_terms; s->term++)
        if (!gc_scan_run(engine, scan, error))
            return false;
    scan->by_expert = gc_keys_have(&s->options.keys, GC_BY_EXPERT);
    scan->partial_bytes = sizeof(rounded_piece) + n_thresholds * sizeof(gc_outcome);
    scan->visit = visit_to_round;
    scan->merge = merge_outcomes;
    return gc_scan_run(engine, scan, error);
}

static uint64_t converted_bytes(const gc_simulate_options *options, const gc_tensor *tensor) {
    uint64_t row_weights = tensor->shape[0], n_rows = tensor->n_weights / row_weights;
    uint64_t n_scales = options->group == GC_GROUP_TENSOR ? 1 : n_rows * gc_divide_up(row_weights, options->group);
    return options->n_terms * (gc_divide_up(tensor->n_weights, options->scheme->weights_per_byte) +
                               n_scales * options->scheme->scale_bytes);
}

/* A tensor's bytes are shared out evenly among its experts. */
static gc_outcome sizes_of(const simulator *s, const subject *t, size_t slice) {
    uint64_t n_slices = t->is_converted ? t->n_slices : 1;
    uint64_t n_bytes = t->is_converted ? converted_bytes(&s->options, t->tensor) : t->tensor->n_bytes;
    n_bytes = n_bytes / n_slices + (slice < n_bytes % n_slices);
    return (gc_outcome){.converted_bytes = t->is_converted ? n_bytes : 0,
                        .packed_bytes = n_bytes,
                        .f32_bytes = 4 * (double)t->tensor->n_weights / (double)n_slices};
}

static void add_to_row(simulator *s, gc_simulation_row *row, const gc_member *member) {
    const subject *t = member->item;
    size_t slice = t->is_split ? (size_t)member->expert : 0, n_thresholds = s->options.n_thresholds;
    for (size_t i = 0; i < n_thresholds; i++) {
        gc_outcome outcome = sizes_of(s, t, slice);
        if (t->is_converted)
            add_outcome(&outcome, &t->outcomes[slice * n_thresholds + i]);
        add_outcome(&row->outcomes[i], &outcome);
        add_outcome(&s->result->totals[i], &outcome);
    }
}

static void classify(gc_simulation *result, subject *t) {
    t->is_converted = t->n_slices > 0 && gc_type_is_decoded(t->tensor->label.type);
    t->is_split &= t->is_converted;
    ++*(t->is_converted ? &result->n_converted : &result->n_kept);
    result->n_stored_low_bit += t->is_converted && gc_class_is_low_bit(t->tensor->label.type->type_class);
    if (t->is_converted && !t->is_not_ternary && t->outcomes[0].products.aa > 0)
        result->already_ternary[result->n_already_ternary++] = t->tensor;
}

static bool make_rows(simulator *s, gc_error *error) {
    gc_simulation *result = s->result;
    gc_grouping grouping = {.keys = &s->options.keys};
    bool ok = (result->already_ternary = gc_owner_array(result, s->n_subjects, sizeof(gc_tensor *), error)) &&
              (result->totals = gc_owner_array(result, s->options.n_thresholds, sizeof *result->totals, error));
    for (subject *t = s->subjects; ok && t < s->subjects + s->n_subjects; t++) {
        classify(result, t);
        ok = gc_grouping_add(&grouping, &t->tensor->label, t->is_split ? t->n_slices : 0, t, error);
    }
    ok = ok && (result->rows = gc_owner_array(result, gc_grouping_sort(&grouping), sizeof *result->rows, error));
    for (size_t at = 0; ok && at < grouping.n_members; result->n_rows++) {
        gc_simulation_row *row = &result->rows[result->n_rows];
        row->label = gc_member_label(&grouping.members[at]);
        ok = (row->outcomes = gc_owner_array(result, s->options.n_thresholds, sizeof *row->outcomes, error));
        for (size_t end = gc_group_end(&grouping, at); ok && at < end; at++)
            add_to_row(s, row, &grouping.members[at]);
    }
    free(grouping.members);
    return ok;
}

static bool check_request(const gc_model *model, const gc_simulate_options *options, gc_error *error) {
    if (options->n_terms - 1 >= GC_MAX_TERMS || options->n_thresholds - 1 >= GC_MAX_THRESHOLDS)
        return gc_fail(error, "a simulation takes 1 to %d terms and 1 to %d thresholds", GC_MAX_TERMS,
                       GC_MAX_THRESHOLDS);
    if (model->is_snapshot)
        return gc_fail(error, "a snapshot holds no weights, and simulate reads them; give the model");
    if (model->is_pipe && options->group == GC_GROUP_TENSOR)
        return gc_fail(error,
                       "a scale for a whole tensor takes a second pass, which a pipe cannot give; give the model as a "
                       "file, or use --group row or --group N");
    return true;
}

gc_simulation *gc_simulate(gc_engine *engine, gc_model *model, const gc_simulate_options *options, gc_error *error) {
    simulator s = {.options = *options, .result = gc_owner_new(sizeof *s.result, error)};
    s.options.group = options->group ? options->group : options->scheme->group;
    gc_scan scan = {.models = {model}, .whole_rows = true, .scratch_bytes = sizeof(gc_rounding_scratch), .context = &s};
    bool ok = s.result && check_request(model, &s.options, error) && gc_model_select(model, &options->filter, error) &&
              choose_subjects(&s, model, &scan, error) && make_passes(engine, &s, &scan, error) && make_rows(&s, error);
    for (size_t i = 0; i < s.n_subjects; i++)
        free(s.subjects[i].outcomes);
    free(s.subjects);
    free(scan.items);
    if (ok)
        return s.result;
    gc_simulation_free(s.result);
    return NULL;
}

void gc_simulation_free(gc_simulation *simulation) {
    gc_owner_free(simulation);
}
