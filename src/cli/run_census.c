/* gguf-census MODEL... */
#include "base/text.h"
#include "cli/run.h"
#include "report/writers.h"

#include <math.h>
#include <string.h>

static gc_rows *rows_of(const gc_census *census, gc_keys keys, unsigned classes) {
    gc_error ignored;
    return checked(gc_census_rows(census, &keys, classes, &ignored));
}

static void put_data_row(const request *r, table *t, const char *path, const gc_row *census_row) {
    add_row(t);
    put_text(t, "model", path);
    put_keys(t, &r->keys, GC_N_KEYS, census_row ? &census_row->label : NULL);
    put_census_columns(t, census_row);
}

static void put_code_row(const request *r, table *t, const char *path, const gc_label *label,
                         const gc_type_sum *of_type, size_t bin) {
    const gc_type *type = of_type->type;
    uint64_t count = of_type->codes ? of_type->codes[bin] : 0;
    add_row(t);
    put_text(t, "model", path);
    put_keys(t, &r->keys, GC_BY_TYPE, label);
    put_text(t, "type", type->name);
    put_integer(t, "code", gc_type_code(type, bin));
    put_real(t, "level", CELL_REAL, gc_type_level(type, bin));
    put_count(t, "count", count);
    put_real(t, "frac", CELL_REAL, gc_ratio((double)count, (double)gc_counts_weights(&of_type->sum.counts)));
}

static void add_data(const request *r, table *t, const gc_census *census) {
    gc_rows *rows = rows_of(census, r->keys, 0);
    for (const gc_row *each = rows->rows; each < rows->rows + rows->n_rows; each++) {
        if (!r->wants_codes)
            put_data_row(r, t, census->model->path, each);
        for (size_t i = 0; r->wants_codes && i < each->n_types; i++)
            for (size_t bin = 0; bin < each->types[i].type->n_codes; bin++)
                put_code_row(r, t, census->model->path, &each->label, &each->types[i], bin);
    }
    gc_rows_free(rows);
}

/* One table for people: a class, or the whole model. */
typedef struct section {
    table *table;
    gc_keys keys;
    const gc_counts *model_total;
} section;

static row *put_line(const section *s, const gc_label *label, const char *otherwise, const gc_sum *sum) {
    table *t = s->table;
    const gc_counts *counts = &sum->counts;
    row *line = add_row(t);
    put_labels(t, &s->keys, label, otherwise);
    put_count(t, "tensors", sum->n_tensors);
    mark_optional(t);
    put_count(t, "weights", gc_counts_weights(counts));
    put_shares(t, counts);
    if (s->model_total->invalid)
        put_count(t, "invalid", counts->invalid)->tone = counts->invalid ? TONE_BAD : TONE_QUIET;
    if (s->model_total->skipped)
        put_count(t, "skipped", counts->skipped)->tone = counts->skipped ? TONE_WARNING : TONE_QUIET;
    put_signs(t, counts);
    return line;
}

static void add_code_line(document *d, const gc_type_sum *of_type, bool names_type) {
    const gc_type *type = of_type->type;
    const char *line = names_type ? document_format(d, "%s:", type->name) : "";
    for (size_t bin = 0; bin < type->n_codes; bin++) {
        double level = gc_type_level(type, bin);
        double share = (double)of_type->codes[bin] / (double)gc_counts_weights(&of_type->sum.counts);
        const char *meaning = isnan(level) ? "unused"
                                           : document_format(d, "%s%g",
                                                             level < 0   ? "−"
                                                             : level > 0 ? "+"
                                                                         : "",
                                                             fabs(level));
        line = document_format(d, "%s%scode %zu (%s) %s", line, line[0] ? "   " : "", bin, meaning,
                               readable_number(CELL_PERCENT, share).text);
    }
    add_text(d, TONE_QUIET, "%s", line);
}

static bool has_codes(const gc_type_sum *of_type) {
    return of_type->codes && gc_counts_weights(&of_type->sum.counts) > 0;
}

