#include "census/window.h"

#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Mappings start at a multiple of a huge page, so that the kernel can map the page cache in its largest pieces. */
enum { MAPPING_ALIGNMENT = 2 << 20, SMALLEST_PAGE = 4096, CACHE_LINE = 64 };

static _Thread_local gc_window *volatile mapped_windows;

/* Zeros take the place of a mapping that cannot be read, so that the kernel in progress can run to its end. */
static void on_bus_error(int number, siginfo_t *info, void *context) {
    (void)context;
    for (gc_window *window = mapped_windows; window; window = window->next_mapped)
        if ((uintptr_t)info->si_addr - (uintptr_t)window->mapping < window->mapped_bytes &&
            mmap(window->mapping, window->mapped_bytes, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANON, -1, 0) !=
                MAP_FAILED) {
            window->faulted = true;
            return;
        }
    signal(number, SIG_DFL);
    raise(number);
}

bool gc_trap_bus_errors(void) {
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    return sigaction(SIGBUS, &action, NULL) == 0;
}

static bool map(gc_window *window, const gc_source *source, uint64_t start, size_t n_bytes) {
    size_t lead = start % MAPPING_ALIGNMENT, length = lead + n_bytes + GC_OVERREAD;
    if (n_bytes < GC_SMALLEST_MAPPING || start + n_bytes + GC_OVERREAD > gc_round_up(source->size, SMALLEST_PAGE))
        return false;
    void *mapping = mmap(NULL, length, PROT_READ, MAP_SHARED, source->fd, (off_t)(start - lead));
    if (mapping == MAP_FAILED)
        return false;

#ifdef MADV_HUGEPAGE
    /* A hint: what is not cached yet is then read, and kept, in large pieces. */
    madvise(mapping, length, MADV_HUGEPAGE);
#endif
    window->mapping = mapping;
    window->mapped_bytes = length;
    window->bytes = window->mapping + lead;
    window->next_mapped = mapped_windows;
    mapped_windows = window;
    return true;
}

static long page_faults(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Where the system caches a file in small pages, a fault maps 64 KiB at most. */
static bool has_large_pages(gc_window *window) {
    enum { STRIDE = 64 << 10, N_TOUCHES = 4 };
    long before = page_faults();
    for (size_t i = 0; i < N_TOUCHES; i++)
        (void)((volatile uint8_t *)window->bytes)[STRIDE * i];
    return page_faults() - before < N_TOUCHES;
}

/* With small pages the faults take longer than a copy. It depends on how the file was written, and varies along it. */
bool gc_mapping_pays(const gc_source *source, uint64_t n_bytes) {
    enum { BYTES_PER_SAMPLE = 16 << 20, MAX_SAMPLES = 7 };
    static _Thread_local gc_window window; /* GCC takes a local one for a dangling pointer */
    size_t n_samples = gc_min(n_bytes / BYTES_PER_SAMPLE, MAX_SAMPLES), n_large = 0;
    for (size_t i = 1; i <= n_samples; i++) {
        gc_error left_to_the_scan;
        uint64_t start = source->size / (n_samples + 1) * i / MAPPING_ALIGNMENT * MAPPING_ALIGNMENT;
        window = (gc_window){0};
        n_large += map(&window, source, start, GC_SMALLEST_MAPPING) && has_large_pages(&window);
        gc_window_close(&window, &left_to_the_scan);
    }
    return 2 * n_large > n_samples;
}

bool gc_window_open(gc_window *window, gc_source *source, uint64_t start, size_t n_bytes, bool may_map,
                    gc_error *error) {
    if (may_map && map(window, source, start, n_bytes))
        return true;
    if (window->capacity < n_bytes + GC_OVERREAD) {
        free(window->buffer);
        window->capacity = gc_round_up(n_bytes + GC_OVERREAD, SMALLEST_PAGE);
        window->buffer = malloc(window->capacity + CACHE_LINE);
    }
    if (!window->buffer) {
        window->capacity = 0;
        return gc_fail_memory(error);
    }
    window->bytes = window->buffer + -(uintptr_t)window->buffer % CACHE_LINE;
    memset(window->bytes + n_bytes, 0, GC_OVERREAD);
    return gc_source_read(source, start, window->bytes, n_bytes, error);
}

bool gc_window_close(gc_window *window, gc_error *error) {
    if (window->mapping) {
        mapped_windows = window->next_mapped; /* windows close in the reverse order of their opening */
        munmap(window->mapping, window->mapped_bytes);
        window->mapping = NULL;
    }
    return !window->faulted || gc_fail(error, "cannot read: the file shrank while it was read, or the disk failed");
}

void gc_window_free(gc_window *window) {
    free(window->buffer);
}
