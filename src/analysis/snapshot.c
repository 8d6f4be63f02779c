/* Writes the format of docs/snapshot-format.md. */
#include "gguf_census/snapshot.h"

#include "base/text.h"
#include "census/fingerprint.h"

#include <inttypes.h>

gc_census *gc_snapshot_take(gc_engine *engine, gc_model *model, const gc_filter *filter, gc_error *error) {
    if (!gc_filter_is_empty(filter) && !gc_filter_is_empty(&model->filter)) {
        gc_error_set(error,
                     "this snapshot has filters of its own, and a snapshot records one set; start from the model");
        return NULL;
    }
    if (!gc_model_select(model, filter, error))
        return NULL;
    /* Asked first to spare the reading, and again because a pipe shows its last type late. */
    bool skips = !model->is_pipe && gc_model_has_skipped(model, error);
    gc_census_options options = {.all_codes = true, .fingerprints = true};
    gc_census *census = skips ? NULL : gc_census_take(engine, model, &options, error);
    if (skips || (census && gc_model_has_skipped(model, error))) {
        gc_error_append(error, ". A snapshot must be whole: leave such tensors out with --exclude");
        gc_census_free(census);
        return NULL;
    }
    return census;
}

static void write_strings(FILE *out, const char *key, const char *const *strings, size_t count) {
    fprintf(out, "\"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        gc_write_json_string(out, strings[i]);
    }
    fputc(']', out);
}

static void write_filter(FILE *out, const gc_filter *filter) {
    const char *classes[GC_N_CLASSES];
    size_t n_classes = 0;
    for (gc_class type_class = 0; type_class < GC_N_CLASSES; type_class++)
        if (filter->classes >> type_class & 1)
            classes[n_classes++] = gc_class_name(type_class);
    fputs("  \"filters\": {", out);
    write_strings(out, "include", filter->includes, filter->n_includes);
    fputs(", ", out);
    write_strings(out, "exclude", filter->excludes, filter->n_excludes);
    fputs(", ", out);
    write_strings(out, "class", classes, n_classes);
    fputs("},\n", out);
}

/* NULL stands for zeros. */
static void write_counts(FILE *out, const char *key, const uint64_t *counts, size_t length) {
    fprintf(out, ", \"%s\": [", key);
    for (size_t i = 0; i < length; i++)
        fprintf(out, "%s%" PRIu64, i ? ", " : "", counts ? counts[i] : 0);
    fputc(']', out);
}

static void write_tensor(FILE *out, const gc_tensor_census *t) {
    const gc_tensor *tensor = t->tensor;
    const gc_counts *counts = &t->total.counts;
    fputs("\n    {\"name\": ", out);
    gc_write_json_string(out, tensor->label.name);
    fprintf(out, ", \"type\": \"%s\"", tensor->label.type->name);
    write_counts(out, "shape", tensor->shape, tensor->n_dims);
    fprintf(out, ", \"neg\": %" PRIu64 ", \"zero\": %" PRIu64 ", \"pos\": %" PRIu64 ", \"invalid\": %" PRIu64,
            counts->neg, counts->zero, counts->pos, counts->invalid);
    fprintf(out, ", \"digest\": \"%016" PRIx64 "\", \"mean_abs\": " GC_MEAN_FORMAT ", \"sketch\": [",
            t->fingerprint.digest, t->fingerprint.mean_abs);
    for (size_t k = 0; k < GC_SKETCH_SUMS; k++)
        fprintf(out, "%s" GC_SKETCH_FORMAT, k ? ", " : "", t->fingerprint.sketch[k]);
    fputc(']', out);
    write_counts(out, "codes", t->total.codes, tensor->label.type->n_codes);
    fputc('}', out);
}

void gc_snapshot_write(const gc_census *census, const gc_filter *filter, FILE *out) {
    const gc_model *model = census->model;
    fprintf(out, "{\n  \"format\": \"" GC_SNAPSHOT_FORMAT "\",\n  \"version\": %d,\n  \"name\": ", GC_SNAPSHOT_VERSION);
    gc_write_json_string(out, model->name);
    fputs(",\n  \"architecture\": ", out);
    gc_write_json_string(out, model->architecture);
    fprintf(out, ",\n  \"rotated\": %s,\n", model->rotated ? "true" : "false");
    write_filter(out, gc_filter_is_empty(filter) ? &model->filter : filter);
    fputs("  \"tensors\": [", out);
    for (size_t i = 0; i < census->n_tensors; i++) {
        fputs(i ? "," : "", out);
        write_tensor(out, &census->tensors[i]);
    }
    fputs("\n  ]\n}\n", out);
}
