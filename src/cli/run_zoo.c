/* gguf-census zoo PATH... */
#include "base/text.h"
#include "cli/run.h"

#include <string.h>

static const char *const status_names[] = {"ok", "partial", "error"};

static bool has_rows(const gc_zoo_entry *entry) {
    return entry->rows && entry->rows->n_rows > 0;
}

static row *put_data_row(const request *r, table *t, const gc_zoo_entry *entry, const gc_row *census_row) {
    static const gc_row no_weights;
    const gc_label *label = census_row ? &census_row->label : NULL;
    row *added = add_row(t);
    put_text(t, "model", entry->path);
    put_text(t, "name", entry->name);
    put_text(t, "architecture", entry->architecture);
    put_text(t, "status", status_names[entry->status]);
    put_text(t, "class",
             !label ? NULL
                    : gc_class_name(gc_keys_have(&r->keys, GC_BY_CLASS) ? label->type->type_class : entry->headline));
    put_real(t, "headline_share", CELL_REAL, entry->headline_share);
    put_keys(t, &r->keys, GC_BY_CLASS, label);
    put_census_columns(t, census_row || entry->status == GC_ZOO_ERROR ? census_row : &no_weights);
    put_text(t, "error", entry->error);
    return added;
}

static bool sort_data(const request *r, table *t) {
    const char *name = r->sort_column;
    if (!name || sort_rows(t, name + (name[0] == '-'), name[0] == '-'))
        return true;
    gc_error message;
    gc_error_set(&message, "'%.100s' is not one of", name);
    for (size_t at = 0; at < t->n_columns; at++)
        gc_error_append(&message, "%s %s", at ? "," : "", t->columns[at].name);
    complain("--sort", message.message);
    return false;
}

/* Models as people see them: in the order of the data, under a short label. */
typedef struct gallery {
    const gc_zoo_entry **entries;
    const char **labels;
    size_t count;
} gallery;

static gallery arrange(document *d, const gc_zoo *zoo) {
    gallery g = {document_alloc(d, zoo->n_entries, sizeof(gc_zoo_entry *)),
                 document_alloc(d, zoo->n_entries, sizeof *g.labels), 0};
    const char *first = NULL;
    size_t shared = 0; /* the folders that all plain paths start with */
    for (const gc_zoo_entry *entry = zoo->entries; entry < zoo->entries + zoo->n_entries; entry++) {
        if (entry->store_name)
            continue;
        shared = first ? shared : (size_t)(gc_base_name(entry->path) - entry->path);
        first = first ? first : entry->path;
        while (shared > 0 && (first[shared - 1] != '/' || strncmp(first, entry->path, shared) != 0))
            shared--;
    }
    bool *is_placed = document_alloc(d, zoo->n_entries, sizeof *is_placed);
    for (size_t i = 0; i < d->data->n_rows; i++) {
        size_t index = d->data->rows[i].tag;
        const gc_zoo_entry *entry = &zoo->entries[index];
        if (is_placed[index])
            continue;
        is_placed[index] = true;
        g.entries[g.count] = entry;
        g.labels[g.count++] = entry->store_name ? entry->store_name : entry->path + shared;
    }
    return g;
}

static void add_overview(document *d, const gallery *g) {
    table *t = add_table(d, TABLE_PLAIN, NULL);
    for (size_t i = 0; i < g->count; i++) {
        const gc_zoo_entry *entry = g->entries[i];
        const gc_row *total = has_rows(entry) ? entry->total->rows : &(gc_row){0};
        const gc_counts *counts = &total->sum.counts;
        const gc_type_sum *main_type = total->types;
        for (size_t k = 1; k < total->n_types; k++)
            if (total->types[k].sum.n_tensors > main_type->sum.n_tensors) /* by weights, an embedding could win */
                main_type = &total->types[k];
        add_row(t);
        put_text(t, "model", g->labels[i]);
        put_text(t, "class", main_type ? gc_class_name(entry->headline) : NULL);
        mark_optional(t);
        if (main_type)
            put_text(t, "type", document_format(d, "%s%s", main_type->type->name, total->n_types > 1 ? "+" : ""));
        else
            put_text(t, "type", entry->rows ? "no tensors" : "error")->tone = entry->rows ? TONE_QUIET : TONE_BAD;
        if (main_type)
            put_count(t, "weights", gc_counts_weights(counts));
        else
            put_empty(t, "weights");
        mark_optional(t);
        put_shares(t, counts);
        put_signs(t, counts);
    }
}

static void add_notes(document *d, const gallery *g, bool all_classes) {
    gc_type_sum *types = document_alloc(d, gc_type_count(), sizeof *types);
    size_t n_types = 0;
    for (size_t i = 0; i < g->count; i++)
        for (size_t k = 0; has_rows(g->entries[i]) && k < g->entries[i]->total->rows->n_types; k++) {
            const gc_type *type = g->entries[i]->total->rows->types[k].type;
            types[gc_type_index(type)].type = type;
        }
    for (size_t i = 0; i < gc_type_count(); i++)
        if (types[i].type)
            types[n_types++] = types[i];
    add_text(d, TONE_QUIET,
             all_classes ? "Each row covers every class of its model."
                         : "Each row covers its model's headline class: the one with the most weights inside layers.");
    add_format_notes(d, types, n_types);
    for (size_t i = 0; i < g->count; i++)
        if (g->entries[i]->rotated)
            add_rotation_note(d, g->labels[i]);
}

