/* The output formats, and what they share. */
#ifndef REPORT_WRITERS_H
#define REPORT_WRITERS_H

#include "report/document.h"

void write_terminal(document *d, FILE *out);
void write_verdicts(document *d, FILE *out); /* as the terminal has them */
void write_markdown(document *d, FILE *out);
void write_html(document *d, FILE *out);
void write_csv(document *d, FILE *out);
void write_json(document *d, FILE *out);

typedef struct number_text {
    char text[48];
} number_text;

/* The text, with control characters and stray bytes as \xNN or \uNNNN. */
const char *printable(document *d, const char *text);

/* Printable text or a number, for a program and for a person. The result may point into `buffer`. */
const char *exact_text(document *d, const cell *c, number_text *buffer);
const char *readable_text(document *d, const cell *c, number_text *buffer);

number_text readable_number(cell_kind kind, double real);

/* The kind of its first cell that is not empty. */
cell_kind column_kind(const table *t, size_t at);

static inline bool is_picture(cell_kind kind) {
    return kind == CELL_METER || kind == CELL_SIGNS;
}

typedef struct range {
    double least, greatest;
} range;

/* Over the table's cells of one kind. */
range range_of(const table *t, cell_kind kind);

/* From 0 to 1. */
double place_in(range r, const cell *c);

#endif
