/* gguf-census simulate MODEL */
#include "base/text.h"
#include "cli/run.h"
#include "report/writers.h"

#include <math.h>

enum { MOST_NAMED = 3 };

static double n_valid(const gc_outcome *o) {
    return (double)(o->counts.neg + o->counts.zero + o->counts.pos);
}

static double mean_squared_error(const gc_outcome *o) {
    return gc_ratio(o->products.squared_difference, n_valid(o));
}

static double relative_error(const gc_outcome *o) {
    return n_valid(o) > 0 ? gc_relative_error(&o->products) : NAN;
}

static double bits_per_weight(const gc_outcome *o) {
    return gc_ratio(8 * (double)o->converted_bytes, (double)gc_counts_weights(&o->counts));
}

static double compression(const gc_outcome *o) {
    return gc_ratio(o->f32_bytes, (double)o->packed_bytes);
}

static double threshold_at(const request *r, size_t index) {
    return r->simulate.scheme->has_zero ? r->simulate.thresholds[index] : NAN;
}

static void put_data_row(const request *r, table *t, const gc_label *label, size_t threshold, const gc_outcome *o) {
    add_row(t);
    put_text(t, "model", r->operands[0]);
    put_keys(t, &r->keys, GC_N_KEYS, label);
    put_text(t, "scheme", r->simulate.scheme->name);
    put_real(t, "threshold", CELL_REAL, threshold_at(r, threshold));
    put_count(t, "terms", r->simulate.n_terms);
    put_count(t, "weights", gc_counts_weights(&o->counts));
    for (gc_sign sign = 0; sign < GC_N_SIGNS; sign++)
        put_count(t, gc_sign_name(sign), gc_counts_of(&o->counts, sign));
    put_real(t, "zero_frac", CELL_REAL, gc_counts_fraction(&o->counts, GC_ZERO));
    put_real(t, "mse", CELL_REAL, mean_squared_error(o));
    put_real(t, "rel_error", CELL_REAL, relative_error(o));
    put_real(t, "cosine", CELL_REAL, gc_cosine(&o->products));
    put_real(t, "bits_per_weight", CELL_REAL, bits_per_weight(o));
    put_count(t, "f32_bytes", (uint64_t)fmin(o->f32_bytes, 0x1p63));
    put_count(t, "packed_bytes", o->packed_bytes);
    put_real(t, "compression", CELL_REAL, compression(o));
    put_count(t, "invalid", o->counts.invalid);
}

static void put_census(table *t, const gc_outcome *o) {
    put_count(t, "weights", gc_counts_weights(&o->counts));
    put_shares(t, &o->counts);
    put_signs(t, &o->counts);
}

static void put_cost(table *t, const gc_outcome *o) {
    put_real(t, "MSE", CELL_REAL, mean_squared_error(o));
    put_real(t, "rel error", CELL_DECIMAL, relative_error(o));
    put_real(t, "cosine", CELL_DECIMAL, gc_cosine(&o->products));
    put_real(t, "bits", CELL_DECIMAL, bits_per_weight(o));
    put_real(t, "size", CELL_BYTES, (double)o->packed_bytes);
    put_real(t, "vs f32", CELL_TIMES, compression(o));
}

/* Rows with nothing converted are left to the total, and to the note on what is kept. */
static void add_rows(const request *r, document *d, const gc_simulation *s, void (*put)(table *, const gc_outcome *)) {
    table *t = add_table(d, TABLE_PLAIN, NULL);
    for (size_t i = r->keys.count ? 0 : s->n_rows; i <= s->n_rows; i++) {
        const gc_outcome *outcomes = i < s->n_rows ? s->rows[i].outcomes : s->totals;
        for (size_t k = 0; k < r->simulate.n_thresholds && (i == s->n_rows || outcomes->converted_bytes); k++) {
            add_row(t)->is_total = i == s->n_rows;
            put_labels(t, &r->keys, i < s->n_rows && k == 0 ? &s->rows[i].label : NULL, k == 0 ? "total" : NULL);
            if (r->simulate.n_thresholds > 1)
                put_real(t, "T", CELL_REAL, threshold_at(r, k));
            put(t, &outcomes[k]);
        }
    }
}

