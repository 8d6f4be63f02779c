/* Runs every command of the library over any bytes, and holds the results to each other. Built twice: FUZZED_START is
 * the first byte of a GGUF file or of a snapshot, and keeps each fuzzer to its own reader. */
#include "gguf_census/gguf_census.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIPE_CAPACITY = 1 << 16 };

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), abort()))

static gc_engine *portable, *best;
static gc_error error;

static gc_model *open_descriptor(int fd) {
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    return gc_model_open(path, NULL, &error);
}

static int file_holding(FILE **file, const void *data, size_t size) {
    *file = *file ? *file : tmpfile();
    REQUIRE(*file && ftruncate(fileno(*file), 0) == 0 && pwrite(fileno(*file), data, size, 0) == (ssize_t)size);
    return fileno(*file);
}

static void compare_with_pipe(const gc_census *from_file, const uint8_t *data, size_t size) {
    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], data, size) == (ssize_t)size);
    close(ends[1]);
    REQUIRE(dup2(ends[0], STDIN_FILENO) >= 0);
    close(ends[0]);
    gc_model *model = gc_model_open("-", NULL, &error);
    gc_census *census =
        model ? gc_census_take(portable, model, &(gc_census_options){.fingerprints = size % 2}, &error) : NULL;
    REQUIRE(from_file || !census || census->total.skipped > 0);
    if (from_file && census && census->total.skipped == 0)
        REQUIRE(memcmp(&census->total, &from_file->total, sizeof census->total) == 0);
    gc_census_free(census);
    gc_model_close(model);
}

static void require_no_difference(gc_model *model, gc_model *copy, bool by_weight) {
    gc_diff_options options = {.by_weight = by_weight, .keys = {{GC_BY_LAYER, GC_BY_ROLE}, 2}};
    gc_diff *diff = gc_diff_models(portable, model, copy, &options, &error);
    REQUIRE(!diff || diff->n_differences == 0);
    gc_diff_free(diff);
}

static void compare_with_snapshot(gc_model *model) {
    static FILE *file;
    gc_census *census = gc_snapshot_take(best, model, &(gc_filter){0}, &error);
    if (!census)
        return;
    char *json;
    size_t size;
    FILE *out = open_memstream(&json, &size);
    gc_snapshot_write(census, &(gc_filter){0}, out);
    fclose(out);
    gc_model *snapshot = open_descriptor(file_holding(&file, json, size));
    REQUIRE(snapshot);
    require_no_difference(model, snapshot, false);
    gc_model_close(snapshot);
    gc_census_free(census);
    free(json);
}

static void run_commands(gc_model *model, size_t variety) {
    gc_check_free(gc_check_model(best, model, NULL, &error));
    compare_with_snapshot(model);
    if (!gc_model_has_skipped(model, &error))
        require_no_difference(model, model, true);
    gc_simulate_options options = {gc_scheme_at(variety % gc_scheme_count()), .thresholds = &(double){0.5},
                                   .n_thresholds = 1, .n_terms = 1 + variety % 3, .keys = {{GC_BY_EXPERT}, 1}};
    gc_simulation_free(gc_simulate(best, model, &options, &error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FILE *file;
    if (size == 0 || (data[0] == 'G') != (FUZZED_START == 'G'))
        return 0;
    best = best ? best : gc_engine_new(&(gc_engine_options){1, GC_ISA_BEST}, &error);
    portable = portable ? portable : gc_engine_new(&(gc_engine_options){1, GC_ISA_PORTABLE}, &error);
    gc_model *model = open_descriptor(file_holding(&file, data, size));
    gc_census_options options = {.all_codes = true, .by_expert = model && !model->is_snapshot};
    gc_census *census = model ? gc_census_take(best, model, &options, &error) : NULL;
    if (size <= PIPE_CAPACITY)
        compare_with_pipe(census, data, size);
    for (size_t i = 0; census && i < census->n_tensors; i++)
        REQUIRE(gc_counts_weights(&census->tensors[i].total.counts) == census->tensors[i].tensor->n_weights);
    if (census) {
        gc_rows_free(gc_census_rows(census, &(gc_keys){{GC_BY_ROLE, GC_BY_EXPERT}, 2}, 0, &error));
        run_commands(model, size);
    }
    gc_census_free(census);
    gc_model_close(model);
    return 0;
}
