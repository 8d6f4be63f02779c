/* Reads the format of docs/snapshot-format.md, with its keys in any order. */
#include "base/text.h"
#include "gguf_census/snapshot.h"
#include "input/json.h"
#include "input/storage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The members of one object, so that none is missing or given twice. Others are passed over. */
typedef struct members {
    const char *const *keys;
    unsigned count, seen;
} members;

/* The index of the next known key, or GC_NONE at the end of the object. */
static int next_member(gc_json *json, members *m) {
    while (gc_json_next(json, '{')) {
        for (unsigned i = 0; i < m->count; i++)
            if (strcmp(json->text, m->keys[i]) == 0) {
                if (m->seen >> i & 1)
                    gc_json_fail(json, "\"%s\" is given twice", m->keys[i]);
                m->seen |= 1U << i;
                return (int)i;
            }
        gc_json_skip(json);
    }
    return GC_NONE;
}

static void require_members(gc_json *json, const members *m) {
    for (unsigned i = 0; i < m->count; i++)
        if (!(m->seen >> i & 1))
            gc_json_fail(json, "\"%s\" is missing from the object that ends here", m->keys[i]);
}

static bool check_memory(gc_json *json, bool allocated) {
    json->is_broken |= !allocated && !json->failed;
    return allocated || gc_json_fail(json, "out of memory");
}

static const char *keep_string(gc_json *json, gc_model *model) {
    const char *copy = gc_arena_string(gc_owner_arena(model), gc_json_string(json));
    return check_memory(json, copy) ? copy : "";
}

static void read_globs(gc_json *json, gc_model *model, const char ***globs, size_t *count) {
    gc_error ignored;
    for (gc_json_open(json, '['); gc_json_next(json, '[');)
        if (check_memory(json, gc_grow(globs, *count, sizeof **globs, &ignored)))
            (*globs)[(*count)++] = keep_string(json, model);
}

static void read_classes(gc_json *json, unsigned *classes) {
    gc_class type_class;
    for (gc_json_open(json, '['); gc_json_next(json, '[');)
        if (gc_class_find(gc_json_string(json), &type_class) || gc_json_fail(json, "expected the name of a class"))
            *classes |= 1U << type_class;
}

static void read_filters(gc_json *json, gc_model *model) {
    enum { INCLUDE, EXCLUDE, CLASS };
    static const char *const keys[] = {"include", "exclude", "class"};
    members m = {keys, GC_LENGTH(keys), 0};
    gc_filter *filter = &model->filter;
    gc_json_open(json, '{');
    for (int key; (key = next_member(json, &m)) != GC_NONE;)
        if (key == INCLUDE)
            read_globs(json, model, &filter->includes, &filter->n_includes);
        else if (key == EXCLUDE)
            read_globs(json, model, &filter->excludes, &filter->n_excludes);
        else
            read_classes(json, &filter->classes);
    require_members(json, &m);
}

static size_t read_counts(gc_json *json, uint64_t *counts, size_t capacity) {
    size_t length = 0;
    for (gc_json_open(json, '['); gc_json_next(json, '[');)
        if (length < capacity || gc_json_fail(json, "more than %zu numbers in this array", capacity))
            counts[length++] = gc_json_count(json);
    return length;
}

static void read_sketch(gc_json *json, double *sketch) {
    size_t length = 0;
    for (gc_json_open(json, '['); gc_json_next(json, '['); length++)
        sketch[length % GC_SKETCH_SUMS] = gc_json_number(json);
    if (length != GC_SKETCH_SUMS)
        gc_json_fail(json, "a sketch has %d numbers", GC_SKETCH_SUMS);
}

static uint64_t read_digest(gc_json *json) {
    const char *text = gc_json_string(json);
    if (strlen(text) != 16 || strspn(text, "0123456789abcdefABCDEF") != 16)
        gc_json_fail(json, "a digest has 16 hexadecimal digits");
    return strtoull(text, NULL, 16);
}

static const gc_type *read_type(gc_json *json) {
    const char *name = gc_json_string(json);
    const gc_type *type = gc_type_find(name);
    if (!type && strcmp(name, gc_type_unknown()->name) != 0)
        gc_json_fail(json, "unknown type \"%.50s\"; a newer gguf-census may know it", name);
    return type ? type : gc_type_unknown();
}

static bool adds_up(const uint64_t *counts, size_t length, uint64_t total) {
    for (size_t i = 0; i < length; i++)
        if (__builtin_sub_overflow(total, counts[i], &total))
            return false;
    return total == 0;
}

/* One entry of "tensors", as it stands in the file. */
typedef struct entry {
    gc_tensor tensor;
    gc_fingerprint fingerprint;
    uint64_t counts[4], codes[GC_MAX_CODES];
    size_t n_codes;
} entry;

static void read_entry(gc_json *json, gc_model *model, entry *e) {
    enum { NAME = GC_LENGTH(e->counts), TYPE, SHAPE, CODES, DIGEST, MEAN_ABS, SKETCH };
    static const char *const keys[] = {"neg",   "zero",  "pos",    "invalid",  "name",  "type",
                                       "shape", "codes", "digest", "mean_abs", "sketch"};
    members m = {keys, GC_LENGTH(keys), 0};
    gc_json_open(json, '{');
    for (int key; (key = next_member(json, &m)) != GC_NONE;)
        if (key < NAME)
            e->counts[key] = gc_json_count(json);
        else if (key == NAME)
            e->tensor.label.name = keep_string(json, model);
        else if (key == TYPE)
            e->tensor.label.type = read_type(json);
        else if (key == SHAPE)
            e->tensor.n_dims = (uint32_t)read_counts(json, e->tensor.shape, GC_MAX_DIMS);
        else if (key == CODES)
            e->n_codes = read_counts(json, e->codes, GC_MAX_CODES);
        else if (key == DIGEST)
            e->fingerprint.digest = read_digest(json);
        else if (key == MEAN_ABS)
            e->fingerprint.mean_abs = gc_json_number(json);
        else
            read_sketch(json, e->fingerprint.sketch);
    require_members(json, &m);
}

