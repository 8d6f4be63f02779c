/* Sums a census into rows. */
#include "census/grouping.h"
#include "decode/span.h"

#include <stdlib.h>

static bool is_split(const gc_tensor_census *t, const gc_keys *keys) {
    return t->n_experts > 0 && gc_keys_have(keys, GC_BY_EXPERT);
}

static const gc_tally *tally_of(const gc_member *member) {
    const gc_tensor_census *t = member->item;
    return is_split(t, member->keys) ? &t->experts[member->expert] : &t->total;
}

/* What a tensor stores after its last block goes to its last expert. */
static uint64_t bytes_of(const gc_member *member) {
    const gc_tensor_census *t = member->item;
    const gc_tensor *tensor = t->tensor;
    if (!is_split(t, member->keys))
        return tensor->n_bytes;
    uint64_t slice_bytes = gc_bytes_before(tensor->label.type, tensor->shape[0], tensor->n_weights / t->n_experts);
    return (size_t)member->expert + 1 < t->n_experts ? slice_bytes : tensor->n_bytes - slice_bytes * (t->n_experts - 1);
}

static void add_to_sum(gc_sum *sum, const gc_member *member) {
    sum->n_tensors++;
    sum->n_bytes += bytes_of(member);
    gc_counts_add(&sum->counts, &tally_of(member)->counts);
}

/* Keeps the row's types in the order of the type table. */
static gc_type_sum *find_type_sum(gc_row *row, const gc_type *type) {
    size_t at = 0;
    while (at < row->n_types && row->types[at].type < type)
        at++;
    if (at == row->n_types || row->types[at].type != type) {
        for (size_t i = row->n_types++; i > at; i--)
            row->types[i] = row->types[i - 1];
        row->types[at] = (gc_type_sum){.type = type};
    }
    return &row->types[at];
}

static bool fill_row(gc_rows *rows, gc_row *row, const gc_member *members, size_t n_members, gc_error *error) {
    gc_arena *arena = gc_owner_arena(rows);
    gc_label *label = &row->label;
    *label = gc_member_label(members);
    label->name = gc_arena_string(arena, label->name);
    label->role = gc_arena_string(arena, label->role);
    label->stack = gc_arena_string(arena, label->stack);
    size_t most_types = 1;
    for (size_t i = 1; i < n_members; i++)
        most_types += members[i].label->type != members[i - 1].label->type;
    row->types = gc_owner_array(rows, gc_min(most_types, gc_type_count()), sizeof *row->types, error);
    if (!row->types || !label->name || !label->role || !label->stack)
        return gc_fail_memory(error);

    for (const gc_member *member = members; member < members + n_members; member++) {
        gc_type_sum *of_type = find_type_sum(row, member->label->type);
        const uint64_t *codes = tally_of(member)->codes;
        size_t n_codes = codes ? of_type->type->n_codes : 0;
        add_to_sum(&row->sum, member);
        add_to_sum(&of_type->sum, member);
        if (n_codes && !of_type->codes && !(of_type->codes = gc_owner_array(rows, n_codes, sizeof *codes, error)))
            return false;
        for (size_t bin = 0; bin < n_codes; bin++)
            of_type->codes[bin] += codes[bin];
    }
    return true;
}

static bool add_members(gc_grouping *grouping, const gc_census *census, unsigned classes, gc_error *error) {
    for (const gc_tensor_census *t = census->tensors; t < census->tensors + census->n_tensors; t++) {
        const gc_label *label = &t->tensor->label;
        if ((classes == 0 || classes >> label->type->type_class & 1) &&
            !gc_grouping_add(grouping, label, is_split(t, grouping->keys) ? t->n_experts : 0, t, error))
            return false;
    }
    return true;
}

gc_rows *gc_census_rows(const gc_census *census, const gc_keys *keys, unsigned classes, gc_error *error) {
    gc_grouping grouping = {.keys = keys};
    gc_rows *rows = gc_owner_new(sizeof *rows, error);
    bool ok = rows && add_members(&grouping, census, classes, error) &&
              (rows->rows = gc_owner_array(rows, gc_grouping_sort(&grouping), sizeof *rows->rows, error));
    for (size_t start = 0, end; ok && start < grouping.n_members; start = end) {
        end = gc_group_end(&grouping, start);
        ok = fill_row(rows, &rows->rows[rows->n_rows++], grouping.members + start, end - start, error);
    }
    free(grouping.members);
    if (ok)
        return rows;
    gc_rows_free(rows);
    return NULL;
}

void gc_rows_free(gc_rows *rows) {
    gc_owner_free(rows);
}
