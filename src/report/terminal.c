/* The table format. On a terminal it gets bars and colour, and is fitted to the width; no text is ever cut off. */
#include "base/text.h"
#include "report/writers.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    GAP = 2,
    INDENT = 2,
    WIDEST_BAR = 24,
    NARROWEST_BAR = 10,
    NARROWEST_TEXT = 14,
    WIDEST_NAME = 72,
    USUAL_WIDTH = 80,
    WIDEST_MAP = 160
};

typedef struct screen {
    document *document;
    FILE *out;
    bool is_terminal, has_colour, has_locale;
    size_t width;   /* unlimited unless a terminal */
    size_t x, owed; /* the cursor, and the spaces that are written only if something follows them */
} screen;

/* A column as it is shown; a width of 0 hides it. */
typedef struct shown {
    size_t width;
    cell_kind kind;
} shown;

static size_t text_width(screen *s, const char *text) {
    size_t width = 0;
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        uint32_t character;
        length = gc_max(gc_utf8_decode(text, left, &character), 1);
        if (character >= 0x300 && !s->has_locale) { /* loading it takes longer than a small census */
            setlocale(LC_CTYPE, "C.UTF-8");
            s->has_locale = true;
        }
        int columns = character < 0x300 ? 1 : wcwidth((wchar_t)character);
        width += columns < 0 ? 1 : (size_t)columns;
    }
    return width;
}

static void move_to(screen *s, size_t x) {
    s->owed += x > s->x ? x - s->x : 0;
    s->x = gc_max(s->x, x);
}

static void end_line(screen *s) {
    fputc('\n', s->out);
    s->x = s->owed = 0;
}

static void write_styled(screen *s, const char *style, const char *text, size_t n_repeats) {
    if (!text[0] || n_repeats == 0)
        return;
    for (; s->owed > 0; s->owed--)
        putc_unlocked(' ', s->out);
    if (s->has_colour && style)
        fprintf(s->out, "\033[%sm", style);
    for (size_t i = 0; i < n_repeats; i++)
        fputs(text, s->out);
    if (s->has_colour && style)
        fputs("\033[0m", s->out);
    s->x += n_repeats * text_width(s, text);
}

static void write_toned(screen *s, tone text_tone, const char *text) {
    static const char *const styles[] = {NULL, "2", "1", "1;32", "33", "1;31"};
    write_styled(s, styles[text_tone], text, 1);
}

/* Lines break at spaces; in a text with items three spaces apart, only between those. */
static void write_wrapped(screen *s, tone text_tone, const char *text, size_t indent) {
    const char *separator = strstr(text, "   ") ? "   " : " ";
    move_to(s, indent);
    for (const char *at = text; *at;) {
        const char *end = s->is_terminal ? strstr(at, separator) : NULL;
        const char *word = document_format(s->document, "%.*s", (int)(end ? (size_t)(end - at) : strlen(at)), at);
        if (at > text && s->x + text_width(s, word) > s->width) {
            end_line(s);
            move_to(s, indent);
        }
        write_toned(s, text_tone, word);
        move_to(s, s->x + strlen(separator));
        at += strlen(word) + (end ? strlen(separator) : 0);
    }
    end_line(s);
}

static void write_signs(screen *s, const cell *c, size_t width) {
    static const char *const glyphs[GC_N_SIGNS] = {"▓", "░", "█"};
    static const char *const styles[GC_N_SIGNS] = {"38;5;208", "38;5;245", "38;5;32"}; /* orange, grey, blue */
    size_t neg = (size_t)lroundf(c->shares[GC_NEG] * (float)width);
    size_t pos = gc_min((size_t)lroundf(c->shares[GC_POS] * (float)width), width - neg);
    size_t all = (size_t)lroundf((c->shares[GC_NEG] + c->shares[GC_ZERO] + c->shares[GC_POS]) * (float)width);
    size_t lengths[GC_N_SIGNS] = {neg, c->shares[GC_ZERO] > 0 && all > neg + pos ? all - neg - pos : 0, pos};
    for (gc_sign sign = 0; sign < GC_N_SIGNS; sign++)
        write_styled(s, styles[sign], glyphs[sign], lengths[sign]);
}

static void write_meter(screen *s, double fraction, size_t width) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length = (size_t)lround(8 * fraction * (double)width);
    write_styled(s, "38;5;32", "█", length / 8);
    write_styled(s, "38;5;32", eighths[length % 8], 1);
}

enum { N_SHADES = 5, SHADE_WIDTH = 2 };

static void write_shade(screen *s, size_t shade) {
    static const char *const glyphs[N_SHADES] = {"·", "░", "▒", "▓", "█"};
    write_styled(s, "38;5;32", glyphs[shade], SHADE_WIDTH);
}