static const char *find_inconsistency(entry *e) {
    gc_tensor *tensor = &e->tensor;
    const gc_type *type = tensor->label.type;
    gc_error ignored;
    if (!gc_complete_shape(tensor, &ignored) || (tensor->n_weights > 0 && !gc_type_is_decoded(type)) ||
        !gc_type_size(type, tensor->shape, GC_MAX_DIMS, &tensor->n_bytes))
        return "its type cannot have been counted in its shape";
    if (!adds_up(e->counts, GC_LENGTH(e->counts), tensor->n_weights))
        return "its counts do not add up to its shape";
    if (e->n_codes != type->n_codes)
        return "it has not one count for each code of its type";
    if (e->n_codes > 0 && !adds_up(e->codes, e->n_codes, tensor->n_weights))
        return "its codes do not add up to its shape";
    if (e->fingerprint.mean_abs < 0 || (e->fingerprint.mean_abs > 0) != (e->counts[GC_NEG] + e->counts[GC_POS] > 0))
        return "its mean_abs does not go with its counts";
    return NULL;
}

static void read_tensor(gc_json *json, gc_model *model) {
    entry e = {.tensor.label = {.name = "", .type = gc_type_unknown()}};
    read_entry(json, model, &e);
    const char *inconsistency = find_inconsistency(&e);
    if (inconsistency)
        gc_json_fail(json, "tensor %.200s is inconsistent: %s", e.tensor.label.name, inconsistency);
    if (model->n_tensors == GC_MAX_TENSORS)
        gc_json_fail(json, "past the limit of %s tensors a model", GC_COMMAS(GC_MAX_TENSORS));
    if (json->failed)
        return;

    gc_error ignored;
    size_t index = model->n_tensors;
    uint64_t *codes = gc_owner_array(model, e.n_codes, sizeof *codes, &ignored);
    gc_tensor *tensor = codes && gc_grow(&model->storage->stored, index, sizeof(gc_tensor_census), &ignored)
                            ? gc_add_tensor(model, e.tensor.label.name, &ignored)
                            : NULL;
    if (!tensor) {
        check_memory(json, false);
        return;
    }
    tensor->label.type = e.tensor.label.type;
    e.tensor.label = tensor->label;
    e.tensor.offset = index;
    e.tensor.selected = true;
    *tensor = e.tensor;
    model->storage->stored[index] = (gc_tensor_census){
        .total.counts = {e.counts[0], e.counts[1], e.counts[2], e.counts[3], 0},
        .total.codes = e.n_codes ? memcpy(codes, e.codes, e.n_codes * sizeof *codes) : NULL,
        .fingerprint = e.fingerprint,
    };
}

/* A fault in the contents is held back to the end: if the file is of another format or a newer version, which may be
 * said anywhere in it, that is the thing to report. */
bool gc_read_snapshot(gc_model *model, gc_source *source, gc_error *error) {
    enum { FORMAT, VERSION, NAME, ARCHITECTURE, ROTATED, FILTERS, TENSORS };
    static const char *const keys[] = {"format", "version", "name", "architecture", "rotated", "filters", "tensors"};
    members m = {keys, GC_LENGTH(keys), 0};
    gc_error fault = {""};
    bool is_snapshot = false;
    uint64_t version = 0;
    gc_json json;
    gc_json_start(&json, source, error);
    gc_json_open(&json, '{');
    for (int key; (key = next_member(&json, &m)) != GC_NONE;) {
        if (key == FORMAT)
            is_snapshot = strcmp(gc_json_string(&json), GC_SNAPSHOT_FORMAT) == 0;
        else if (key == VERSION && !(version = gc_json_count(&json)))
            gc_json_fail(&json, "versions start at 1");
        else if (key == NAME || key == ARCHITECTURE)
            *(key == NAME ? &model->name : &model->architecture) = keep_string(&json, model);
        else if (key == ROTATED)
            model->rotated = gc_json_boolean(&json);
        else if (key == FILTERS)
            read_filters(&json, model);
        else if (key == TENSORS)
            for (gc_json_open(&json, '['); gc_json_next(&json, '[');)
                read_tensor(&json, model);
        if (json.failed && !json.is_broken) {
            fault = fault.message[0] ? fault : *error;
            gc_json_recover(&json);
        }
    }
    require_members(&json, &m);
    bool ok = gc_json_finish(&json);
    if (!is_snapshot && !json.is_broken)
        return gc_fail(error, "this JSON is not a snapshot: it has no \"format\": \"" GC_SNAPSHOT_FORMAT
                              "\"; make one with `gguf-census snapshot`");
    if (is_snapshot && version > GC_SNAPSHOT_VERSION)
        return gc_fail(error,
                       "this snapshot has version %" PRIu64 ", and this gguf-census reads up to version %d; upgrade it",
                       version, GC_SNAPSHOT_VERSION);
    if (fault.message[0] && !json.is_broken)
        *error = fault;
    if (ok && !fault.message[0])
        return gc_sort_tensors(model, error);
    gc_error_append(error, "%s", is_snapshot ? "; restore the snapshot, or take it again" : "");
    return false;
}
