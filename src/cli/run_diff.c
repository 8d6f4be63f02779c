/* gguf-census diff OLD NEW */
#include "base/text.h"
#include "cli/run.h"

#include <math.h>
#include <string.h>

enum { MOST_IN_MARKDOWN = 100 }; /* a comment on GitHub holds 65,536 characters */

static void put_share_columns(table *t, const gc_comparison *c) {
    static const char *const names[GC_N_SIGNS][3] = {{"old_neg_frac", "new_neg_frac", "delta_neg"},
                                                     {"old_zero_frac", "new_zero_frac", "delta_zero"},
                                                     {"old_pos_frac", "new_pos_frac", "delta_pos"}};
    put_count(t, "old_weights", gc_counts_weights(&c->old_counts));
    put_count(t, "new_weights", gc_counts_weights(&c->new_counts));
    for (gc_sign sign = 0; sign < GC_N_SIGNS; sign++) {
        put_real(t, names[sign][0], CELL_REAL, gc_counts_fraction(&c->old_counts, sign));
        put_real(t, names[sign][1], CELL_REAL, gc_counts_fraction(&c->new_counts, sign));
        put_real(t, names[sign][2], CELL_REAL, gc_share_shift(c, sign));
    }
}

static double error_of(const gc_comparison *c) {
    return c->n_pairs ? gc_relative_error(&c->products) : NAN;
}

static void put_weight_columns(table *t, const gc_comparison *c) {
    static const char *const names[GC_N_SIGNS][GC_N_SIGNS] = {
        {"neg_neg", "neg_zero", "neg_pos"}, {"zero_neg", "zero_zero", "zero_pos"}, {"pos_neg", "pos_zero", "pos_pos"}};
    put_count(t, "weights", c->n_pairs);
    put_count(t, "changed", c->n_changed);
    put_real(t, "changed_frac", CELL_REAL, gc_ratio((double)c->n_changed, (double)c->n_pairs));
    for (gc_sign from = 0; from < GC_N_SIGNS; from++)
        for (gc_sign to = 0; to < GC_N_SIGNS; to++)
            put_count(t, names[from][to], c->transitions[from][to]);
    put_real(t, "rel_error", CELL_REAL, error_of(c));
    put_real(t, "cosine", CELL_REAL, gc_cosine(&c->products));
    put_real(t, "norm_ratio", CELL_REAL, gc_norm_ratio(&c->products));
}

static void put_data_row(const request *r, table *t, const gc_label *label, const gc_diff_row *diff_row) {
    add_row(t);
    put_keys(t, &r->keys, GC_N_KEYS, label);
    put_text(t, "status", gc_status_name(diff_row->status));
    (r->diff.by_weight ? put_weight_columns : put_share_columns)(t, &diff_row->comparison);
}

static void put_differences(table *t, const gc_diff *diff, size_t most) {
    for (size_t i = 0; i < diff->n_differences && i < most; i++) {
        add_row(t);
        put_text(t, "status", gc_status_name(diff->differences[i]->status))->tone = TONE_BAD;
        put_text(t, "tensor", gc_diff_label(diff->differences[i])->name)->tone = TONE_STRONG;
        put_text(t, "explanation", diff->differences[i]->explanation);
    }
}

static bool is_tolerant(const request *r) {
    return r->diff.tolerance.is_given || r->diff.n_role_tolerances > 0;
}

