#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Chunks start small because a zoo keeps an arena for each of its models. */
enum { FIRST_CHUNK_BYTES = 512, LARGEST_CHUNK_BYTES = 1 << 20 };

struct gc_arena_chunk {
    struct gc_arena_chunk *older;
    size_t capacity, used;
    _Alignas(uint64_t) char bytes[];
};

void *gc_arena_alloc(gc_arena *arena, size_t n_bytes) {
    n_bytes = gc_round_up(n_bytes, sizeof(uint64_t));
    struct gc_arena_chunk *chunk = arena->newest;
    if (!chunk || n_bytes > chunk->capacity - chunk->used) {
        size_t capacity = gc_max(n_bytes, chunk ? gc_min(2 * chunk->capacity, LARGEST_CHUNK_BYTES) : FIRST_CHUNK_BYTES);
        chunk = malloc(sizeof *chunk + capacity);
        if (!chunk)
            return NULL;
        *chunk = (struct gc_arena_chunk){.older = arena->newest, .capacity = capacity};
        arena->newest = chunk;
    }
    chunk->used += n_bytes;
    return memset(chunk->bytes + chunk->used - n_bytes, 0, n_bytes);
}

char *gc_arena_copy(gc_arena *arena, const char *text, size_t n_bytes) {
    char *copy = gc_arena_alloc(arena, n_bytes + 1);
    return copy ? memcpy(copy, text, n_bytes) : NULL;
}

char *gc_arena_string(gc_arena *arena, const char *text) {
    return gc_arena_copy(arena, text, strlen(text));
}

char *gc_arena_vformat(gc_arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    char *text = length < 0 ? NULL : gc_arena_alloc(arena, (size_t)length + 1);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *gc_arena_format(gc_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = gc_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void gc_arena_free(gc_arena *arena) {
    while (arena->newest) {
        struct gc_arena_chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

void *gc_owner_new(size_t n_bytes, gc_error *error) {
    gc_arena *arena = gc_calloc(1, sizeof *arena + n_bytes, error);
    return arena ? arena + 1 : NULL;
}

gc_arena *gc_owner_arena(void *owner) {
    return (gc_arena *)owner - 1;
}

void gc_owner_free(void *owner) {
    if (owner) {
        gc_arena_free(gc_owner_arena(owner));
        free(gc_owner_arena(owner));
    }
}

void *gc_owner_array(void *owner, size_t count, size_t size, gc_error *error) {
    void *array = gc_arena_alloc(gc_owner_arena(owner), count * size);
    if (!array)
        gc_fail_memory(error);
    return array;
}
