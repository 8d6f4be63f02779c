/* The one model behind every output format. A command fills in tables of data, which CSV and JSON write, or blocks for
 * people, which the terminal, Markdown and HTML show. Text goes in raw; each writer escapes it. */
#ifndef REPORT_DOCUMENT_H
#define REPORT_DOCUMENT_H

#include "base/arena.h"
#include "gguf_census/census.h"

#include <stdio.h>

typedef enum tone { TONE_PLAIN, TONE_QUIET, TONE_STRONG, TONE_GOOD, TONE_WARNING, TONE_BAD } tone;

typedef enum cell_kind {
    CELL_EMPTY,
    CELL_TEXT,
    CELL_COUNT,
    CELL_INTEGER,
    /* Real numbers, which differ in how people see them. */
    CELL_REAL,
    CELL_DECIMAL,
    CELL_PERCENT,
    CELL_POINTS,
    CELL_BYTES,
    CELL_TIMES,
    CELL_HEAT, /* a share, shaded by its place between the table's least and greatest */
    /* Pictures, for a terminal or a page only. */
    CELL_METER, /* a bar, as long against the longest as its value is */
    CELL_SIGNS,
} cell_kind;

typedef struct cell {
    cell_kind kind;
    tone tone;
    union {
        const char *text;
        uint64_t count;
        int64_t integer;
        double real;
        float shares[GC_N_SIGNS];
    };
} cell;

typedef struct row {
    cell *cells;
    size_t tag; /* for the command's own use */
    bool is_total;
} row;

typedef struct column {
    const char *name;
    bool is_optional; /* the first to go in a narrow terminal */
} column;

typedef enum table_kind {
    TABLE_PLAIN,
    TABLE_SECTION,   /* lines up with the sections before and after it */
    TABLE_LIST,      /* its last column is a sentence */
    TABLE_HEAT_MAP,  /* a label, then CELL_HEAT */
    TABLE_HISTOGRAM, /* a code first and a CELL_METER last */
} table_kind;

typedef struct table {
    struct document *document;
    table_kind kind;
    const char *name; /* its key in JSON, or its caption for people; may be NULL */
    column *columns;
    row *rows;
    size_t n_columns, n_rows, n_filled;
} table;

typedef enum block_kind { BLOCK_TITLE, BLOCK_TEXT, BLOCK_TABLE } block_kind;

typedef struct block {
    struct block *next;
    block_kind kind;
    tone tone;
    const char *text;
    table table;
    bool is_verdict; /* also goes to stderr when the blocks are not on stdout */
} block;

typedef struct document {
    gc_arena arena;
    block *blocks, *last_block;
    table data[2]; /* the first is "rows"; a second is for JSON only */
    const char *verdict;
} document;

/* The program's own allocations end it when they fail. */
void *checked(void *memory);
void *document_alloc(document *d, size_t count, size_t size);
const char *document_format(document *d, const char *format, ...) GC_PRINTF(2, 3);

void document_start(document *d);
void document_free(document *d);

block *add_title(document *d, const char *text);
block *add_text(document *d, tone text_tone, const char *format, ...) GC_PRINTF(3, 4);
table *add_table(document *d, table_kind kind, const char *caption);

/* Start a row, then put its cells in order. The first row's names make the columns, and stay if it is dropped. */
row *add_row(table *t);
void drop_row(table *t);
cell *put_empty(table *t, const char *name);
cell *put_text(table *t, const char *name, const char *text); /* copies it; "" and NULL are empty */
cell *put_count(table *t, const char *name, uint64_t count);
cell *put_integer(table *t, const char *name, int64_t integer);
cell *put_real(table *t, const char *name, cell_kind kind, double real); /* NaN and infinity are empty */
cell *put_signs(table *t, const gc_counts *counts);
void mark_optional(table *t); /* the column just put */

/* Stable, with empty cells last. False if there is no such column. */
bool sort_rows(table *t, const char *name, bool descending);

#endif