static void add_verdict(const request *r, document *d, const gc_diff *diff, exit_status status) {
    size_t n_signs_changed = 0;
    for (size_t i = 0; i < diff->n_tensors; i++)
        n_signs_changed += diff->tensors[i].signs_changed;
    const char *all = document_format(d, "%s tensor%s", GC_COMMAS(diff->n_tensors), gc_plural(diff->n_tensors)), *text;
    if (status == EXIT_TROUBLE)
        text = document_format(d, "INCOMPLETE: %s of %s cannot be compared, or differ", GC_COMMAS(diff->n_differences),
                               all);
    else if (status == EXIT_DIFFERENT)
        text = document_format(d, "FAIL: %s of %s differ%s", GC_COMMAS(diff->n_differences), all,
                               diff->n_differences == 1 ? "s" : "");
    else if (is_tolerant(r))
        text = document_format(
            d, "PASS: %s within the tolerance; %s %s%s changed%s", all, GC_COMMAS(n_signs_changed),
            r->diff.by_weight ? "with signs that" : "digest", r->diff.by_weight ? "" : gc_plural(n_signs_changed),
            n_signs_changed && !r->diff.by_weight ? ", and shares cannot see a reordered or negated tensor" : "");
    else
        text = document_format(d, "PASS: the same weights in %s", all);
    block *title = add_title(d, text);
    title->tone = status == EXIT_FINE ? TONE_GOOD : TONE_BAD;
    title->is_verdict = true;
    add_text(d, TONE_QUIET, "From %s to %s.", r->operands[0], r->operands[1]);

    size_t most = r->format == FORMAT_MARKDOWN ? MOST_IN_MARKDOWN : SIZE_MAX;
    if (diff->n_differences > 0) {
        put_differences(add_table(d, TABLE_LIST, NULL), diff, most);
        d->last_block->is_verdict = true;
    }
    if (diff->n_differences > most)
        add_text(d, TONE_PLAIN, "And %s more, which the table format lists.", GC_COMMAS(diff->n_differences - most));
}

static void add_advice(const request *r, document *d, const gc_diff *diff) {
    bool has_ternary = false, has_requantized = false;
    for (const gc_tensor_diff *t = diff->tensors; t < diff->tensors + diff->n_tensors; t++) {
        bool is_ternary = t->old_tensor && t->new_tensor &&
                          (t->old_tensor->label.type->type_class == GC_TERNARY ||
                           t->new_tensor->label.type->type_class == GC_TERNARY);
        has_ternary |= is_ternary;
        has_requantized |= t->status == GC_STATUS_REQUANTIZED && !is_ternary;
    }
    if (has_requantized)
        add_text(d, TONE_PLAIN, "Converters often store the embedding in another lossy type. %s",
                 has_ternary
                     ? "To judge the ternary weights alone, add --class ternary."
                     : "If that is meant, add --tolerance or --exclude, or --class ternary for a ternary model.")
            ->is_verdict = true;
    for (size_t i = 0; i < r->diff.n_role_tolerances; i++) {
        const char *role = r->diff.role_tolerances[i].role;
        size_t at = 0;
        while (at < diff->n_tensors && strcmp(gc_diff_label(&diff->tensors[at])->role, role) != 0)
            at++;
        if (at == diff->n_tensors)
            complain(role, "no tensor has this role, so its --tolerance loosens nothing");
    }
}

static void add_repackings(document *d, const gc_diff *diff) {
    size_t n_types = gc_type_count(), *counts = NULL;
    for (const gc_tensor_diff *t = diff->tensors; t < diff->tensors + diff->n_tensors; t++)
        if (t->status < GC_STATUS_FIRST_FAILING && t->old_tensor->label.type != t->new_tensor->label.type) {
            counts = counts ? counts : document_alloc(d, n_types * n_types, sizeof *counts);
            counts[gc_type_index(t->old_tensor->label.type) * n_types + gc_type_index(t->new_tensor->label.type)]++;
        }
    for (size_t i = 0; counts && i < n_types * n_types; i++)
        if (counts[i])
            add_text(d, TONE_PLAIN, "%s tensor%s repacked from %s to %s.", GC_COMMAS(counts[i]), gc_plural(counts[i]),
                     gc_type_at(i / n_types)->name, gc_type_at(i % n_types)->name);
}

