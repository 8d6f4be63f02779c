/* Small things that every layer uses. */
#ifndef GC_BASE_H
#define GC_BASE_H

#include "gguf_census/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
               "needs a 64-bit little-endian machine");

#define GC_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define GC_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))

/* Three-way comparison of two numbers. */
#define GC_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void gc_error_set(gc_error *error, const char *format, ...) GC_PRINTF(2, 3);
void gc_error_append(gc_error *error, const char *format, ...) GC_PRINTF(2, 3);
void gc_error_prefix(gc_error *error, const char *subject);

/* For `return gc_fail(...)`. */
#define gc_fail(error, ...) (gc_error_set(error, __VA_ARGS__), false)

static inline bool gc_fail_memory(gc_error *error) {
    return gc_fail(error, "out of memory");
}

/* calloc that reports its failure, and does not fail for a count of 0. */
void *gc_calloc(size_t count, size_t size, gc_error *error);

/* Makes room for one more element in a malloc'ed array that holds `count` and has only ever grown through this
 * function. `array` is the address of the pointer. With a count of 0 it also gives an empty array the address that C
 * asks of any pointer in a sum. */
bool gc_grow(void *array, size_t count, size_t size, gc_error *error);

/* Grows such an array, with zeroed elements, until it has the element `index`. */
bool gc_reach(void *array, size_t *count, size_t index, size_t size, gc_error *error);

/* qsort that accepts an empty array with no address. */
void gc_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));

static inline uint64_t gc_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t gc_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t gc_divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t gc_round_up(uint64_t value, uint64_t multiple) {
    return gc_divide_up(value, multiple) * multiple;
}

/* NaN, which reports show as empty, where the divisor is 0. */
static inline double gc_ratio(double value, double divisor) {
    return divisor == 0 ? __builtin_nan("") : value / divisor;
}

#endif
