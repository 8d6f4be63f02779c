/* What every test file needs: cmocka, an empty folder for each test, and the program as a user calls it. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "support/random.h"
#include "support/reference.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Defines a test and lists it for main(). It starts in a folder that holds only a link to the fixtures. */
#define TEST(name)                                                                                                     \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void list_##name(void) {                                                       \
        list_test(#name, name);                                                                                        \
    }                                                                                                                  \
    static void name(void)

void list_test(const char *name, void (*test)(void));

#define EACH_ISA(isa)                                                                                                  \
    for (gc_isa isa = GC_ISA_PORTABLE; (isa) < GC_N_ISAS; (isa)++)                                                     \
        if (gc_isa_is_available(isa))

/* Fails with a message. Unlike cmocka's own, it is known not to return. */
_Noreturn void fail_at(const char *file, int line, const char *message);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, text(__VA_ARGS__)))

typedef struct result {
    const char *out, *err;
} result;

/* Runs a line of sh, in which gguf-census is the program under test, and fails unless it exits with `status`. */
#define run(status, ...) run_at(__FILE__, __LINE__, status, text(__VA_ARGS__))
result run_at(const char *file, int line, int status, const char *command);
int status_of(const char *command, result *output);

/* Exit status 2, no output, and a message with these words. */
#define assert_refused(words, ...) refused_at(__FILE__, __LINE__, words, text(__VA_ARGS__))
void refused_at(const char *file, int line, const char *words, const char *command);

#define assert_has(whole, part) has_at(__FILE__, __LINE__, whole, part, true)
#define assert_lacks(whole, part) has_at(__FILE__, __LINE__, whole, part, false)
void has_at(const char *file, int line, const char *whole, const char *part, bool is_wanted);

#define assert_near(value, expected, tolerance) near_at(__FILE__, __LINE__, value, expected, tolerance)
void near_at(const char *file, int line, double value, double expected, double tolerance);

/* A cell of the first row of CSV that has a cell equal to `key`; with a NULL key, of the first row. */
const char *cell(const char *csv, const char *key, const char *column);
double number(const char *csv, const char *key, const char *column);

/* The whole column, joined by spaces. */
const char *column_of(const char *csv, const char *column);

gc_counts counts_in(const char *csv, const char *key);
gc_counts total_of(const model *m); /* by the reference */

#define assert_counts(found, expected) assert_string_equal(counts_text(found), counts_text(expected))
const char *counts_text(gc_counts counts);

size_t occurrences(const char *whole, const char *part);
const char *read_file(const char *path);
void write_file(const char *path, const void *bytes, size_t n_bytes);

/* Sanitisers and emulators reserve memory and take time of their own, so caps on either mean nothing under them. */
#if defined(GC_SANITIZED) || defined(GC_EMULATED)
#define IS_NATIVE false
#else
#define IS_NATIVE true
#endif

#endif
