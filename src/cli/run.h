/* The commands, and the parts of reports that they share. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/output.h"

/* Each fills in the document and writes it. */
typedef exit_status command_function(const request *r, gc_engine *engine, document *d);
command_function run_census, run_snapshot, run_diff, run_check, run_zoo, run_simulate, run_types;

static inline exit_status worse(exit_status a, exit_status b) {
    return a > b ? a : b;
}

static inline bool is_for_people(const request *r) {
    return r->format != FORMAT_CSV && r->format != FORMAT_JSON;
}

/* These complain where they fail. */
gc_model *open_model(const request *r, const char *path);
gc_model *open_and_select(const request *r, const char *path);

/* Complains of skipped tensors, and remarks on a model with none at all. */
exit_status remark_on_model(const request *r, const gc_model *model);

/* "" where the label has no layer or no expert. */
const char *key_text(document *d, gc_key key, const gc_label *label);

/* A column for each key but `except`. A NULL label gives empty cells. */
void put_keys(table *t, const gc_keys *keys, gc_key except, const gc_label *label);

/* For people: the keys, or with a NULL label `otherwise`. There is always at least one column. */
void put_labels(table *t, const gc_keys *keys, const gc_label *label, const char *otherwise);

/* The columns from `types` to `balance`. A NULL row gives empty cells. */
void put_census_columns(table *t, const gc_row *r);

/* For people: the shares of the signs. */
void put_shares(table *t, const gc_counts *counts);

const char *type_names(document *d, const gc_row *r, const char *separator);

void add_histogram(document *d, const char *caption, const gc_type_sum *of_type);

/* What a reader must know of these types, so as not to take a fact about a format for one about training. */
void add_format_notes(document *d, const gc_type_sum *types, size_t n_types);
void add_rotation_note(document *d, const char *subject);

/* Points of a heat map of zeros, grouped by line. Columns are made from their labels. */
typedef struct heat_point {
    const char *line; /* the same pointer throughout one line */
    const gc_row *row;
} heat_point;

void add_heat_map(document *d, const char *caption, const char *line_name, const gc_keys *column_keys,
                  const heat_point *points, size_t n_points);

#endif
