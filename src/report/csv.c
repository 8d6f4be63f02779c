/* The quoting of RFC 4180. Lines end with LF alone, so that cut and awk see a clean last column. */
#include "report/writers.h"

#include <string.h>

/* A lone "-" is the path of standard input, and no formula. */
static bool starts_formula(const char *text) {
    const char *first = text + strspn(text, " ");
    return *first && strchr("=+-@", *first) && strcmp(text, "-") != 0;
}

static void write_text(FILE *out, const char *text) {
    /* Spreadsheets in many countries split at semicolons, which would start a new cell inside the text. */
    const char *quote = strpbrk(text, ",\";") ? "\"" : "";
    fputs(quote, out);
    if (starts_formula(text))
        putc_unlocked('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', out);
        putc_unlocked(*text, out);
    }
    fputs(quote, out);
}

void write_csv(document *d, FILE *out) {
    const table *t = &d->data[0];
    for (size_t at = 0; at < t->n_columns; at++)
        fprintf(out, "%s%s", t->columns[at].name, at + 1 < t->n_columns ? "," : "\n");
    for (size_t i = 0; i < t->n_rows; i++)
        for (size_t at = 0; at < t->n_columns; at++) {
            const cell *c = &t->rows[i].cells[at];
            number_text buffer;
            if (c->kind == CELL_TEXT)
                write_text(out, printable(d, c->text));
            else
                fputs(exact_text(d, c, &buffer), out);
            putc_unlocked(at + 1 < t->n_columns ? ',' : '\n', out);
        }
}
