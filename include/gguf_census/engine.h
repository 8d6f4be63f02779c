/* What does the reading: a pool of threads and the kernels of one instruction set. No result depends on either. */
#ifndef GGUF_CENSUS_ENGINE_H
#define GGUF_CENSUS_ENGINE_H

#include "gguf_census/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum gc_isa { GC_ISA_BEST, GC_ISA_PORTABLE, GC_ISA_AVX2, GC_ISA_AVX512, GC_ISA_NEON, GC_N_ISAS } gc_isa;

enum { GC_MAX_THREADS = 1024 };

/* How large files are brought into memory. All but the first install a handler for SIGBUS, so that a mapped file which
 * shrinks or cannot be read is an error and not a crash. */
typedef enum gc_access { GC_ACCESS_COPY, GC_ACCESS_MAP, GC_ACCESS_FASTEST } gc_access;

typedef struct gc_engine_options {
    unsigned n_threads; /* 0: the usable cores */
    gc_isa isa;
    gc_access access;
    /* Called as bytes are read, from any thread but never from two at once. The total grows as models are opened. */
    void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *progress_context;
} gc_engine_options;

typedef struct gc_engine gc_engine;

/* `options` may be NULL. Fails if this processor lacks the instruction set. */
gc_engine *gc_engine_new(const gc_engine_options *options, gc_error *error);
void gc_engine_free(gc_engine *engine);

const char *gc_isa_name(gc_isa isa);
bool gc_isa_is_available(gc_isa isa);

#endif