static void add_transitions(document *d, const gc_comparison *total) {
    table *t = add_table(d, TABLE_PLAIN, NULL);
    for (gc_sign from = 0; from < GC_N_SIGNS; from++) {
        add_row(t);
        put_text(t, "old → new", gc_sign_name(from));
        for (gc_sign to = 0; to < GC_N_SIGNS; to++)
            put_count(t, gc_sign_name(to), total->transitions[from][to])->tone = from == to ? TONE_PLAIN
                                                                                 : total->transitions[from][to]
                                                                                     ? TONE_WARNING
                                                                                     : TONE_QUIET;
    }
}

static row *put_line(const request *r, table *t, const gc_label *label, const char *status, const gc_comparison *c) {
    static const char *const shifts[GC_N_SIGNS] = {"Δ neg", "Δ zero", "Δ pos"};
    row *line = add_row(t);
    put_labels(t, &r->keys, label, "total");
    put_text(t, "status", status);
    put_count(t, "weights",
              r->diff.by_weight ? c->n_pairs
                                : gc_max(gc_counts_weights(&c->old_counts), gc_counts_weights(&c->new_counts)));
    mark_optional(t);
    if (r->diff.by_weight) {
        put_count(t, "changed", c->n_changed);
        put_real(t, "rel error", CELL_REAL, error_of(c));
        put_real(t, "cosine", CELL_REAL, gc_cosine(&c->products));
        put_real(t, "norm ratio", CELL_REAL, gc_norm_ratio(&c->products));
        return line;
    }
    put_real(t, "old zero", CELL_PERCENT, gc_counts_fraction(&c->old_counts, GC_ZERO));
    put_real(t, "new zero", CELL_PERCENT, gc_counts_fraction(&c->new_counts, GC_ZERO));
    for (gc_sign sign = 0; sign < GC_N_SIGNS; sign++)
        put_real(t, shifts[sign], CELL_POINTS, gc_share_shift(c, sign));
    return line;
}

static void add_tables(const request *r, document *d, const gc_diff *diff) {
    add_repackings(d, diff);
    if (r->diff.by_weight)
        add_transitions(d, &diff->total);
    table *t = add_table(d, TABLE_PLAIN, NULL);
    for (const gc_diff_row *each = diff->rows; each < diff->rows + diff->n_rows; each++)
        put_line(r, t, &each->label, gc_status_name(each->status), &each->comparison)
            ->cells[gc_max(r->keys.count, 1)]
            .tone = each->status >= GC_STATUS_FIRST_FAILING ? TONE_BAD : TONE_PLAIN;
    if (diff->n_rows != 1)
        put_line(r, t, NULL, NULL, &diff->total)->is_total = true;
}

static exit_status report(const request *r, document *d, const gc_diff *diff, exit_status status) {
    static const char *const verdicts[] = {"pass", "fail", "incomplete"};
    status = worse(status, diff->n_differences ? EXIT_DIFFERENT : EXIT_FINE);
    add_verdict(r, d, diff, status);
    add_advice(r, d, diff);
    if (is_for_people(r)) {
        add_tables(r, d, diff);
    } else {
        d->verdict = verdicts[status];
        d->data[1].name = "differences";
        put_differences(&d->data[1], diff, SIZE_MAX);
        put_data_row(r, d->data, NULL, &(gc_diff_row){0});
        drop_row(d->data);
        for (size_t i = 0; i < diff->n_rows; i++)
            put_data_row(r, d->data, &diff->rows[i].label, &diff->rows[i]);
    }
    return worse(status, write_document(r, d));
}

exit_status run_diff(const request *r, gc_engine *engine, document *d) {
    gc_model *old_model = open_model(r, r->operands[0]), *new_model = open_model(r, r->operands[1]);
    exit_status status = EXIT_TROUBLE;
    if (old_model && new_model) {
        gc_error error;
        gc_diff *diff = gc_diff_models(engine, old_model, new_model, &r->diff, &error);
        status = diff ? remark_on_model(r, old_model) : complain(NULL, error.message);
        status = diff ? report(r, d, diff, worse(status, remark_on_model(r, new_model))) : status;
        gc_diff_free(diff);
    }
    gc_model_close(old_model);
    gc_model_close(new_model);
    return status;
}
