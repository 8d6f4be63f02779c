/* What scripts/bench measures against, and the blocks of its synthetic models. ggml is loaded at run time from the path
 * in GGML_LIBRARY, so that nothing links it.
 *
 *   baselines read THREADS FILE...                 pread every file in pieces of 256 KiB
 *   baselines peer THREADS FILE TYPE OFFSET BYTES  ggml's dequantiser, then a vectorised count of signs
 *   baselines blocks TYPE WEIGHTS                  print rows of 4096 weights as a quantiser writes them
 *   baselines peak COMMAND...                      run it, then print its peak memory in KiB
 */
#include "gguf_census/types.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIECE_BYTES = 256 << 10, ROW = 4096, MAX_THREADS = 256, NO_PEER = 3 };

/* The start of ggml's struct of that name. */
typedef struct ggml_type_traits {
    const char *name;
    int64_t block_weights, interleave;
    size_t block_bytes;
    bool is_quantized;
    void (*to_float)(const void *blocks, float *floats, int64_t n_weights);
} ggml_type_traits;

typedef struct job {
    int fd;
    size_t start, end, piece_bytes;
    const gc_type *type;
    const ggml_type_traits *traits;
    atomic_size_t next, neg, pos;
} job;

static void load_function(void *function, const char *name) {
    const char *path = getenv("GGML_LIBRARY");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL, *symbol = library ? dlsym(library, name) : NULL;
    memcpy(function, &symbol, sizeof symbol);
}

/* NULL if ggml is absent, or lacks the type. */
static const ggml_type_traits *traits_of(const gc_type *type) {
    const ggml_type_traits *(*get_traits)(int id);
    load_function(&get_traits, "ggml_get_type_traits");
    /* ggml aborts on an id past its last, so only those of build 9222 are asked for. */
    enum { LAST_ID = 41 };
    int id = type->ids[0].id;
    if (!get_traits || type->origin != GC_GGML || id > LAST_ID)
        return NULL;
    return get_traits(id)->to_float || id == 0 ? get_traits(id) : NULL;
}

static void count_signs(const float *floats, size_t n_weights, size_t *neg, size_t *pos) {
    unsigned n_neg = 0, n_pos = 0;
    for (size_t i = 0; i < n_weights; i++) {
        n_neg += floats[i] < 0;
        n_pos += floats[i] > 0;
    }
    *neg += n_neg;
    *pos += n_pos;
}

static void *work(void *context) {
    job *j = context;
    char *piece = aligned_alloc(4096, PIECE_BYTES);
    _Alignas(64) float floats[ROW];
    size_t neg = 0, pos = 0;
    for (size_t at; piece && (at = j->start + atomic_fetch_add(&j->next, j->piece_bytes)) < j->end;) {
        ssize_t n_read = pread(j->fd, piece, j->end - at < j->piece_bytes ? j->end - at : j->piece_bytes, (off_t)at);
        size_t row_bytes = j->traits ? (size_t)ROW / j->type->block_weights * j->type->block_bytes : 0;
        for (size_t row = 0; j->traits && (ssize_t)(row + row_bytes) <= n_read; row += row_bytes) {
            if (j->traits->to_float)
                j->traits->to_float(piece + row, floats, ROW);
            count_signs(j->traits->to_float ? floats : (const float *)(const void *)(piece + row), ROW, &neg, &pos);
        }
    }
    j->neg += neg;
    j->pos += pos;
    free(piece);
    return NULL;
}

static void run_job(job *j, const char *path, const char *threads) {
    pthread_t helpers[MAX_THREADS];
    size_t n_helpers = (strtoul(threads, NULL, 10) - 1) % MAX_THREADS;
    if ((j->fd = open(path, O_RDONLY)) < 0)
        exit(EXIT_FAILURE);
    j->end = j->end ? j->end : (size_t)lseek(j->fd, 0, SEEK_END);
    for (size_t i = 0; i < n_helpers; i++)
        pthread_create(&helpers[i], NULL, work, j);
    work(j);
    for (size_t i = 0; i < n_helpers; i++)
        pthread_join(helpers[i], NULL);
    close(j->fd);
}

static double uniform(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return ((double)(state >> 11) + 0.5) / 0x1p53;
}

static unsigned below(unsigned limit) {
    return (unsigned)(uniform() * limit);
}