static void add_map(document *d, const gallery *g, const gc_keys *keys) {
    size_t n_points = 0;
    for (size_t i = 0; i < g->count; i++)
        n_points += has_rows(g->entries[i]) ? g->entries[i]->rows->n_rows : 0;
    heat_point *points = document_alloc(d, n_points, sizeof *points), *next = points;
    for (size_t i = 0; i < g->count; i++)
        for (size_t k = 0; has_rows(g->entries[i]) && k < g->entries[i]->rows->n_rows; k++)
            *next++ = (heat_point){g->labels[i], &g->entries[i]->rows->rows[k]};
    const char *by = gc_key_name(keys->keys[0]);
    for (size_t k = 1; k < keys->count; k++)
        by = document_format(d, "%s and %s", by, gc_key_name(keys->keys[k]));
    add_heat_map(d, document_format(d, "Zeros by %s, %%", by), "model", keys, points, n_points);
}

static void add_problems(document *d, const gallery *g) {
    table *list = NULL;
    for (size_t i = 0; i < g->count; i++) {
        const gc_zoo_entry *entry = g->entries[i];
        if (entry->status == GC_ZOO_OK)
            continue;
        list = list ? list : add_table(d, TABLE_LIST, NULL);
        add_row(list);
        put_text(list, "status", status_names[entry->status])->tone =
            entry->status == GC_ZOO_ERROR ? TONE_BAD : TONE_WARNING;
        put_text(list, "model", g->labels[i])->tone = TONE_STRONG;
        put_text(list, "cause", entry->error);
    }
}

static void add_report(const request *r, document *d, const gc_zoo *zoo, const gc_zoo_options *wanted) {
    gallery g = arrange(d, zoo);
    add_title(d, document_format(d, "Signs of the weights in %s model%s", GC_COMMAS(g.count), gc_plural(g.count)));
    if (g.count == 0)
        return;
    add_overview(d, &g);
    add_notes(d, &g, wanted->all_classes);
    if (wanted->keys.count > 0)
        add_map(d, &g, &wanted->keys);
    for (size_t i = 0; r->format == FORMAT_HTML && i < g.count; i++)
        for (size_t k = 0; has_rows(g.entries[i]) && k < g.entries[i]->total->rows->n_types; k++)
            if (g.entries[i]->total->rows->types[k].codes)
                add_histogram(d, g.labels[i], &g.entries[i]->total->rows->types[k]);
    add_problems(d, &g);
}

static exit_status report(const request *r, document *d, const gc_zoo *zoo, const gc_zoo_options *wanted) {
    exit_status status =
        zoo->n_entries ? EXIT_FINE : complain(r->n_operands == 1 ? r->operands[0] : NULL, "no models were found");
    for (size_t i = 0; i < zoo->n_walk_errors; i++)
        status = complain(NULL, zoo->walk_errors[i]);
    for (size_t i = 0; i < zoo->n_entries; i++) {
        const gc_zoo_entry *entry = &zoo->entries[i];
        /* People see a line for each model, so its total is what they sort by. */
        const gc_rows *rows = r->keys.count && !is_for_people(r) ? entry->rows : entry->total;
        if (!check_not_output(r, entry->path))
            return EXIT_TROUBLE;
        if (entry->status != GC_ZOO_OK)
            status = complain(entry->path, entry->error);
        for (size_t k = 0; k < (has_rows(entry) ? rows->n_rows : 1); k++)
            put_data_row(r, d->data, entry, has_rows(entry) ? &rows->rows[k] : NULL)->tag = i;
    }
    sort_data(r, d->data);
    if (is_for_people(r))
        add_report(r, d, zoo, wanted);
    return worse(status, write_document(r, d));
}

exit_status run_zoo(const request *r, gc_engine *engine, document *d) {
    bool is_page = r->format == FORMAT_HTML;
    gc_zoo_options wanted = {
        .open = r->open,
        .filter = r->filter,
        .keys = is_page && r->keys.count == 0 ? (gc_keys){{GC_BY_ROLE}, 1} : r->keys,
        .all_codes = is_page,
        .all_classes = (r->has_keys && r->keys.count == 0) || gc_keys_have(&r->keys, GC_BY_CLASS),
    };
    put_data_row(r, d->data, &(gc_zoo_entry){0}, NULL);
    drop_row(d->data);
    if (!sort_data(r, d->data))
        return EXIT_TROUBLE;
    gc_error error;
    gc_zoo *zoo = gc_zoo_survey(engine, r->operands, r->n_operands, &wanted, &error);
    exit_status status = zoo ? report(r, d, zoo, &wanted) : complain(NULL, error.message);
    gc_zoo_free(zoo);
    return status;
}
