#include "input/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_READ = 4 << 10, LARGEST_READ = 256 << 10, LARGEST_LOOK_AHEAD = 16 << 20, PIPE_BYTES = 1 << 20 };

static bool fail_reading(gc_error *error) {
    return gc_fail(error, "cannot read: %s", strerror(errno));
}

static bool fail_shrunk(gc_source *source, gc_error *error) {
    if (source->is_pipe)
        source->ended_early = true;
    return gc_fail(error, "the file shrank or changed while it was read; run again once it is complete");
}

bool gc_source_open(gc_source *source, const char *path, gc_error *error) {
    *source = (gc_source){.fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)};
    if (source->fd < 0 || fstat(source->fd, &source->status) != 0)
        return gc_fail(error, "cannot open: %s", strerror(errno));
    if (S_ISDIR(source->status.st_mode))
        return gc_fail(error, "this is a directory; `gguf-census zoo` counts the models in a folder");
    source->is_pipe = !S_ISREG(source->status.st_mode) || lseek(source->fd, 0, SEEK_CUR) != 0;
    source->size = source->is_pipe ? GC_SIZE_UNKNOWN : (uint64_t)source->status.st_size;
#ifdef F_SETPIPE_SZ
    if (source->is_pipe) /* a hint: the writer can then run ahead while we count */
        fcntl(source->fd, F_SETPIPE_SZ, PIPE_BYTES);
#endif
    return true;
}

void gc_source_drop_buffer(gc_source *source) {
    free(source->buffer);
    source->buffer = source->next = source->end = NULL;
    source->capacity = 0;
}

void gc_source_close(gc_source *source) {
    gc_source_drop_buffer(source);
    if (source->spool)
        fclose(source->spool);
    if (source->fd >= 0)
        close(source->fd);
}

/* One read of the bytes at `offset`, which in a pipe are the next. Returns their number: 0 at the end, -1 on error. */
static ssize_t read_some(gc_source *source, uint64_t offset, uint8_t *out, size_t n_bytes) {
    if (source->spool) {
        size_t n_read = fread(out, 1, n_bytes, source->spool);
        if (n_read > 0 || ferror(source->spool))
            return n_read ? (ssize_t)n_read : -1;
    }
    ssize_t n_read;
    do
        n_read = source->is_pipe ? read(source->fd, out, n_bytes) : pread(source->fd, out, n_bytes, (off_t)offset);
    while (n_read < 0 && errno == EINTR);
    if (n_read == 0 && source->is_pipe)
        source->size = offset;
    return n_read;
}

bool gc_source_fill(gc_source *source, size_t n_bytes, gc_error *error) {
    size_t held = gc_source_buffered(source);
    if (held >= n_bytes || source->position + held >= source->size)
        return true;
    if (held > 0)
        memmove(source->buffer, source->next, held);
    /* Reads grow with the header, so that a small file costs one small read. */
    size_t wanted = gc_max(n_bytes, gc_min(gc_max(2 * source->position, FIRST_READ), LARGEST_READ));
    if (wanted > source->capacity) {
        uint8_t *larger = realloc(source->buffer, wanted);
        if (!larger)
            return gc_fail_memory(error);
        source->buffer = larger;
        source->capacity = wanted;
    }
    ssize_t n_read = 1;
    while (held < n_bytes && source->position + held < source->size &&
           (n_read = read_some(source, source->position + held, source->buffer + held, wanted - held)) > 0)
        held += (size_t)n_read;
    source->next = source->buffer;
    source->end = source->buffer + held;
    return n_read >= 0 || fail_reading(error);
}

bool gc_source_skip_to(gc_source *source, uint64_t offset, gc_error *error) {
    while (offset - source->position > gc_source_buffered(source)) {
        source->position += gc_source_buffered(source);
        source->next = source->end;
        if (!source->is_pipe) {
            source->position = gc_min(offset, source->size);
            return true;
        }
        if (!gc_source_fill(source, 1, error))
            return false;
        if (gc_source_buffered(source) == 0)
            return true;
    }
    if (offset > source->position)
        gc_source_consume(source, offset - source->position);
    return true;
}

bool gc_source_read(gc_source *source, uint64_t offset, void *out, size_t n_bytes, gc_error *error) {
    size_t done = 0;
    if (source->is_pipe) {
        if (!gc_source_skip_to(source, offset, error))
            return false;
        if (source->position < offset)
            return fail_shrunk(source, error);
        done = gc_min(n_bytes, gc_source_buffered(source));
        memcpy(out, source->next, done);
        source->next += done;
    }
    ssize_t n_read = 1;
    while (done < n_bytes && (n_read = read_some(source, offset + done, (uint8_t *)out + done, n_bytes - done)) > 0)
        done += (size_t)n_read;
    if (source->is_pipe)
        source->position += done;
    return n_read > 0 || (n_read < 0 ? fail_reading(error) : fail_shrunk(source, error));
}

static bool fail_spooling(gc_error *error) {
    return gc_fail(error,
                   "cannot keep a large tensor in a temporary file until its scale arrives: %s; give the model "
                   "as a file",
                   strerror(errno));
}

static bool copy_to_spool(gc_source *source, uint64_t end, FILE *spool, gc_error *error) {
    while (source->position < end || gc_source_buffered(source) > 0) {
        if (!gc_source_fill(source, 1, error))
            return false;
        size_t held = gc_source_buffered(source);
        if (held == 0)
            return fail_shrunk(source, error);
        if (fwrite(source->next, 1, held, spool) != held)
            return fail_spooling(error);
        gc_source_consume(source, held);
    }
    return true;
}

static bool read_ahead_through_spool(gc_source *source, uint64_t offset, void *out, size_t n_bytes, gc_error *error) {
    uint64_t start = source->position;
    FILE *spool = tmpfile();
    if (!spool)
        return fail_spooling(error);
    bool ok = copy_to_spool(source, offset + n_bytes, spool, error) &&
              ((fseeko(spool, (off_t)(offset - start), SEEK_SET) == 0 && fread(out, 1, n_bytes, spool) == n_bytes &&
                fseeko(spool, 0, SEEK_SET) == 0) ||
               fail_spooling(error));
    if (source->spool)
        fclose(source->spool);
    source->spool = spool;
    source->position = start;
    return ok;
}

bool gc_source_read_ahead(gc_source *source, uint64_t offset, void *out, size_t n_bytes, gc_error *error) {
    if (!source->is_pipe)
        return gc_source_read(source, offset, out, n_bytes, error);
    uint64_t distance = offset - source->position;
    if (distance > LARGEST_LOOK_AHEAD)
        return read_ahead_through_spool(source, offset, out, n_bytes, error);
    if (!gc_source_fill(source, distance + n_bytes, error))
        return false;
    if (gc_source_buffered(source) < distance + n_bytes)
        return fail_shrunk(source, error);
    memcpy(out, source->next + distance, n_bytes);
    return true;
}

bool gc_source_check_unchanged(gc_source *source, gc_error *error) {
    struct stat now;
    if (fstat(source->fd, &now) != 0)
        return fail_reading(error);
    return (now.st_size == source->status.st_size && now.st_mtime == source->status.st_mtime) ||
           fail_shrunk(source, error);
}