static size_t cell_width(screen *s, const cell *c) {
    number_text buffer;
    if (is_picture(c->kind))
        return s->is_terminal ? WIDEST_BAR : 0;
    return text_width(s, readable_text(s->document, c, &buffer)) + (c->kind == CELL_HEAT ? SHADE_WIDTH : 0);
}

static size_t indent_of(const table *t, size_t at) {
    return at == 0 && t->kind == TABLE_SECTION ? INDENT : 0;
}

static void measure(screen *s, const table *t, shown *columns) {
    for (size_t at = 0; at < t->n_columns; at++) {
        shown *c = &columns[at];
        c->kind = c->kind == CELL_EMPTY ? column_kind(t, at) : c->kind;
        c->width =
            gc_max(c->width, t->kind == TABLE_LIST ? 0 : text_width(s, printable(s->document, t->columns[at].name)));
        for (size_t i = 0; i < t->n_rows; i++)
            c->width = gc_max(c->width, indent_of(t, at) + cell_width(s, &t->rows[i].cells[at]));
        c->width = c->kind == CELL_TEXT ? gc_min(c->width, WIDEST_NAME) : c->width;
    }
}

static size_t excess(const screen *s, const shown *columns, size_t n_columns) {
    size_t total = 0;
    for (size_t at = 0; at < n_columns; at++)
        total += columns[at].width ? columns[at].width + GAP : 0;
    return total > GAP && total - GAP > s->width ? total - GAP - s->width : 0;
}

static void narrow(const screen *s, shown *columns, size_t n_columns, size_t at, size_t least) {
    size_t *width = &columns[at].width;
    *width -= *width > least ? gc_min(excess(s, columns, n_columns), *width - least) : 0;
}

/* Gives up, in turn: the length of bars, optional columns, bars, and the width of text, which then takes two lines. */
static void fit(const screen *s, const table *t, shown *columns) {
    size_t n = t->n_columns, widest_text = 0;
    for (size_t at = 0; at < n; at++)
        if (is_picture(columns[at].kind))
            narrow(s, columns, n, at, NARROWEST_BAR);
    for (size_t at = 0; at < n; at++)
        if (t->columns[at].is_optional && excess(s, columns, n))
            columns[at].width = 0;
    for (size_t at = 0; at < n; at++) {
        if (is_picture(columns[at].kind) && excess(s, columns, n))
            columns[at].width = 0;
        if (columns[at].kind == CELL_TEXT && columns[at].width > columns[widest_text].width)
            widest_text = at;
    }
    if (columns[widest_text].kind == CELL_TEXT)
        narrow(s, columns, n, widest_text, NARROWEST_TEXT);
}

/* `r` is NULL for the header. */
static void write_line(screen *s, const table *t, const row *r, const shown *columns, const range ranges[2]) {
    size_t x = 0;
    for (size_t at = 0; at < t->n_columns; at++) {
        cell c = r ? r->cells[at] : (cell){CELL_TEXT, at == 0 ? TONE_STRONG : TONE_QUIET, .text = t->columns[at].name};
        size_t width = columns[at].width;
        if (width == 0)
            continue;
        if (s->x + 1 > x && at > 0 && c.kind != CELL_EMPTY)
            end_line(s);
        bool is_left = columns[at].kind == CELL_TEXT || is_picture(c.kind);
        move_to(s, is_left ? x + (r ? indent_of(t, at) : 0) : x + width - gc_min(cell_width(s, &c), width));
        number_text buffer;
        write_toned(s, r && r->is_total ? TONE_STRONG : c.tone, readable_text(s->document, &c, &buffer));
        if (c.kind == CELL_SIGNS)
            write_signs(s, &c, width);
        else if (c.kind == CELL_METER)
            write_meter(s, place_in(ranges[0], &c), width);
        else if (c.kind == CELL_HEAT)
            write_shade(s, gc_min((size_t)(place_in(ranges[1], &c) * N_SHADES), N_SHADES - 1));
        x += width + (t->kind == TABLE_HEAT_MAP && at > 0 ? 1 : GAP);
    }
    end_line(s);
}

static void write_lines(screen *s, const table *t, const shown *columns) {
    const range ranges[2] = {range_of(t, CELL_METER), range_of(t, CELL_HEAT)};
    write_line(s, t, NULL, columns, ranges);
    for (size_t i = 0; i < t->n_rows; i++) {
        bool has_content = t->kind != TABLE_HEAT_MAP; /* a band of a map leaves out the rows that it has nothing of */
        for (size_t at = 1; !has_content && at < t->n_columns; at++)
            has_content = columns[at].width && t->rows[i].cells[at].kind != CELL_EMPTY;
        if (has_content)
            write_line(s, t, &t->rows[i], columns, ranges);
    }
}

