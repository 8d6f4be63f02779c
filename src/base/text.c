#include "base/text.h"

#include <string.h>

#define DIGITS "0123456789"

size_t gc_utf8_decode(const char *text, size_t n_bytes, uint32_t *character) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text[0];
    *character = lead;
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || length > n_bytes)
        return 0;
    uint32_t value = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((uint8_t)text[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | ((uint8_t)text[i] & 0x3FU);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *character = value;
    return length;
}

bool gc_is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7F && character <= 0x9F) ||
           (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

/* Returns the length of the result, and writes it unless `out` is NULL. */
static size_t escape_bytes(const char *bytes, size_t n_bytes, char *out) {
    size_t used = 0;
    for (size_t at = 0; at < n_bytes;) {
        uint32_t character;
        size_t length = gc_utf8_decode(bytes + at, n_bytes - at, &character);
        bool mimics_escape = character == '\\' && at + 1 < n_bytes && bytes[at + 1] == 'x';
        if (length == 0 || character == 0 || mimics_escape) {
            if (out)
                snprintf(out + used, 5, "\\x%02x", (uint8_t)bytes[at]);
            used += 4;
            at++;
            continue;
        }
        if (out)
            memcpy(out + used, bytes + at, length);
        used += length;
        at += length;
    }
    return used;
}

char *gc_text_from_bytes(gc_arena *arena, const char *bytes, size_t n_bytes) {
    while (n_bytes > 0 && bytes[n_bytes - 1] == '\0')
        n_bytes--;
    size_t length = escape_bytes(bytes, n_bytes, NULL);
    if (length == n_bytes)
        return gc_arena_copy(arena, bytes, n_bytes);
    char *text = gc_arena_alloc(arena, length + 1);
    if (text)
        escape_bytes(bytes, n_bytes, text);
    return text;
}

void gc_write_json_string(FILE *out, const char *text) {
    fputc('"', out);
    const char *unwritten = text;
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t character;
        size_t length = gc_utf8_decode(text, (size_t)(end - text), &character);
        if (length > 0 && !gc_is_control(character) && character != '"' && character != '\\') {
            text += length;
            continue;
        }
        fwrite(unwritten, 1, (size_t)(text - unwritten), out);
        fprintf(out, length == 0 ? "\\\\x%02x" : gc_is_control(character) ? "\\u%04x" : "\\%c", character);
        unwritten = text += length ? length : 1;
    }
    fputs(unwritten, out);
    fputc('"', out);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

int gc_compare_naturally(const char *a, const char *b) {
    while (*a && *b) {
        if (is_digit(*a) && is_digit(*b)) {
            size_t a_digits = strspn(a, DIGITS), b_digits = strspn(b, DIGITS);
            int order = a_digits != b_digits ? GC_ORDER(a_digits, b_digits) : strncmp(a, b, a_digits);
            if (order)
                return order;
            a += a_digits;
            b += b_digits;
        } else if (*a == *b) {
            a++;
            b++;
        } else {
            break;
        }
    }
    return GC_ORDER((uint8_t)*a, (uint8_t)*b);
}

bool gc_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool gc_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *gc_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

gc_digits gc_with_commas(uint64_t number) {
    char reversed[sizeof(gc_digits)];
    size_t length = 0;
    do {
        if (length % 4 == 3)
            reversed[length++] = ',';
        reversed[length++] = DIGITS[number % 10];
    } while (number /= 10);
    gc_digits digits = {{0}};
    for (size_t i = 0; i < length; i++)
        digits.text[i] = reversed[length - 1 - i];
    return digits;
}
