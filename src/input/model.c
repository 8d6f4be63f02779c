/* Opens a model, whichever form it has. */
#include "base/text.h"
#include "input/storage.h"

#include <stdlib.h>
#include <string.h>

gc_tensor *gc_add_tensor(gc_model *model, const char *name, gc_error *error) {
    if (!gc_grow(&model->tensors, model->n_tensors, sizeof *model->tensors, error))
        return NULL;
    gc_tensor *tensor = &model->tensors[model->n_tensors];
    *tensor = (gc_tensor){.selected = true};
    if (!gc_label_from_name(&tensor->label, gc_owner_arena(model), name))
        return gc_fail_memory(error), NULL;
    model->n_tensors++;
    return tensor;
}

bool gc_complete_shape(gc_tensor *tensor, gc_error *error) {
    bool is_empty = false, overflows = false, is_absurd = false;
    tensor->n_weights = 1;
    for (size_t i = 0; i < GC_MAX_DIMS; i++) {
        tensor->shape[i] = i < tensor->n_dims ? tensor->shape[i] : 1;
        is_empty |= tensor->shape[i] == 0;
        is_absurd |= tensor->shape[i] > INT64_MAX / 2; /* even beside a 0 */
        overflows |= __builtin_mul_overflow(tensor->n_weights, tensor->shape[i], &tensor->n_weights);
    }
    return (!is_absurd && (is_empty || (!overflows && tensor->n_weights <= INT64_MAX))) ||
           gc_fail(error, "damaged: the dimensions of tensor %.200s make more weights than any file can hold",
                   tensor->label.name);
}

static int compare_tensors(const void *a, const void *b) {
    return gc_compare_tensors(&((const gc_tensor *)a)->label, &((const gc_tensor *)b)->label);
}

bool gc_sort_tensors(gc_model *model, gc_error *error) {
    gc_sort(model->tensors, model->n_tensors, sizeof *model->tensors, compare_tensors);
    uint64_t n_weights = 0;
    for (size_t i = 0; i < model->n_tensors; i++) {
        const gc_tensor *tensor = &model->tensors[i];
        if (i > 0 && strcmp(tensor[-1].label.name, tensor->label.name) == 0)
            return gc_fail(error, "damaged: duplicate tensor name %.200s; make the file again", tensor->label.name);
        if ((n_weights += tensor->n_weights) > INT64_MAX)
            return gc_fail(error, "damaged: the tensors claim more weights than any file can hold");
    }
    return true;
}

static bool read_directory(gc_model *model, gc_error *error) {
    gc_shard *shard = model->storage->shards;
    shard->path = model->path;
    model->n_shards = 1;
    if (!gc_source_open(&shard->source, model->path, error))
        return false;
    switch (gc_sniff(&shard->source, error)) {
    case GC_CONTENT_GGUF:
        model->is_pipe = shard->source.is_pipe;
        return gc_read_header(model, shard, error) && gc_read_other_shards(model, error) &&
               gc_resolve_types(model, error) && gc_sort_tensors(model, error);
    case GC_CONTENT_JSON:
        model->is_snapshot = true;
        return gc_read_snapshot(model, &shard->source, error);
    default:
        return false;
    }
}

static bool prepare(gc_model *model, const char *path, const gc_open_options *options, gc_error *error) {
    size_t n_meanings = options ? options->n_meanings : 0;
    gc_storage *storage = model->storage = gc_owner_array(model, 1, sizeof *storage, error);
    if (!storage || !gc_grow(&model->tensors, 0, sizeof *model->tensors, error) ||
        !(storage->shards = gc_owner_array(model, 1, sizeof *storage->shards, error)) ||
        !(storage->meanings = gc_owner_array(model, n_meanings, sizeof *storage->meanings, error)))
        return false;
    for (; storage->n_meanings < n_meanings; storage->n_meanings++)
        storage->meanings[storage->n_meanings] = options->meanings[storage->n_meanings];
    model->name = model->architecture = model->kind = storage->data_layout = "";
    model->path = gc_arena_string(gc_owner_arena(model), path);
    return model->path || gc_fail_memory(error);
}

gc_model *gc_model_open(const char *path, const gc_open_options *options, gc_error *error) {
    gc_model *model = gc_owner_new(sizeof *model, error);
    if (model && prepare(model, path, options, error) && read_directory(model, error))
        return model;
    gc_model_close(model);
    return NULL;
}

void gc_model_close(gc_model *model) {
    if (!model)
        return;
    for (size_t i = 0; i < model->n_shards; i++)
        gc_source_close(&model->storage->shards[i].source);
    if (model->storage) {
        free(model->storage->doubts);
        free(model->storage->stored);
    }
    free(model->filter.includes);
    free(model->filter.excludes);
    free(model->tensors);
    gc_owner_free(model);
}