static void add_sweep(const request *r, document *d, const gc_simulation *s) {
    table *t = add_table(d, TABLE_PLAIN, NULL);
    double least_error = INFINITY;
    for (size_t k = 0; k < r->simulate.n_thresholds; k++)
        least_error = fmin(least_error, relative_error(&s->totals[k]));
    for (size_t k = 0; k < r->simulate.n_thresholds; k++) {
        const gc_outcome *o = &s->totals[k];
        add_row(t);
        put_real(t, "threshold", CELL_REAL, threshold_at(r, k));
        put_real(t, "zero", CELL_PERCENT, gc_counts_fraction(&o->counts, GC_ZERO));
        put_signs(t, &o->counts);
        put_real(t, "rel error", CELL_DECIMAL, relative_error(o));
        put_text(t, "", relative_error(o) == least_error ? "least" : NULL)->tone = TONE_GOOD;
        put_real(t, "", CELL_METER, relative_error(o));
    }
}

static void add_heading(const request *r, document *d, const gc_model *model) {
    const gc_simulate_options *o = &r->simulate;
    uint64_t group = o->group ? o->group : o->scheme->group;
    const char *scope = group == GC_GROUP_TENSOR ? "tensor"
                        : group == GC_GROUP_ROW  ? "row"
                                                 : document_format(d, "%s weights", GC_COMMAS(group));
    const char *rule = !o->scheme->has_zero ? ""
                       : o->n_thresholds == 1
                           ? document_format(d, ", and a weight up to %g of it becomes zero", o->thresholds[0])
                           : ", and a weight up to T of it becomes zero";
    add_title(d, document_format(d, "%s · simulated as %s", model->name[0] ? model->name : gc_base_name(model->path),
                                 o->scheme->name));
    add_text(d, TONE_QUIET, "The scale is the %s |w| of each %s%s.%s", o->scheme->scale_is_max ? "largest" : "mean",
             scope, rule,
             o->n_terms > 1
                 ? document_format(d, " %u terms are added up; the signs are those of the first.", o->n_terms)
                 : "");
}

/* These change what the figures mean, so a script's user gets them too. */
static void add_warnings(document *d, const gc_simulation *s) {
    if (s->n_stored_low_bit)
        add_text(d, TONE_WARNING,
                 "%s of the converted tensors are already stored ternary or binary, so rounding them again "
                 "says little. The master weights, in F32, F16 or BF16, are the useful input.",
                 GC_COMMAS(s->n_stored_low_bit))
            ->is_verdict = true;
    const char *names = "";
    for (size_t i = 0; i < s->n_already_ternary && i < MOST_NAMED; i++)
        names = document_format(d, "%s%s%s (%s)", names, i ? ", " : "", s->already_ternary[i]->label.name,
                                s->already_ternary[i]->label.type->name);
    if (s->n_already_ternary)
        add_text(d, TONE_WARNING, "%s tensor%s already ternary, though stored as something else: %s%s.",
                 GC_COMMAS(s->n_already_ternary), s->n_already_ternary == 1 ? " is" : "s are", names,
                 s->n_already_ternary > MOST_NAMED ? " and more" : "")
            ->is_verdict = true;
    if (s->totals->counts.invalid)
        add_text(d, TONE_WARNING, "%s invalid weights are left out of the scales and the errors.",
                 GC_COMMAS(s->totals->counts.invalid))
            ->is_verdict = true;
}

static void add_report(const request *r, document *d, const gc_model *model, const gc_simulation *s) {
    add_heading(r, d, model);
    if (r->simulate.n_thresholds > 1)
        add_sweep(r, d, s);
    add_rows(r, d, s, put_census);
    add_rows(r, d, s, put_cost);
    if (s->n_kept)
        add_text(d, TONE_QUIET, "The total size includes %s tensor%s kept as stored.", GC_COMMAS(s->n_kept),
                 gc_plural(s->n_kept));
    add_text(d, TONE_QUIET, "The errors are those of the weights. They do not measure a model's quality.");
    if (model->rotated)
        add_rotation_note(d, "This model");
}

exit_status run_simulate(const request *r, gc_engine *engine, document *d) {
    gc_error error;
    gc_model *model = open_model(r, r->operands[0]);
    gc_simulation *s = model ? gc_simulate(engine, model, &r->simulate, &error) : NULL;
    exit_status status = s ? remark_on_model(r, model) : model ? complain(model->path, error.message) : EXIT_TROUBLE;
    if (s) {
        put_data_row(r, d->data, NULL, 0, s->totals);
        drop_row(d->data);
        if (is_for_people(r))
            add_report(r, d, model, s);
        for (size_t i = 0; !is_for_people(r) && i < s->n_rows; i++)
            for (size_t k = 0; k < r->simulate.n_thresholds; k++)
                put_data_row(r, d->data, &s->rows[i].label, k, &s->rows[i].outcomes[k]);
        add_warnings(d, s);
        status = worse(status, write_document(r, d));
    }
    gc_simulation_free(s);
    gc_model_close(model);
    return status;
}
