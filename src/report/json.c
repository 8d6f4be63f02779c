/* One object, with a line for each row. */
#include "base/text.h"
#include "report/writers.h"

static void write_row(document *d, const table *t, const row *r, FILE *out) {
    for (size_t at = 0; at < t->n_columns; at++) {
        const cell *c = &r->cells[at];
        number_text buffer;
        fputs(at ? ", \"" : "{\"", out);
        fputs(t->columns[at].name, out);
        fputs("\": ", out);
        if (c->kind == CELL_TEXT)
            gc_write_json_string(out, c->text);
        else
            fputs(c->kind == CELL_EMPTY ? "null" : exact_text(d, c, &buffer), out);
    }
    fputc('}', out);
}

void write_json(document *d, FILE *out) {
    fputc('{', out);
    if (d->verdict)
        fprintf(out, "\n  \"verdict\": \"%s\",", d->verdict);
    for (const table *t = d->data; t < d->data + GC_LENGTH(d->data) && t->name; t++) {
        fprintf(out, "%s\n  \"%s\": [", t == d->data ? "" : ",", t->name);
        for (size_t i = 0; i < t->n_rows; i++) {
            fputs(i ? ",\n    " : "\n    ", out);
            write_row(d, t, &t->rows[i], out);
        }
        fputs(t->n_rows ? "\n  ]" : "]", out);
    }
    fputs("\n}\n", out);
}
