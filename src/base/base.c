#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void gc_error_set(gc_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void gc_error_append(gc_error *error, const char *format, ...) {
    size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

void gc_error_prefix(gc_error *error, const char *subject) {
    gc_error cause = *error;
    gc_error_set(error, "%.400s: %s", subject, cause.message);
}

void *gc_calloc(size_t count, size_t size, gc_error *error) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        gc_fail_memory(error);
    return memory;
}

bool gc_grow(void *array, size_t count, size_t size, gc_error *error) {
    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return true;
    void *memory;
    memcpy(&memory, array, sizeof memory);
    memory = realloc(memory, (count ? 2 * count : 1) * size);
    if (!memory)
        return gc_fail_memory(error);
    memcpy(array, &memory, sizeof memory);
    return true;
}

bool gc_reach(void *array, size_t *count, size_t index, size_t size, gc_error *error) {
    for (char *elements; *count <= index; ++*count) {
        if (!gc_grow(array, *count, size, error))
            return false;
        memcpy(&elements, array, sizeof elements);
        memset(elements + *count * size, 0, size);
    }
    return true;
}

void gc_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(array, count, size, compare);
}
