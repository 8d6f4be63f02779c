#include "input/json.h"

#include "base/text.h"
#include "gguf_census/model.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each byte of a name may have become a four-byte escape. */
enum { MAX_TEXT = 4 * GC_MAX_NAME_BYTES, MAX_NUMBER = 400, END = -1 };

bool gc_json_fail(gc_json *json, const char *format, ...) {
    if (json->failed)
        return false;
    json->failed = true;
    char place[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(json->error->message, sizeof json->error->message, format, arguments);
    va_end(arguments);
    snprintf(place, sizeof place, "line %" PRIu64 ", column %" PRIu64, json->line,
             json->source->position - json->line_start + 1);
    gc_error_prefix(json->error, place);
    return false;
}

static int peek(gc_json *json) {
    if (json->failed)
        return END;
    if (json->source->next == json->source->end) {
        if (json->source->position > GC_MAX_HEADER_BYTES)
            gc_json_fail(json, "the JSON passes the limit of 1 GiB");
        if (json->failed || !gc_source_fill(json->source, 1, json->error))
            json->failed = json->is_broken = true;
        if (json->source->next == json->source->end)
            return END;
    }
    return *json->source->next;
}

static int take(gc_json *json) {
    int c = peek(json);
    if (c != END)
        gc_source_consume(json->source, 1);
    return c;
}

static bool fail_syntax(gc_json *json, const char *expected) {
    json->is_broken |= !json->failed;
    return peek(json) == END ? gc_json_fail(json, "truncated: the JSON ends where it needs %s", expected)
                             : gc_json_fail(json, "not valid JSON: expected %s", expected);
}

static int peek_token(gc_json *json) {
    for (int c;; take(json)) {
        if ((c = peek(json)) == '\n') {
            json->line++;
            json->line_start = json->source->position + 1;
        } else if (c != ' ' && c != '\t' && c != '\r') {
            return c;
        }
    }
}

static bool is_one_of(int c, const char *set) {
    return c > 0 && strchr(set, c);
}

/* Another kind of value is valid JSON, and only the wrong shape. */
static bool expect_value(gc_json *json, const char *first_characters, const char *what) {
    int c = peek_token(json);
    json->opened = false;
    return is_one_of(c, first_characters) ||
           (is_one_of(c, "{[\"tfn-0123456789") ? gc_json_fail(json, "expected %s", what) : fail_syntax(json, what));
}

static bool take_exactly(gc_json *json, const char *text, const char *what) {
    for (; *text; text++, take(json))
        if (peek(json) != (uint8_t)*text)
            return fail_syntax(json, what);
    return true;
}

void gc_json_start(gc_json *json, gc_source *source, gc_error *error) {
    *json = (gc_json){.source = source, .error = error, .line = 1, .text = malloc(MAX_TEXT + 8)};
    json->failed = json->is_broken = !json->text && !gc_fail_memory(error);
    if (peek(json) == 0xEF)
        take_exactly(json, "\xEF\xBB\xBF", "a byte-order mark");
}

bool gc_json_finish(gc_json *json) {
    if (peek_token(json) != END)
        fail_syntax(json, "the end of the file");
    free(json->text);
    return !json->failed;
}

bool gc_json_open(gc_json *json, char bracket) {
    if (!expect_value(json, bracket == '{' ? "{" : "[", bracket == '{' ? "an object" : "an array"))
        return false;
    if (json->depth == GC_MAX_ARRAY_DEPTH) {
        json->is_broken = true;
        return gc_json_fail(json, "the JSON passes the limit of values nested %d deep", GC_MAX_ARRAY_DEPTH);
    }
    take(json);
    json->depth++;
    json->opened = true;
    return true;
}

bool gc_json_next(gc_json *json, char bracket) {
    bool is_object = bracket == '{', is_first = json->opened;
    json->opened = false;
    if (peek_token(json) == (is_object ? '}' : ']')) {
        take(json);
        json->depth--;
        return false;
    }
    if (!is_first && !take_exactly(json, ",", is_object ? "',' or '}'" : "',' or ']'"))
        return false;
    if (!is_object)
        return !json->failed;
    if (peek_token(json) != '"')
        return fail_syntax(json, "a key in double quotes");
    gc_json_string(json);
    peek_token(json);
    return take_exactly(json, ":", "':'");
}

static uint32_t take_hex(gc_json *json) {
    char digits[5] = "";
    for (size_t i = 0; i < 4; i++) {
        if (!is_one_of(peek(json), "0123456789abcdefABCDEF"))
            return fail_syntax(json, "four hexadecimal digits");
        digits[i] = (char)take(json);
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

static void take_escape(gc_json *json) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (is_one_of(peek(json), letters)) {
        json->text[json->n_text++] = meanings[strchr(letters, take(json)) - letters];
        return;
    }
    take_exactly(json, "u", "an escape");
    uint32_t character = take_hex(json);
    if (character >= 0xD800 && character < 0xDC00 && take_exactly(json, "\\u", "the second half of a surrogate pair"))
        character = 0x10000 + ((character - 0xD800) << 10) + (take_hex(json) & 0x3FF);
    unsigned n_following = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    json->text[json->n_text++] = (char)((n_following ? 0xFF80U >> n_following : 0) | character >> 6 * n_following);
    while (n_following--)
        json->text[json->n_text++] = (char)(0x80 | (character >> 6 * n_following & 0x3F));
}

const char *gc_json_string(gc_json *json) {
    if (!expect_value(json, "\"", "a string"))
        return "";
    take(json);
    bool is_too_long = false;
    json->n_text = 0;
    for (int c; (c = peek(json)) >= ' ' && c != '"';) {
        if (take(json) == '\\')
            take_escape(json);
        else
            json->text[json->n_text++] = (char)c;
        is_too_long |= json->n_text > MAX_TEXT;
        json->n_text = gc_min(json->n_text, MAX_TEXT);
    }
    json->text[json->n_text] = '\0';
    if (take_exactly(json, "\"", "the end of a string") && is_too_long)
        gc_json_fail(json, "a string passes the limit of %s bytes a name", GC_COMMAS(GC_MAX_NAME_BYTES));
    uint32_t character;
    for (size_t at = 0, length; !json->failed && at < json->n_text; at += length)
        if (!(length = gc_utf8_decode(json->text + at, json->n_text - at, &character)) || character == 0)
            gc_json_fail(json, "a string is not UTF-8 text; save the file as UTF-8");
    return json->failed ? "" : json->text;
}

static double take_number(gc_json *json, char digits[MAX_NUMBER]) {
    size_t length = 0;
    if (expect_value(json, "-0123456789", "a number"))
        while (length < MAX_NUMBER - 1 && is_one_of(peek(json), "0123456789+-.eE"))
            digits[length++] = (char)take(json);
    digits[length] = '\0';
    char *end;
    double value = strtod(digits, &end);
    if (*end || !isfinite(value))
        fail_syntax(json, "a finite number");
    return json->failed ? 0 : value;
}

double gc_json_number(gc_json *json) {
    char digits[MAX_NUMBER];
    return take_number(json, digits);
}

uint64_t gc_json_count(gc_json *json) {
    char digits[MAX_NUMBER], *end;
    double value = take_number(json, digits);
    if (json->failed || value < 0 || value >= 0x1p63 || value != floor(value))
        return gc_json_fail(json, "expected a whole number from 0 to 2^63");
    uint64_t exact = strtoull(digits, &end, 10);
    return *end ? (uint64_t)value : exact;
}

bool gc_json_boolean(gc_json *json) {
    bool value = expect_value(json, "tf", "true or false") && peek(json) == 't';
    return take_exactly(json, value ? "true" : "false", "true or false") && value;
}

void gc_json_skip(gc_json *json) {
    int c = peek_token(json);
    if (c == '{' || c == '[')
        for (gc_json_open(json, (char)c); gc_json_next(json, (char)c);)
            gc_json_skip(json);
    else if (c == '"')
        gc_json_string(json);
    else if (c == 't' || c == 'f')
        gc_json_boolean(json);
    else if (c == 'n')
        take_exactly(json, "null", "null");
    else
        gc_json_number(json);
}

void gc_json_recover(gc_json *json) {
    json->failed = json->opened = false;
    bool in_string = false;
    for (int c; (c = peek_token(json)) != END && (in_string || json->depth > 1 || !is_one_of(c, ",}"));) {
        take(json);
        if (in_string && c == '\\')
            take(json);
        else if (c == '"')
            in_string = !in_string;
        else if (!in_string)
            json->depth += (unsigned)is_one_of(c, "{[") - (unsigned)is_one_of(c, "}]");
    }
}
