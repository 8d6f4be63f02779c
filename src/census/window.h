/* A range of a file or a pipe, brought into memory for one thread. */
#ifndef GC_WINDOW_H
#define GC_WINDOW_H

#include "input/source.h"

#include <signal.h>

/* Below this a copy is cheaper than a mapping. */
enum { GC_SMALLEST_MAPPING = 2 << 20 };

typedef struct gc_window {
    uint8_t *bytes; /* followed by GC_OVERREAD readable bytes; writable unless mapped */
    uint8_t *buffer, *mapping;
    size_t capacity, mapped_bytes;
    volatile sig_atomic_t faulted;
    struct gc_window *next_mapped;
} gc_window;

/* Must have succeeded before any window is mapped. */
bool gc_trap_bus_errors(void);

/* Whether this many bytes of the file are faster to map than to copy. */
bool gc_mapping_pays(const gc_source *source, uint64_t n_bytes);

bool gc_window_open(gc_window *window, gc_source *source, uint64_t start, size_t n_bytes, bool may_map,
                    gc_error *error);

/* Fails if mapped bytes could not be read; what was seen of them is then not to be trusted. */
bool gc_window_close(gc_window *window, gc_error *error);

void gc_window_free(gc_window *window);

#endif
