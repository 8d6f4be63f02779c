/* Many small allocations that are freed together. */
#ifndef GC_ARENA_H
#define GC_ARENA_H

#include "base/base.h"

#include <stdarg.h>

typedef struct gc_arena {
    struct gc_arena_chunk *newest;
} gc_arena;

/* Each returns NULL when memory runs out. Allocations are zeroed. */
void *gc_arena_alloc(gc_arena *arena, size_t n_bytes);
char *gc_arena_copy(gc_arena *arena, const char *text, size_t n_bytes);
char *gc_arena_string(gc_arena *arena, const char *text);
char *gc_arena_format(gc_arena *arena, const char *format, ...) GC_PRINTF(2, 3);
char *gc_arena_vformat(gc_arena *arena, const char *format, va_list arguments) GC_PRINTF(2, 0);

void gc_arena_free(gc_arena *arena);

/* A zeroed struct with an arena of its own, for what the library hands to its caller. Freeing it frees the arena. */
void *gc_owner_new(size_t n_bytes, gc_error *error);
gc_arena *gc_owner_arena(void *owner);
void gc_owner_free(void *owner);

/* An array in the owner's arena. */
void *gc_owner_array(void *owner, size_t count, size_t size, gc_error *error);

#endif
