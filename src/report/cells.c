/* Cells as text. */
#include "base/text.h"
#include "report/writers.h"

#include <math.h>
#include <string.h>

const char *printable(document *d, const char *text) {
    const char *at = text;
    while (*at >= ' ' && *at <= '~')
        at++;
    if (!*at)
        return text;
    size_t n_bytes = strlen(text), used = 0;
    char *out = document_alloc(d, n_bytes + 1, 4);
    for (size_t i = 0, length; i < n_bytes; i += length ? length : 1) {
        uint32_t character;
        length = gc_utf8_decode(text + i, n_bytes - i, &character);
        if (length == 0 || gc_is_control(character))
            used += (size_t)snprintf(out + used, 7, length > 1 ? "\\u%04x" : "\\x%02x", character);
        else
            used += (size_t)snprintf(out + used, 5, "%.*s", (int)length, text + i);
    }
    return out;
}

/* A row of CSV is mostly counts, and printf would take longer over them than the census of a small tensor. */
static const char *digits_of(uint64_t count, bool is_negative, number_text *buffer) {
    char *at = buffer->text + sizeof buffer->text - 1;
    *at = '\0';
    do
        *--at = (char)('0' + count % 10);
    while (count /= 10);
    if (is_negative)
        *--at = '-';
    return at;
}

const char *exact_text(document *d, const cell *c, number_text *buffer) {
    switch (c->kind) {
    case CELL_EMPTY:
    case CELL_SIGNS:
        return "";
    case CELL_TEXT:
        return printable(d, c->text);
    case CELL_COUNT:
        return digits_of(c->count, false, buffer);
    case CELL_INTEGER:
        return digits_of(c->integer < 0 ? -(uint64_t)c->integer : (uint64_t)c->integer, c->integer < 0, buffer);
    default:
        snprintf(buffer->text, sizeof buffer->text, "%.10g", c->real);
        return buffer->text;
    }
}

number_text readable_number(cell_kind kind, double real) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    number_text n;
    size_t unit = 0;
    switch (kind) {
    case CELL_PERCENT: /* "none" and "all" are findings, so rounding must not make them */
        if ((real > 0 && real < 0.00005) || (real < 1 && real >= 0.99995))
            return real < 0.5 ? (number_text){"<0.01%"} : (number_text){">99.99%"};
        snprintf(n.text, sizeof n.text, "%.2f%%", 100 * real);
        break;
    case CELL_BYTES:
        for (; real >= 1024 && unit + 1 < GC_LENGTH(units); unit++)
            real /= 1024;
        snprintf(n.text, sizeof n.text, "%.*f %s", unit ? 2 : 0, real, units[unit]);
        break;
    case CELL_HEAT:
        snprintf(n.text, sizeof n.text, "%.1f", 100 * real);
        break;
    case CELL_POINTS:
        snprintf(n.text, sizeof n.text, real == 0 ? "%.2f" : "%+.2f", real);
        break;
    case CELL_TIMES:
        snprintf(n.text, sizeof n.text, "%.2f×", real);
        break;
    default:
        snprintf(n.text, sizeof n.text, kind == CELL_DECIMAL && fabs(real) < 1e6 ? "%.3f" : "%.4g", real);
    }
    return n;
}

const char *readable_text(document *d, const cell *c, number_text *buffer) {
    if (c->kind == CELL_COUNT)
        snprintf(buffer->text, sizeof buffer->text, "%s", GC_COMMAS(c->count));
    else if (c->kind >= CELL_REAL && !is_picture(c->kind))
        *buffer = readable_number(c->kind, c->real);
    else
        return is_picture(c->kind) ? "" : exact_text(d, c, buffer);
    return buffer->text;
}

cell_kind column_kind(const table *t, size_t at) {
    for (size_t i = 0; i < t->n_rows; i++)
        if (t->rows[i].cells[at].kind != CELL_EMPTY)
            return t->rows[i].cells[at].kind;
    return CELL_EMPTY;
}

range range_of(const table *t, cell_kind kind) {
    range r = {kind == CELL_METER ? 0 : INFINITY, -INFINITY};
    for (size_t i = 0; i < t->n_rows; i++)
        for (const cell *c = t->rows[i].cells; c < t->rows[i].cells + t->n_columns; c++)
            if (c->kind == kind)
                r = (range){fmin(r.least, c->real), fmax(r.greatest, c->real)};
    return r;
}

double place_in(range r, const cell *c) {
    return r.greatest > r.least ? (c->real - r.least) / (r.greatest - r.least) : 0;
}
