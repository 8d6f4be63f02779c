#include "report/document.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void *document_alloc(document *d, size_t count, size_t size) {
    return checked(gc_arena_alloc(&d->arena, count * size));
}

const char *document_format(document *d, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = checked(gc_arena_vformat(&d->arena, format, arguments));
    va_end(arguments);
    return text;
}

void document_start(document *d) {
    *d = (document){.data = {{d, .name = "rows"}, {d}}};
}

static void free_table(table *t) {
    free(t->rows);
    free(t->columns);
}

void document_free(document *d) {
    for (block *b = d->blocks; b; b = b->next)
        free_table(&b->table);
    for (size_t i = 0; i < GC_LENGTH(d->data); i++)
        free_table(&d->data[i]);
    gc_arena_free(&d->arena);
}

static block *add_block(document *d, block content) {
    block *b = document_alloc(d, 1, sizeof *b);
    *b = content;
    *(d->last_block ? &d->last_block->next : &d->blocks) = b;
    return d->last_block = b;
}

block *add_title(document *d, const char *text) {
    return add_block(d, (block){.kind = BLOCK_TITLE, .tone = TONE_STRONG, .text = document_format(d, "%s", text)});
}

block *add_text(document *d, tone text_tone, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = checked(gc_arena_vformat(&d->arena, format, arguments));
    va_end(arguments);
    return add_block(d, (block){.kind = BLOCK_TEXT, .tone = text_tone, .text = text});
}

table *add_table(document *d, table_kind kind, const char *caption) {
    return &add_block(d, (block){.kind = BLOCK_TABLE, .table = {d, kind, caption}})->table;
}

static void grow(void *array, size_t count, size_t size) {
    gc_error ignored;
    checked(gc_grow(array, count, size, &ignored) ? array : NULL);
}

row *add_row(table *t) {
    grow(&t->rows, t->n_rows, sizeof *t->rows);
    t->rows[t->n_rows] = (row){document_alloc(t->document, t->n_columns, sizeof(cell)), .tag = t->n_rows};
    t->n_filled = 0;
    return &t->rows[t->n_rows++];
}

void drop_row(table *t) {
    t->n_rows--;
}

static cell *put(table *t, const char *name, cell content) {
    row *last = &t->rows[t->n_rows - 1];
    size_t at = t->n_filled++;
    if (at == t->n_columns) {
        grow(&t->columns, at, sizeof *t->columns);
        t->columns[t->n_columns++] = (column){.name = name};
        if ((at & (at - 1)) == 0) /* the first row grows as the columns do */
            last->cells = memcpy(document_alloc(t->document, 2 * at + 1, sizeof(cell)), last->cells, at * sizeof(cell));
    }
    last->cells[at] = content;
    return &last->cells[at];
}

cell *put_empty(table *t, const char *name) {
    return put(t, name, (cell){.kind = CELL_EMPTY});
}

cell *put_text(table *t, const char *name, const char *text) {
    if (!text || !text[0])
        return put_empty(t, name);
    /* A model's path or a tensor's name often stands in many rows running. */
    const cell *above = t->n_rows > 1 ? &t->rows[t->n_rows - 2].cells[t->n_filled] : NULL;
    bool repeats = above && above->kind == CELL_TEXT && strcmp(above->text, text) == 0;
    return put(t, name,
               (cell){CELL_TEXT, .text = repeats ? above->text : checked(gc_arena_string(&t->document->arena, text))});
}

cell *put_count(table *t, const char *name, uint64_t count) {
    return put(t, name, (cell){CELL_COUNT, .count = count});
}

cell *put_integer(table *t, const char *name, int64_t integer) {
    return put(t, name, (cell){CELL_INTEGER, .integer = integer});
}

cell *put_real(table *t, const char *name, cell_kind kind, double real) {
    return isfinite(real) ? put(t, name, (cell){kind, .real = real + 0.0}) : put_empty(t, name);
}

cell *put_signs(table *t, const gc_counts *counts) {
    cell bar = {.kind = CELL_SIGNS};
    for (gc_sign sign = 0; sign < GC_N_SIGNS; sign++)
        bar.shares[sign] = (float)fmax(gc_counts_fraction(counts, sign), 0);
    return put(t, "", bar);
}

void mark_optional(table *t) {
    t->columns[t->n_filled - 1].is_optional = true;
}

typedef struct sort_key {
    const cell *cell;
    int direction;
    size_t index;
    row row;
} sort_key;

static int compare_sort_keys(const void *first, const void *second) {
    const sort_key *x = first, *y = second;
    const cell *a = x->cell, *b = y->cell;
    int order = GC_ORDER(a->kind == CELL_EMPTY, b->kind == CELL_EMPTY);
    if (order == 0 && a->kind != CELL_EMPTY)
        order = x->direction * (a->kind == CELL_TEXT      ? gc_compare_naturally(a->text, b->text)
                                : a->kind == CELL_COUNT   ? GC_ORDER(a->count, b->count)
                                : a->kind == CELL_INTEGER ? GC_ORDER(a->integer, b->integer)
                                                          : GC_ORDER(a->real, b->real));
    return order ? order : GC_ORDER(x->index, y->index);
}

bool sort_rows(table *t, const char *name, bool descending) {
    size_t at = 0;
    while (at < t->n_columns && strcmp(t->columns[at].name, name) != 0)
        at++;
    if (at == t->n_columns)
        return false;
    sort_key *keys = document_alloc(t->document, t->n_rows, sizeof *keys);
    for (size_t i = 0; i < t->n_rows; i++)
        keys[i] = (sort_key){&t->rows[i].cells[at], descending ? -1 : 1, i, t->rows[i]};
    gc_sort(keys, t->n_rows, sizeof *keys, compare_sort_keys);
    for (size_t i = 0; i < t->n_rows; i++)
        t->rows[i] = keys[i].row;
    return true;
}