static bool quantize_with_ggml(const gc_type *type, uint8_t *bytes, size_t n_weights) {
    size_t (*quantize)(int id, const float *floats, void *blocks, int64_t start, int64_t n_rows, int64_t row_weights,
                       const float *importance);
    load_function(&quantize, "ggml_quantize_chunk");
    float *floats = traits_of(type) && quantize ? malloc((n_weights + ROW) * sizeof *floats) : NULL;
    if (!floats)
        return false;
    for (size_t i = 0; i < n_weights + ROW; i++) /* normal weights, then their importance */
        floats[i] = i < n_weights ? (float)(0.02 * sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform())) : 1;
    for (size_t i = 0; type->type_class == GC_TERNARY && i < n_weights; i++)
        floats[i] = 0.02F * ((float)below(3) - 1);
    quantize(type->ids[0].id, floats, bytes, 0, (int64_t)n_weights / ROW, ROW, floats + n_weights);
    free(floats);
    return true;
}

static uint8_t random_byte(const gc_type *type, size_t in_block) {
    unsigned code_bytes = type->block_bytes - (type->words[0].count ? 2U : 0U), value = below(243);
    bool is_tail = in_block + 5 * (size_t)code_bytes - type->block_weights >= code_bytes;
    if (type->packing == GC_PACKING_BASE_3 || type->packing == GC_PACKING_BASE_3_REVERSED) {
        value = !is_tail ? value : type->packing == GC_PACKING_BASE_3 ? value / 3 * 3 : value % 81;
        return (uint8_t)((256 * value + 242) / 243);
    }
    if (type->packing == GC_PACKING_2_BIT && type->type_class == GC_TERNARY)
        return (uint8_t)(below(3) | below(3) << 2 | below(3) << 4 | below(3) << 6);
    unsigned byte = below(256);
    bool has_byte_floats = type->type_class == GC_FLOAT || type->levels_doubled;
    return (uint8_t)(has_byte_floats ? byte & 0xBF : byte); /* which keeps them finite */
}

/* Random codes under ordinary scales, half of them negative where a quantiser would make them so. */
static void invent_blocks(const gc_type *type, uint8_t *bytes, size_t n_weights) {
    bool has_signed_scales = type->type_class == GC_QUANTIZED && type->never_zero_bytes;
    for (size_t weight = 0; weight < n_weights; weight += type->block_weights, bytes += type->block_bytes) {
        if (weight % ROW == 0 && type->row_prefix_bytes) {
            memset(bytes, 0x3C, type->row_prefix_bytes);
            bytes += type->row_prefix_bytes;
        }
        for (size_t i = 0; i < type->block_bytes; i++)
            bytes[i] = random_byte(type, i);
        for (size_t i = 0; i < type->words[0].count; i++)
            bytes[type->words[0].at + 2 * i + 1] = (uint8_t)(0x24 | (has_signed_scales && i == 0 ? below(2) << 7 : 0));
    }
}

static int print_blocks(const gc_type *type, size_t n_weights) {
    size_t n_bytes = n_weights / type->block_weights * type->block_bytes + n_weights / ROW * type->row_prefix_bytes;
    uint8_t *bytes = malloc(n_bytes);
    if (bytes && !quantize_with_ggml(type, bytes, n_weights))
        invent_blocks(type, bytes, n_weights);
    bool ok = bytes && fwrite(bytes, 1, n_bytes, stdout) == n_bytes;
    free(bytes);
    return !ok;
}

static int print_peak(char **command) {
    struct rusage usage;
    pid_t child = fork();
    if (child == 0)
        _exit(execv(command[0], command));
    return wait4(child, NULL, 0, &usage) < 0 || printf("\n%ld\n", usage.ru_maxrss) < 0;
}

int main(int argc, char **argv) {
    if (argc >= 4 && strcmp(argv[1], "read") == 0) {
        for (int i = 3; i < argc; i++)
            run_job(&(job){.piece_bytes = PIECE_BYTES}, argv[i], argv[2]);
        return 0;
    }
    if (argc == 7 && strcmp(argv[1], "peer") == 0 && gc_type_find(argv[4])) {
        job j = {.type = gc_type_find(argv[4]), .start = strtoull(argv[5], NULL, 10)};
        size_t row_bytes = (size_t)ROW / j.type->block_weights * j.type->block_bytes;
        j.end = j.start + strtoull(argv[6], NULL, 10);
        j.piece_bytes = PIECE_BYTES / row_bytes * row_bytes;
        if (!(j.traits = traits_of(j.type)))
            return NO_PEER;
        run_job(&j, argv[3], argv[2]);
        return printf("%zu %zu\n", (size_t)j.neg, (size_t)j.pos) < 0;
    }
    if (argc == 4 && strcmp(argv[1], "blocks") == 0 && gc_type_find(argv[2]))
        return print_blocks(gc_type_find(argv[2]), strtoull(argv[3], NULL, 10));
    if (argc >= 3 && strcmp(argv[1], "peak") == 0)
        return print_peak(argv + 2);
    fputs("usage: see the top of scripts/benchmark/baselines.c\n", stderr);
    return 2;
}