/* A map wider than the screen comes in bands, each with the labels again. */
static void write_heat_map(screen *s, const table *t, shown *columns) {
    shown *band = document_alloc(s->document, t->n_columns, sizeof *band);
    size_t width = s->is_terminal ? s->width : (size_t)WIDEST_MAP;
    band[0] = (shown){gc_min(columns[0].width, width / 2), CELL_TEXT};
    for (size_t at = 1; at < t->n_columns;) {
        size_t first = at;
        for (size_t x = band[0].width + GAP; at < t->n_columns && (at == first || x + columns[at].width <= width);
             at++) {
            band[at] = columns[at];
            x += columns[at].width + 1;
        }
        write_lines(s, t, band);
        memset(band + first, 0, (at - first) * sizeof *band);
        end_line(s);
    }
    range r = range_of(t, CELL_HEAT);
    for (size_t shade = 0; shade < N_SHADES && r.least < r.greatest; shade++) {
        write_toned(s, TONE_QUIET,
                    shade ? "" : document_format(s->document, "%s ", readable_number(CELL_PERCENT, r.least).text));
        write_shade(s, shade);
    }
    move_to(s, s->x ? s->x + 1 : 0);
    write_toned(s, TONE_QUIET, r.least < r.greatest ? readable_number(CELL_PERCENT, r.greatest).text : "");
    end_line(s);
}

static void write_list(screen *s, const table *t, const shown *columns) {
    size_t last = t->n_columns - 1;
    for (const row *r = t->rows; r < t->rows + t->n_rows; r++) {
        number_text buffer;
        for (size_t at = 0, x = INDENT; at < last; x += columns[at].width ? columns[at].width + GAP : 0, at++) {
            move_to(s, at == 0 ? x : gc_max(x, s->x + (r->cells[at].kind == CELL_EMPTY ? 0U : GAP)));
            write_toned(s, r->cells[at].tone, readable_text(s->document, &r->cells[at], &buffer));
        }
        size_t indent = s->is_terminal ? columns[0].width + INDENT + GAP : s->x + GAP;
        if (!s->is_terminal)
            indent = gc_max(indent, excess(&(screen){.width = 0}, columns, last) + INDENT + GAP);
        else
            end_line(s);
        write_wrapped(s, TONE_PLAIN, readable_text(s->document, &r->cells[last], &buffer),
                      gc_min(indent, s->width / 3));
    }
}

static bool is_section(const block *b) {
    return b->kind == BLOCK_TABLE && b->table.kind == TABLE_SECTION;
}

/* Sections share their widths, up to the next title. */
static void write_table(screen *s, const block *b, shown **section_columns) {
    const table *t = &b->table;
    shown *columns = is_section(b) ? *section_columns : NULL;
    if (!columns) {
        columns = document_alloc(s->document, t->n_columns, sizeof *columns);
        measure(s, t, columns);
        for (const block *later = b->next; is_section(b) && later && later->kind != BLOCK_TITLE; later = later->next)
            if (is_section(later))
                measure(s, &later->table, columns);
        if (t->kind != TABLE_LIST && t->kind != TABLE_HEAT_MAP)
            fit(s, t, columns);
        *section_columns = is_section(b) ? columns : *section_columns;
    }
    if (t->name)
        write_wrapped(s, TONE_STRONG, printable(s->document, t->name), 0);
    if (t->kind == TABLE_LIST)
        write_list(s, t, columns);
    else if (t->kind == TABLE_HEAT_MAP)
        write_heat_map(s, t, columns);
    else
        write_lines(s, t, columns);
}

static void write_blocks(document *d, FILE *out, bool only_verdicts) {
    const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");
    struct winsize size;
    screen s = {d, out, .is_terminal = isatty(fileno(out)), .width = SIZE_MAX};
    s.has_colour = s.is_terminal && !(no_colour && no_colour[0]) && !(term && strcmp(term, "dumb") == 0);
    if (s.is_terminal)
        s.width = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
    shown *section_columns = NULL;
    const block *previous = NULL;
    for (const block *b = d->blocks; b; b = b->next) {
        if (only_verdicts && !b->is_verdict)
            continue;
        if (previous && !only_verdicts &&
            (b->kind != BLOCK_TEXT || previous->kind == BLOCK_TABLE || b->tone >= TONE_STRONG))
            end_line(&s);
        section_columns = b->kind == BLOCK_TITLE ? NULL : section_columns;
        if (b->kind == BLOCK_TABLE)
            write_table(&s, b, &section_columns);
        else
            write_wrapped(&s, b->tone, printable(d, b->text), section_columns && b->tone == TONE_QUIET ? INDENT : 0);
        previous = b;
    }
}

void write_terminal(document *d, FILE *out) {
    write_blocks(d, out, false);
}

void write_verdicts(document *d, FILE *out) {
    write_blocks(d, out, true);
}