static void add_remarks(const request *r, document *d, const gc_row *total) {
    const gc_counts *counts = &total->sum.counts;
    if (gc_counts_weights(counts) > counts->skipped + counts->invalid)
        add_text(d, TONE_QUIET, "%.3f bits a weight stored, %.3f of entropy in the signs",
                 8 * (double)total->sum.n_bytes / (double)gc_counts_weights(counts), gc_counts_entropy(counts));
    for (size_t i = 0; i < total->n_types; i++)
        if (has_codes(&total->types[i]) && gc_class_is_low_bit(total->types[i].type->type_class) &&
            r->format != FORMAT_HTML)
            add_code_line(d, &total->types[i], total->n_types > 1);
    add_format_notes(d, total->types, total->n_types);
}

/* The rows of `classes`, which are one class or all. */
static void add_section(const request *r, document *d, const gc_census *census, gc_keys keys, unsigned classes) {
    gc_rows *totals = rows_of(census, (gc_keys){0}, classes), *rows = rows_of(census, keys, classes);
    if (totals->n_rows > 0) {
        const gc_row *total = totals->rows;
        const char *types = type_names(d, total, ", ");
        const char *heading = !classes ? NULL
                              : classes == 1U << GC_UNKNOWN
                                  ? "unknown types"
                                  : document_format(d, "%s (%s)", key_text(d, GC_BY_CLASS, &total->label), types);
        bool heads_column = heading && keys.count <= 1 && strlen(heading) <= 24;
        section s = {add_table(d, TABLE_SECTION, heads_column ? NULL : heading), keys, &census->total};
        for (size_t i = 0; keys.count > 0 && i < rows->n_rows; i++)
            put_line(&s, &rows->rows[i].label, NULL, &rows->rows[i].sum);
        for (size_t i = 0; total->n_types > 1 && !gc_keys_have(&keys, GC_BY_TYPE) && i < total->n_types; i++)
            if (total->types[i].type->type_class == GC_QUANTIZED)
                put_line(&s, NULL, document_format(d, "all %s", total->types[i].type->name), &total->types[i].sum)
                    ->is_total = true;
        if (keys.count == 0 || rows->n_rows > 1)
            put_line(&s, NULL, "total", &total->sum)->is_total = true;
        s.table->columns[0].name = heads_column ? heading : s.table->columns[0].name;
        add_remarks(r, d, total);
    }
    gc_rows_free(totals);
    gc_rows_free(rows);
}

static void add_histograms(document *d, const gc_census *census, gc_keys keys) {
    gc_rows *rows = rows_of(census, keys, 0);
    for (const gc_row *each = rows->rows; each < rows->rows + rows->n_rows; each++) {
        const char *caption = "";
        for (size_t k = 0; k < keys.count; k++)
            if (keys.keys[k] != GC_BY_TYPE)
                caption = document_format(d, "%s%s%s", caption, caption[0] ? " " : "",
                                          key_text(d, keys.keys[k], &each->label));
        for (size_t i = 0; i < each->n_types; i++)
            if (has_codes(&each->types[i]))
                add_histogram(d, caption, &each->types[i]);
    }
    gc_rows_free(rows);
}

static void add_role_layer_map(document *d, const gc_census *census) {
    gc_class headline = gc_model_headline(census->model);
    gc_rows *rows = rows_of(census, (gc_keys){{GC_BY_ROLE, GC_BY_LAYER}, 2}, 1U << headline);
    heat_point *points = document_alloc(d, rows->n_rows, sizeof *points);
    size_t n = 0;
    for (const gc_row *each = rows->rows; each < rows->rows + rows->n_rows; each++)
        if (each->label.layer != GC_NONE) {
            bool continues = n > 0 && strcmp(points[n - 1].line, each->label.role) == 0;
            points[n] = (heat_point){continues ? points[n - 1].line : each->label.role, each};
            n++;
        }
    add_heat_map(d, document_format(d, "Zeros in the %s weights by role and layer, %%", gc_class_name(headline)),
                 "role", &(gc_keys){{GC_BY_LAYER}, 1}, points, n);
    gc_rows_free(rows);
}

