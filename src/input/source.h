/* Where bytes come from: a file, which any thread can read anywhere, or a pipe, which is read once in order. */
#ifndef GC_SOURCE_H
#define GC_SOURCE_H

#include "base/base.h"

#include <stdio.h>
#include <sys/stat.h>

#define GC_SIZE_UNKNOWN UINT64_MAX

typedef struct gc_source {
    int fd;
    bool is_pipe;
    bool ended_early;  /* a pipe did, in a read that needed more */
    uint64_t size;     /* of a pipe, unknown until its end is met */
    uint64_t position; /* of the next byte in order, which is *next if any is buffered */
    uint8_t *buffer, *next, *end;
    size_t capacity;
    FILE *spool; /* bytes already taken from the pipe, to be read before it */
    struct stat status;
} gc_source;

/* "-" is standard input. Close the source whether or not this succeeds. */
bool gc_source_open(gc_source *source, const char *path, gc_error *error);
void gc_source_close(gc_source *source);

static inline size_t gc_source_buffered(const gc_source *source) {
    return (size_t)(source->end - source->next);
}

static inline void gc_source_consume(gc_source *source, size_t n_bytes) {
    source->next += n_bytes;
    source->position += n_bytes;
}

/* These two succeed at an early end of input, which leaves fewer bytes buffered or an earlier position. */
bool gc_source_fill(gc_source *source, size_t n_bytes, gc_error *error);
bool gc_source_skip_to(gc_source *source, uint64_t offset, gc_error *error);

/* Frees a file's buffer, once its header is read. */
void gc_source_drop_buffer(gc_source *source);

/* These fail at an early end; a pipe's size is then known. In a pipe `offset` must not be behind the position. */
bool gc_source_read(gc_source *source, uint64_t offset, void *out, size_t n_bytes, gc_error *error);
/* Leaves the position as it is. What a pipe has on the way is kept in memory, or in a temporary file if it is much. */
bool gc_source_read_ahead(gc_source *source, uint64_t offset, void *out, size_t n_bytes, gc_error *error);

bool gc_source_check_unchanged(gc_source *source, gc_error *error);

#endif
