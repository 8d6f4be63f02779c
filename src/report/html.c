/* One page that needs nothing else: no script, font or image. Orange, grey and blue, and the ramp of the heat maps,
 * stay distinct under the common kinds of colour blindness. */
#include "report/writers.h"

#include <math.h>
#include <string.h>

static const char *const style[] = {
    "*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}",
    "body{font:15px/1.45 system-ui,sans-serif;color:#1b1f24;background:#fff}",
    "body{max-width:64rem;margin:2rem auto;padding:0 1rem}i{font-style:normal}",
    "h1{font-size:1.3rem;margin:2.2rem 0 .4rem}h1,p,figcaption{overflow-wrap:anywhere}p{margin:.35rem 0}",
    "figure{margin:1.5rem 0 .6rem}figcaption{font-weight:600;margin-bottom:.4rem}.scroll{overflow-x:auto}",
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;width:100%}",
    "th,td{padding:.22rem .6rem;text-align:right;white-space:nowrap}.text{text-align:left}",
    "th{border-bottom:1.5px solid #1b1f24;font-weight:600}td{border-bottom:1px solid #e6e8eb}",
    ".section .text:first-child{width:26%}.section th{width:9%}.section .optional+th{width:14%}",
    ".list td{vertical-align:top}",
    ".list td:last-child{white-space:normal;min-width:16rem}.total td{font-weight:600;border-top:1px solid #1b1f24}",
    ".quiet{color:#57606a;font-size:.92em}.strong,.good,.bad{font-weight:600}",
    ".good{color:#00694d}.warning{color:#8a5a00}.bad{color:#b3400a}",
    "table th.picture,td.picture{width:26%;min-width:6rem;text-align:left}.bar{display:flex;height:.85rem}",
    ".neg{background:#e08214}.zero{background:#d4d7db}.pos,.meter{background:#2166ac}",
    ".key{font-weight:400;font-size:.85em}.key i{display:inline-block;width:.7em;height:.7em;margin:0 .3em 0 .7em}",
    ".key i:first-child{margin-left:0}.heat{width:auto}",
    ".heat th,.heat td{font-size:.78em;padding:.25rem .3rem;border:1px solid #fff;vertical-align:bottom}",
    ".heat.upright th:not(.text) span{writing-mode:vertical-rl;transform:rotate(180deg)}",
    ".heat th:not(.text),.heat td:not(.text){text-align:center}.heat .text{font-size:.9em;padding-right:.7rem}",
    ".heat.dense th:not(.text),.heat.dense td:not(.text){font-size:.66em;padding:.3rem .12rem}",
    ".ramp{display:inline-block;width:9rem;height:.7em;margin:0 .5em}",
    ".ramp{background:linear-gradient(90deg,#f4f8e0,#6fc0c0,#1b3a86)}",
    ".histogram{display:inline-block;vertical-align:top;width:19rem;max-width:100%;margin-right:1.4rem}",
    ".histogram figcaption{font-size:.9em}.bins{display:flex;height:7rem;margin:1.3rem 0}",
    ".bins div{flex:1;min-width:0;position:relative;display:flex;align-items:flex-end;border-bottom:1px solid #1b1f24}",
    ".bins i{flex:1;margin:0 8%;position:relative;min-width:0}",
    ".bins b,.bins small{position:absolute;left:50%;transform:translateX(-50%)}",
    ".bins b,.bins small{font-size:.72em;font-weight:400;white-space:nowrap}",
    ".bins b{bottom:100%}.bins small{top:100%;margin-top:.15rem;color:#57606a}",
    /* On a phone a bar goes under its row, and an item of a list becomes a paragraph. */
    "@media(max-width:40rem){body{font-size:13px;margin:1rem auto;padding:0 .6rem}h1{font-size:1.1rem;margin-top:1rem}",
    "table{font-size:11px}th,td{padding:.3rem .2rem}.optional,th.picture{display:none}tr{position:relative}",
    "table td.picture{position:absolute;left:0;bottom:0;width:100%;padding:0;border:0}.bar{height:3px}",
    ".section tr th,.section tr .optional+th,.section tr .text:first-child{width:auto}",
    ".list th{display:none}.list tr{display:block;margin-bottom:.6rem}",
    ".list td{display:inline;border:0;white-space:normal;font-size:13px}.list td:last-child{display:block}}",
};

static const char *const tone_classes[] = {"", "quiet", "strong", "good", "warning", "bad"};

