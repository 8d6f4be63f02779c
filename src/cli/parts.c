/* The parts of reports that several commands share. */
#include "base/text.h"
#include "census/grouping.h"
#include "cli/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

gc_model *open_model(const request *r, const char *path) {
    gc_error error;
    gc_model *model = gc_model_open(path, &r->open, &error);
    if (!model)
        complain(path, error.message);
    return model;
}

gc_model *open_and_select(const request *r, const char *path) {
    gc_error error;
    gc_model *model = open_model(r, path);
    if (!model || gc_model_select(model, &r->filter, &error))
        return model;
    complain(path, error.message);
    gc_model_close(model);
    return NULL;
}

exit_status remark_on_model(const request *r, const gc_model *model) {
    gc_error why;
    if (model->n_tensors == 0 && !(r->command == CENSUS && is_for_people(r)))
        complain(model->path, "this model has no tensors");
    return gc_model_has_skipped(model, &why) ? complain(model->path, why.message) : EXIT_FINE;
}

const char *key_text(document *d, gc_key key, const gc_label *label) {
    switch (key) {
    case GC_BY_CLASS:
        return gc_class_name(label->type->type_class);
    case GC_BY_ROLE:
        return label->role;
    case GC_BY_LAYER:
        return label->layer == GC_NONE
                   ? ""
                   : document_format(d, "%s%s%" PRId64, label->stack, label->stack[0] ? "." : "", label->layer);
    case GC_BY_EXPERT:
        return label->expert == GC_NONE ? "" : document_format(d, "%" PRId64, label->expert);
    case GC_BY_TYPE:
        return label->type->name;
    default:
        return label->name;
    }
}

void put_keys(table *t, const gc_keys *keys, gc_key except, const gc_label *label) {
    for (const gc_key *key = keys->keys; key < keys->keys + keys->count; key++)
        if (*key == GC_BY_EXPERT && label && label->expert != GC_NONE)
            put_integer(t, gc_key_name(*key), label->expert);
        else if (*key != except)
            put_text(t, gc_key_name(*key), label ? key_text(t->document, *key, label) : NULL);
}

void put_labels(table *t, const gc_keys *keys, const gc_label *label, const char *otherwise) {
    if (keys->count == 0)
        put_text(t, "", otherwise);
    for (size_t i = 0; i < keys->count; i++) {
        const char *text = label ? key_text(t->document, keys->keys[i], label) : i == 0 ? otherwise : NULL;
        put_text(t, gc_key_name(keys->keys[i]), text && !text[0] ? "none" : text);
    }
}

const char *type_names(document *d, const gc_row *r, const char *separator) {
    const char *names = r->n_types ? r->types[0].type->name : "";
    for (size_t i = 1; i < r->n_types; i++)
        names = document_format(d, "%s%s%s", names, separator, r->types[i].type->name);
    return names;
}

void put_census_columns(table *t, const gc_row *r) {
    static const gc_row nothing;
    const gc_sum *sum = &(r ? r : &nothing)->sum;
    const gc_counts *counts = &sum->counts;
    double neg = gc_counts_fraction(counts, GC_NEG), pos = gc_counts_fraction(counts, GC_POS);
    size_t first = t->n_filled;
    put_text(t, "types", type_names(t->document, r ? r : &nothing, "+"));
    put_count(t, "tensors", sum->n_tensors);
    put_count(t, "weights", gc_counts_weights(counts));
    put_count(t, "neg", counts->neg);
    put_count(t, "zero", counts->zero);
    put_count(t, "pos", counts->pos);
    put_count(t, "invalid", counts->invalid);
    put_count(t, "skipped", counts->skipped);
    put_real(t, "neg_frac", CELL_REAL, neg);
    put_real(t, "zero_frac", CELL_REAL, gc_counts_fraction(counts, GC_ZERO));
    put_real(t, "pos_frac", CELL_REAL, pos);
    put_count(t, "bytes", sum->n_bytes);
    put_real(t, "bits_per_weight", CELL_REAL, gc_ratio(8 * (double)sum->n_bytes, (double)gc_counts_weights(counts)));
    put_real(t, "entropy_bits", CELL_REAL, gc_counts_entropy(counts));
    put_real(t, "balance", CELL_REAL, pos - neg);
    for (size_t at = first; !r && at < t->n_filled; at++)
        t->rows[t->n_rows - 1].cells[at].kind = CELL_EMPTY;
}

