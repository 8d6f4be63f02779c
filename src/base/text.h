/* Text that came from a file, and numbers for people. */
#ifndef GC_TEXT_H
#define GC_TEXT_H

#include "base/arena.h"

#include <stdio.h>

/* Decodes one character and returns its length, or 0 where the bytes are not UTF-8. */
size_t gc_utf8_decode(const char *text, size_t n_bytes, uint32_t *character);

/* True for what a terminal or an editor would act on: controls, line separators and overrides of direction. */
bool gc_is_control(uint32_t character);

/* Bytes from a file as a UTF-8 string, with final NULs dropped. Other NULs and stray bytes become \xNN, and so does a
 * backslash that would read as such an escape, so that different names stay different. */
char *gc_text_from_bytes(gc_arena *arena, const char *bytes, size_t n_bytes);

/* A JSON string with its quotes, valid whatever bytes `text` holds. */
void gc_write_json_string(FILE *out, const char *text);

/* As strcmp, but runs of digits compare as numbers. */
int gc_compare_naturally(const char *a, const char *b);

bool gc_starts_with(const char *text, const char *prefix);
bool gc_ends_with(const char *text, const char *suffix);
const char *gc_base_name(const char *path);

typedef struct gc_digits {
    char text[27];
} gc_digits;

/* 1,234,567. GC_COMMAS(n) is a string that lasts to the end of the statement. */
gc_digits gc_with_commas(uint64_t number);
#define GC_COMMAS(number) (gc_with_commas(number).text)

static inline const char *gc_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