static void write_escaped(FILE *out, const char *text) {
    for (; *text; text++)
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"' || *text == '\'')
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

static void write_heat_style(FILE *out, double place) {
    static const double stops[3][3] = {{244, 248, 224}, {111, 192, 192}, {27, 58, 134}};
    size_t from = place > 0.5;
    fputs(" style=\"background:#", out);
    for (size_t channel = 0; channel < 3; channel++) {
        double start = stops[from][channel], end = stops[from + 1][channel];
        fprintf(out, "%02lx", (unsigned long)lround(start + (end - start) * (2 * place - (double)from)));
    }
    fputs(place > 0.72 ? ";color:#fff\"" : "\"", out);
}

static void write_cell(document *d, const cell *c, const range ranges[2], FILE *out) {
    number_text buffer;
    if (c->kind == CELL_HEAT)
        write_heat_style(out, place_in(ranges[1], c));
    fputc('>', out);
    write_escaped(out, readable_text(d, c, &buffer));
    if (!is_picture(c->kind))
        return;
    fputs("<div class=\"bar\">", out);
    if (c->kind == CELL_METER)
        fprintf(out, "<i class=\"meter\" style=\"width:%.2f%%\"></i>", 100 * place_in(ranges[0], c));
    for (gc_sign sign = 0; c->kind == CELL_SIGNS && sign < GC_N_SIGNS; sign++)
        fprintf(out, "<i class=\"%s\" style=\"width:%.2f%%\"></i>", gc_sign_name(sign), 100 * (double)c->shares[sign]);
    fputs("</div>", out);
}

static void open_cell(FILE *out, const char *tag, const column *in, cell_kind kind, tone cell_tone) {
    fprintf(out, "<%s class=\"%s%s%s\"", tag,
            kind == CELL_TEXT  ? "text "
            : is_picture(kind) ? "picture "
                               : "",
            in->is_optional ? "optional " : "", tone_classes[cell_tone]);
}

static void write_table(document *d, const table *t, FILE *out) {
    static const char *const classes[] = {"", "section", "list", "heat", ""};
    const range ranges[2] = {range_of(t, CELL_METER), range_of(t, CELL_HEAT)};
    cell_kind *kinds = document_alloc(d, t->n_columns, sizeof *kinds);
    size_t header_bytes = 0;
    for (size_t at = 0; at < t->n_columns; at++)
        header_bytes += strlen(t->columns[at].name);
    fprintf(out, "<div class=\"scroll\"><table class=\"%s%s%s\">\n<tr>", classes[t->kind],
            t->n_columns > 24 ? " dense" : "", header_bytes > gc_max(80, 4 * t->n_columns) ? " upright" : "");
    for (size_t at = 0; at < t->n_columns; at++) {
        open_cell(out, "th", &t->columns[at], kinds[at] = column_kind(t, at), TONE_PLAIN);
        fputs("><span>", out);
        write_escaped(out, printable(d, t->columns[at].name));
        fputs("</span>", out);
        if (kinds[at] == CELL_SIGNS)
            fputs(
                "<span class=\"key\"><i class=\"neg\"></i>neg<i class=\"zero\"></i>zero<i class=\"pos\"></i>pos</span>",
                out);
        fputs("</th>", out);
    }
    for (const row *r = t->rows; r < t->rows + t->n_rows; r++) {
        fputs(r->is_total ? "</tr>\n<tr class=\"total\">" : "</tr>\n<tr>", out);
        for (size_t at = 0; at < t->n_columns; at++) {
            open_cell(out, "td", &t->columns[at], kinds[at], r->cells[at].tone);
            write_cell(d, &r->cells[at], ranges, out);
            fputs("</td>", out);
        }
    }
    fputs("</tr>\n</table></div>", out);
    if (ranges[1].least < ranges[1].greatest) {
        fputs("<p class=\"quiet\">", out);
        write_escaped(out, readable_number(CELL_PERCENT, ranges[1].least).text);
        fputs("<i class=\"ramp\"></i>", out);
        write_escaped(out, readable_number(CELL_PERCENT, ranges[1].greatest).text);
        fputs("</p>", out);
    }
}

/* Up to eight bins are labelled. The pointer shows the whole row of any. */
static void write_histogram(document *d, const table *t, FILE *out) {
    range shares = range_of(t, CELL_METER);
    size_t label_step = gc_divide_up(t->n_rows, 8);
    fputs("<div class=\"bins\">", out);
    for (size_t i = 0; i < t->n_rows; i++) {
        const cell *cells = t->rows[i].cells, *meter = &cells[t->n_columns - 1];
        number_text buffer;
        fputs("<div title=\"", out);
        for (size_t at = 0; at + 1 < t->n_columns; at++) {
            fprintf(out, "%s%s ", at ? ", " : "", t->columns[at].name);
            write_escaped(out, readable_text(d, &cells[at], &buffer));
        }
        fprintf(out, "\"><i class=\"meter\" style=\"height:%.2f%%\"><b>", 100 * place_in(shares, meter));
        write_escaped(out, t->n_rows <= 6 ? readable_number(CELL_PERCENT, meter->real).text : "");
        fputs("</b></i><small>", out);
        write_escaped(out, i % label_step ? "" : readable_text(d, &cells[0], &buffer));
        if (t->n_rows <= 4 && cells[1].kind != CELL_EMPTY)
            fprintf(out, " (%s%s)", cells[1].real > 0 ? "+" : "", readable_text(d, &cells[1], &buffer));
        fputs("</small></div>", out);
    }
    fputs("</div>", out);
}

static void write_block(document *d, const block *b, FILE *out) {
    const table *t = &b->table;
    if (b->kind != BLOCK_TABLE) {
        const char *tag = b->kind == BLOCK_TITLE ? "h1" : "p";
        fprintf(out, "<%s class=\"%s\">", tag, tone_classes[b->tone]);
        write_escaped(out, printable(d, b->text));
        fprintf(out, "</%s>\n", tag);
        return;
    }
    fputs(t->kind == TABLE_HISTOGRAM ? "<figure class=\"histogram\">" : "<figure>", out);
    if (t->name) {
        fputs("<figcaption>", out);
        write_escaped(out, printable(d, t->name));
        fputs("</figcaption>", out);
    }
    (t->kind == TABLE_HISTOGRAM ? write_histogram : write_table)(d, t, out);
    fputs("</figure>\n", out);
}

void write_html(document *d, FILE *out) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
          out);
    write_escaped(out, d->blocks && d->blocks->text ? printable(d, d->blocks->text) : "gguf-census");
    fputs("</title>\n<style>\n", out);
    for (size_t i = 0; i < GC_LENGTH(style); i++)
        fprintf(out, "%s\n", style[i]);
    fputs("</style>\n</head>\n<body>\n", out);
    for (const block *b = d->blocks; b; b = b->next)
        write_block(d, b, out);
    fputs("</body>\n</html>\n", out);
}