static void add_heading(const request *r, document *d, const gc_census *census) {
    const gc_model *model = census->model;
    uint64_t n_bytes = 0;
    for (size_t i = 0; i < model->n_tensors; i++)
        n_bytes += model->tensors[i].n_bytes;
    const char *title = model->name[0] ? model->name : r->n_operands > 1 ? model->path : gc_base_name(model->path);
    if (model->name[0] && r->n_operands > 1)
        title = document_format(d, "%s · %s", model->path, title);
    if (model->architecture[0])
        title = document_format(d, "%s · %s", title, model->architecture);
    const char *chosen =
        census->n_tensors < model->n_tensors ? document_format(d, "%s of ", GC_COMMAS(census->n_tensors)) : "";
    add_title(d, document_format(d, "%s · %s%s tensor%s · %s%s", title, chosen, GC_COMMAS(model->n_tensors),
                                 gc_plural(model->n_tensors), readable_number(CELL_BYTES, (double)n_bytes).text,
                                 model->is_snapshot ? " · snapshot" : ""));
    if (model->n_tensors == 0)
        add_text(d, TONE_PLAIN, "This model has no tensors.");
    if (!gc_filter_is_empty(&model->filter))
        add_text(d, TONE_QUIET, "This snapshot was taken with filters, and holds only the tensors that they chose.");
    if (model->rotated)
        add_rotation_note(d, "This model");
}

static bool has_mixed_classes(const gc_census *census) {
    for (size_t i = 1; i < census->n_tensors; i++)
        if (gc_compare_by(GC_BY_CLASS, &census->tensors[0].tensor->label, &census->tensors[i].tensor->label) != 0)
            return true;
    return false;
}

static void add_report(const request *r, document *d, const gc_census *census) {
    add_heading(r, d, census);
    if (r->keys.count > 0 && r->keys.keys[0] == GC_BY_CLASS) {
        gc_keys rest = {.count = r->keys.count - 1};
        memcpy(rest.keys, r->keys.keys + 1, rest.count * sizeof *rest.keys);
        gc_class headline = gc_model_headline(census->model);
        add_section(r, d, census, rest, 1U << headline);
        for (gc_class other = 0; other < GC_N_CLASSES; other++)
            if (other != headline)
                add_section(r, d, census, rest, 1U << other);
    } else {
        add_section(r, d, census, r->keys, 0);
        if (has_mixed_classes(census))
            add_text(d, TONE_QUIET, "The total mixes classes; --by class,... or --class keeps them apart.");
    }
    if (r->format == FORMAT_HTML)
        add_role_layer_map(d, census);
    if (r->wants_codes || r->format == FORMAT_HTML)
        add_histograms(d, census, r->wants_codes && r->has_keys ? r->keys : (gc_keys){0});
}

exit_status run_census(const request *r, gc_engine *engine, document *d) {
    gc_census_options wanted = {.all_codes = r->wants_codes || r->format == FORMAT_HTML,
                                .by_expert = gc_keys_have(&r->keys, GC_BY_EXPERT)};
    exit_status status = EXIT_FINE;
    bool any_counted = false;
    if (r->wants_codes)
        put_code_row(r, d->data, NULL, NULL, &(gc_type_sum){.type = gc_type_unknown()}, 0);
    else
        put_data_row(r, d->data, NULL, NULL);
    drop_row(d->data);
    for (size_t i = 0; i < r->n_operands; i++) {
        gc_error error;
        gc_model *model = open_and_select(r, r->operands[i]);
        gc_census *census = model ? gc_census_take(engine, model, &wanted, &error) : NULL;
        if (census && is_for_people(r))
            add_report(r, d, census);
        else if (census)
            add_data(r, d->data, census);
        status = worse(status, census  ? remark_on_model(r, model)
                               : model ? complain(model->path, error.message)
                                       : EXIT_TROUBLE);
        any_counted |= census != NULL;
        gc_census_free(census);
        gc_model_close(model);
    }
    return any_counted ? worse(status, write_document(r, d)) : status;
}
