/* Linked into a copy of the program with --wrap, to make the system fail on cue:
 *
 *   FAIL_ALLOCATION=N   the Nth allocation fails. With N past the last, the program says so on stderr
 *   FAIL_READ=N         the Nth read fails with EIO
 *   SHRINK=PATH         the file is cut to 4 KiB once the scan maps or reads beyond that
 *   SIGNAL=NUMBER       it arrives when the output is written but not yet in place
 *   DISK_FULL=1         the disk turns out to be full at that point
 */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define WRAP(type, name, parameters)                                                                                   \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters

enum { KEPT_BYTES = 4096 };

static atomic_long n_allocations, n_reads;

static long setting(const char *name) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

static bool fails(const char *name, atomic_long *count, int cause) {
    bool is_due = ++*count == setting(name);
    errno = is_due ? cause : errno;
    return is_due;
}

static void shrink(void) {
    const char *path = getenv("SHRINK");
    if (path && truncate(path, KEPT_BYTES) != 0)
        abort();
}

__attribute__((destructor)) static void report_unspent_faults(void) {
    if (n_allocations < setting("FAIL_ALLOCATION") || n_reads < setting("FAIL_READ"))
        fputs("no fault was due\n", stderr);
}

WRAP(void *, malloc, (size_t size)) {
    return fails("FAIL_ALLOCATION", &n_allocations, ENOMEM) ? NULL : __real_malloc(size);
}

WRAP(void *, calloc, (size_t count, size_t size)) {
    return fails("FAIL_ALLOCATION", &n_allocations, ENOMEM) ? NULL : __real_calloc(count, size);
}

WRAP(void *, realloc, (void *memory, size_t size)) {
    return fails("FAIL_ALLOCATION", &n_allocations, ENOMEM) ? NULL : __real_realloc(memory, size);
}

WRAP(ssize_t, read, (int fd, void *out, size_t size)) {
    return fails("FAIL_READ", &n_reads, EIO) ? -1 : __real_read(fd, out, size);
}

WRAP(ssize_t, pread, (int fd, void *out, size_t size, off_t offset)) {
    if (offset > KEPT_BYTES)
        shrink();
    return fails("FAIL_READ", &n_reads, EIO) ? -1 : __real_pread(fd, out, size, offset);
}

WRAP(void *, mmap, (void *at, size_t size, int protection, int flags, int fd, off_t offset)) {
    if (fd >= 0)
        shrink();
    return __real_mmap(at, size, protection, flags, fd, offset);
}

/* With no page faults to see, the scan maps whatever is large enough. */
WRAP(int, getrusage, (int who, struct rusage *usage)) {
    (void)who;
    *usage = (struct rusage){0};
    return 0;
}

WRAP(int, fsync, (int fd)) {
    if (setting("SIGNAL"))
        raise((int)setting("SIGNAL"));
    errno = ENOSPC;
    return setting("DISK_FULL") ? -1 : __real_fsync(fd);
}