void put_shares(table *t, const gc_counts *counts) {
    for (gc_sign sign = 0; sign < GC_N_SIGNS; sign++)
        put_real(t, gc_sign_name(sign), CELL_PERCENT, gc_counts_fraction(counts, sign));
}

void add_histogram(document *d, const char *caption, const gc_type_sum *of_type) {
    const gc_type *type = of_type->type;
    table *t =
        add_table(d, TABLE_HISTOGRAM, document_format(d, "%s%s%s codes", caption, caption[0] ? ": " : "", type->name));
    for (size_t bin = 0; bin < type->n_codes; bin++) {
        double share = (double)of_type->codes[bin] / (double)gc_max(gc_counts_weights(&of_type->sum.counts), 1);
        add_row(t);
        put_integer(t, "code", gc_type_code(type, bin));
        put_real(t, "level", CELL_REAL, gc_type_level(type, bin));
        put_count(t, "count", of_type->codes[bin]);
        put_real(t, "share", CELL_PERCENT, share);
        put_real(t, "", CELL_METER, share);
    }
}

static bool rounds_to_zero(const gc_type *type) {
    return type->type_class == GC_QUANTIZED && type->zeros == GC_ZEROS_STORED;
}

static bool lacks_zero(const gc_type *type) {
    return type->zeros == GC_ZEROS_NEVER;
}

static bool fixes_zeros(const gc_type *type) {
    return type->zeros == GC_ZEROS_FIXED;
}

static bool lacks_decoder(const gc_type *type) {
    return !gc_type_is_decoded(type);
}

void add_format_notes(document *d, const gc_type_sum *types, size_t n_types) {
    static const struct {
        bool (*applies)(const gc_type *type);
        const char *text;
    } notes[] = {
        {rounds_to_zero, "zeros may come from rounding, not from training."},
        {lacks_zero, "no code for zero, so a weight is zero only where its scale is."},
        {fixes_zeros, "one weight in four is zero by construction, whatever the training did."},
        {lacks_decoder, "no decoder, so these weights are skipped and are in no share."},
    };
    for (size_t note = 0; note < GC_LENGTH(notes); note++) {
        const char *names = "";
        for (size_t i = 0; i < n_types; i++)
            if (notes[note].applies(types[i].type))
                names = document_format(d, "%s%s%s", names, names[0] ? ", " : "", types[i].type->name);
        if (names[0])
            add_text(d, TONE_QUIET, "%s: %s", names, notes[note].text);
    }
}

void add_rotation_note(document *d, const char *subject) {
    add_text(d, TONE_QUIET,
             "%s stores its weights rotated (prism.hadamard.*). These are the signs of the stored values, not "
             "of the weights in their original basis.",
             subject);
}

void add_heat_map(document *d, const char *caption, const char *line_name, const gc_keys *column_keys,
                  const heat_point *points, size_t n_points) {
    gc_grouping columns = {.keys = column_keys};
    gc_error ignored;
    for (size_t i = 0; i < n_points; i++)
        checked(gc_grouping_add(&columns, &points[i].row->label, 0, NULL, &ignored) ? d : NULL);
    size_t n_columns = gc_grouping_sort(&columns), *column_of = document_alloc(d, n_points, sizeof *column_of);
    const char **names = document_alloc(d, n_columns, sizeof *names);
    for (size_t at = 0, i = 0; at < n_columns; at++) {
        for (size_t k = 0; k < column_keys->count; k++) {
            const char *text = key_text(d, column_keys->keys[k], columns.members[i].label);
            names[at] = document_format(d, "%s%s%s", k ? names[at] : "", k ? " " : "", text[0] ? text : "none");
        }
        for (size_t end = gc_group_end(&columns, i); i < end; i++)
            column_of[columns.members[i].index] = at;
    }
    free(columns.members);

    table *t = n_points ? add_table(d, TABLE_HEAT_MAP, caption) : NULL;
    for (size_t i = 0; i < n_points; i++) {
        if (i == 0 || points[i].line != points[i - 1].line) {
            add_row(t);
            put_text(t, line_name, points[i].line);
            for (size_t at = 0; at < n_columns; at++)
                put_empty(t, names[at]);
        }
        double share = gc_counts_fraction(&points[i].row->sum.counts, GC_ZERO);
        if (!isnan(share))
            t->rows[t->n_rows - 1].cells[1 + column_of[i]] = (cell){CELL_HEAT, .real = share};
    }
}
