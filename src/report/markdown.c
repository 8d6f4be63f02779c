/* GitHub's Markdown. */
#include "report/writers.h"

#include <ctype.h>
#include <string.h>

static bool is_alphanumeric(char c) {
    return (uint8_t)c < 0x80 && isalnum(c);
}

/* Besides markup, GitHub makes links of addresses and of @names. An entity or a zero-width space breaks those. */
static void write_escaped(FILE *out, const char *text) {
    for (const char *at = text; *at; at++) {
        bool is_inside_word = at > text && is_alphanumeric(at[-1]) && is_alphanumeric(at[1]);
        if (strchr("<>&", *at))
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
        else if (*at == '@')
            fputs("@&#8203;", out);
        else if ((*at == ':' && at[1] == '/') || (*at == '.' && at - text >= 3 && strncmp(at - 3, "www", 3) == 0))
            fprintf(out, "&#%d;", *at);
        else if (strchr("\\`*[]|~#$", *at) || (*at == '_' && !is_inside_word))
            fprintf(out, "\\%c", *at);
        else
            fputc(*at, out);
    }
}

static void write_toned(FILE *out, const char *text, bool is_bold) {
    fputs(is_bold && text[0] ? "**" : "", out);
    write_escaped(out, text);
    fputs(is_bold && text[0] ? "**" : "", out);
}

static void write_table(document *d, const table *t, FILE *out) {
    cell_kind *kinds = document_alloc(d, t->n_columns, sizeof *kinds);
    if (t->name) {
        write_toned(out, printable(d, t->name), true);
        fputs("\n\n", out);
    }
    for (size_t at = 0; at < t->n_columns; at++) {
        kinds[at] = column_kind(t, at);
        if (is_picture(kinds[at]))
            continue;
        fputs("| ", out);
        write_escaped(out, printable(d, t->columns[at].name));
        fputc(' ', out);
    }
    fputs("|\n", out);
    for (size_t at = 0; at < t->n_columns; at++)
        fputs(is_picture(kinds[at]) ? "" : kinds[at] == CELL_TEXT ? "|---" : "|--:", out);
    fputs("|\n", out);
    for (const row *r = t->rows; r < t->rows + t->n_rows; r++) {
        for (size_t at = 0; at < t->n_columns; at++) {
            number_text buffer;
            if (is_picture(kinds[at]))
                continue;
            fputs("| ", out);
            write_toned(out, readable_text(d, &r->cells[at], &buffer), r->is_total || r->cells[at].tone == TONE_BAD);
            fputc(' ', out);
        }
        fputs("|\n", out);
    }
}

void write_markdown(document *d, FILE *out) {
    for (const block *b = d->blocks; b; b = b->next) {
        fputs(b == d->blocks ? "" : "\n", out);
        if (b->kind == BLOCK_TABLE) {
            write_table(d, &b->table, out);
            continue;
        }
        fputs(b->kind == BLOCK_TITLE ? "### " : "", out);
        write_toned(out, printable(d, b->text), b->kind == BLOCK_TEXT && b->tone >= TONE_STRONG);
        fputc('\n', out);
    }
}
