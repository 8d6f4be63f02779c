/* Parses one file's header as it streams by, keeping the tensor directory and a few keys. */
#include "base/text.h"
#include "input/storage.h"

#include <inttypes.h>
#include <string.h>

enum { VALUE_STRING = 8, VALUE_ARRAY = 9, N_VALUE_TYPES = 13, DEFAULT_ALIGNMENT = 32, MAX_ARCHITECTURE_KEYS = 64 };

static const uint8_t value_bytes[N_VALUE_TYPES] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
static const bool is_integer[N_VALUE_TYPES] = {1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 0};

typedef struct parser {
    gc_model *model;
    gc_shard *shard;
    gc_source *source;
    gc_error *error;
    size_t length_bytes; /* of counts, lengths and dimensions: 4 in version 1 */
    /* Keys that start with the architecture's name, which may come later in the file. */
    struct {
        const char *key;
        uint64_t value;
    } deferred[MAX_ARCHITECTURE_KEYS];
    size_t n_deferred;
} parser;

static bool fail_truncated(const parser *p) {
    return gc_fail(p->error, "truncated: the file ends inside its header, after %s bytes; download it again",
                   GC_COMMAS(gc_min(p->source->size, p->source->position + gc_source_buffered(p->source))));
}

/* Refuses a count that is merely claimed, before any time or memory is spent on it. */
static bool check_room(const parser *p, uint64_t count, size_t item_bytes, const char *items) {
    uint64_t position = p->source->position, size = p->source->size;
    if (position > GC_MAX_HEADER_BYTES || count > (GC_MAX_HEADER_BYTES - position) / item_bytes)
        return gc_fail(p->error,
                       "the header claims %s %s at byte %s, which passes the limit of 1 GiB of header; the file is "
                       "probably damaged",
                       GC_COMMAS(count), items, GC_COMMAS(position));
    if (position + count * item_bytes > size)
        return gc_fail(p->error,
                       "truncated or damaged: the header claims %s %s at byte %s, which a file of %s bytes cannot "
                       "hold; download it again",
                       GC_COMMAS(count), items, GC_COMMAS(position), GC_COMMAS(size));
    return true;
}

/* The bytes stay valid until the next read. */
static const uint8_t *take(const parser *p, size_t n_bytes) {
    if (gc_source_buffered(p->source) < n_bytes) {
        if (!gc_source_fill(p->source, n_bytes, p->error))
            return NULL;
        if (gc_source_buffered(p->source) < n_bytes)
            return fail_truncated(p), NULL;
    }
    gc_source_consume(p->source, n_bytes);
    return p->source->next - n_bytes;
}

static bool read_number(const parser *p, size_t n_bytes, uint64_t *value) {
    const uint8_t *bytes = take(p, n_bytes);
    *value = 0;
    if (!bytes)
        return false;
    memcpy(value, bytes, n_bytes);
    if (p->shard->big_endian)
        *value = __builtin_bswap64(*value) >> (64 - 8 * n_bytes);
    return true;
}

static bool skip(const parser *p, uint64_t count, size_t item_bytes, const char *items) {
    uint64_t end = p->source->position + count * item_bytes;
    return check_room(p, count, item_bytes, items) && gc_source_skip_to(p->source, end, p->error) &&
           (p->source->position == end || fail_truncated(p));
}

static const char *take_name(const parser *p, const char *what, size_t *n_bytes) {
    uint64_t length;
    if (!read_number(p, p->length_bytes, &length))
        return NULL;
    *n_bytes = length;
    if (length <= GC_MAX_NAME_BYTES)
        return (const char *)take(p, length);
    gc_error_set(p->error,
                 "the %s at byte %s claims %s bytes, past the limit of %s bytes a name; the file is probably damaged",
                 what, GC_COMMAS(p->source->position), GC_COMMAS(length), GC_COMMAS(GC_MAX_NAME_BYTES));
    return NULL;
}

static const char *keep_text(const parser *p, const char *bytes, size_t n_bytes) {
    const char *text = bytes ? gc_text_from_bytes(gc_owner_arena(p->model), bytes, n_bytes) : NULL;
    if (bytes && !text)
        gc_fail_memory(p->error);
    return text;
}

static bool skip_strings(const parser *p, uint64_t count) {
    bool is_usual = p->length_bytes == 8 && !p->shard->big_endian;
    for (uint64_t length; count > 0; count--) {
        /* A vocabulary is most of a header, so strings that are whole in the buffer get a loop of their own. */
        const uint8_t *next = p->source->next, *end = p->source->end;
        for (; is_usual && count > 1 && end - next >= 8; count--, next += 8 + length) {
            memcpy(&length, next, sizeof length);
            if (length > (size_t)(end - next - 8))
                break;
        }
        gc_source_consume(p->source, (size_t)(next - p->source->next));
        if (!read_number(p, p->length_bytes, &length) || !skip(p, length, 1, "bytes of text"))
            return false;
    }
    return true;
}

static bool read_value_type(const parser *p, uint64_t *type) {
    return read_number(p, 4, type) &&
           (*type < N_VALUE_TYPES ||
            gc_fail(p->error, "damaged header: unknown value type %" PRIu64 " before byte %s; download it again", *type,
                    GC_COMMAS(p->source->position)));
}

static bool skip_values(const parser *p, uint64_t type, uint64_t count, unsigned depth) {
    if (value_bytes[type])
        return skip(p, count, value_bytes[type], "array elements");
    if (!check_room(p, count, p->length_bytes, "array elements"))
        return false;
    if (type == VALUE_STRING)
        return skip_strings(p, count);
    if (count > 0 && depth == GC_MAX_ARRAY_DEPTH)
        return gc_fail(p->error, "the header passes the limit of arrays nested %d deep", GC_MAX_ARRAY_DEPTH);
    for (uint64_t inner_type, inner_count; count > 0; count--)
        if (!read_value_type(p, &inner_type) || !read_number(p, p->length_bytes, &inner_count) ||
            !skip_values(p, inner_type, inner_count, depth + 1))
            return false;
    return true;
}

/* Where a key is repeated the first value stands, as in llama.cpp's older loader. */
static bool read_text(const parser *p, uint64_t type, const char **text) {
    if (type != VALUE_STRING || **text)
        return skip_values(p, type, 1, 0);
    uint64_t length;
    if (!read_number(p, p->length_bytes, &length) || !check_room(p, length, 1, "bytes of text"))
        return false;
    size_t n_kept = gc_min(length, GC_MAX_NAME_BYTES);
    const char *kept = keep_text(p, (const char *)take(p, n_kept), n_kept);
    *text = kept ? kept : "";
    return kept && skip(p, length - n_kept, 1, "bytes of text");
}

static bool read_integer(const parser *p, uint64_t type, uint64_t *value) {
    return is_integer[type] && !*value ? read_number(p, value_bytes[type], value) : skip_values(p, type, 1, 0);
}

static bool read_alignment(const parser *p, uint64_t type) {
    uint64_t *alignment = &p->shard->alignment;
    return read_integer(p, type, alignment) &&
           ((*alignment > 0 && *alignment <= UINT32_MAX) ||
            gc_fail(p->error, "damaged header: general.alignment is not a positive 32-bit integer"));
}

static bool read_key(parser *p) {
    gc_model *model = p->model;
    size_t n_bytes;
    const char *bytes = take_name(p, "key", &n_bytes);
    char key[256]; /* longer keys are none of ours */
    uint64_t type;
    if (!bytes)
        return false;
    n_bytes = n_bytes < sizeof key ? n_bytes : 0;
    memcpy(key, bytes, n_bytes);
    key[n_bytes] = '\0';
    if (!read_value_type(p, &type))
        return false;

    const struct {
        const char *key;
        const char **text;
        uint64_t *integer;
    } wanted[] = {
        {"general.name", .text = &model->name},
        {"general.architecture", .text = &model->architecture},
        {"general.type", .text = &model->kind},
        {"split.no", .integer = &p->shard->split_index},
        {"split.count", .integer = &p->shard->split_count},
        {"split.tensors.count", .integer = &p->shard->split_tensors},
    };
    for (size_t i = 0; i < GC_LENGTH(wanted); i++)
        if (strcmp(key, wanted[i].key) == 0)
            return wanted[i].text ? read_text(p, type, wanted[i].text) : read_integer(p, type, wanted[i].integer);
    if (strcmp(key, "general.alignment") == 0)
        return read_alignment(p, type);
    if (p->n_deferred < MAX_ARCHITECTURE_KEYS &&
        (gc_ends_with(key, ".block_count") || gc_ends_with(key, ".nextn_predict_layers"))) {
        size_t i = p->n_deferred++;
        return (p->deferred[i].key = keep_text(p, key, n_bytes)) && read_integer(p, type, &p->deferred[i].value);
    }
    if (gc_ends_with(key, ".tensor_data_layout") && !model->storage->data_layout[0])
        return read_text(p, type, &model->storage->data_layout);
    model->storage->has_prism_keys |= gc_starts_with(key, "prism.");
    model->rotated |= gc_starts_with(key, "prism.hadamard.");
    return skip_values(p, type, 1, 0);
}

static void take_deferred(const parser *p, const char *ending, uint64_t *value) {
    const char *architecture = p->model->architecture;
    for (size_t i = 0; i < p->n_deferred && !*value; i++)
        if (gc_starts_with(p->deferred[i].key, architecture) &&
            strcmp(p->deferred[i].key + strlen(architecture), ending) == 0)
            *value = p->deferred[i].value;
}

static bool read_tensor(const parser *p) {
    size_t n_bytes;
    const char *bytes = take_name(p, "tensor name", &n_bytes), *name = keep_text(p, bytes, bytes ? n_bytes : 0);
    gc_tensor *tensor = name ? gc_add_tensor(p->model, name, p->error) : NULL;
    uint64_t n_dims, type_id;
    if (!tensor || !read_number(p, 4, &n_dims))
        return false;
    if (n_dims > GC_MAX_DIMS)
        return gc_fail(p->error, "damaged header: tensor %.200s claims %" PRIu64 " dimensions, past the limit of %d",
                       name, n_dims, GC_MAX_DIMS);
    tensor->n_dims = (uint32_t)n_dims;
    for (size_t i = 0; i < n_dims; i++)
        if (!read_number(p, p->length_bytes, &tensor->shape[i]))
            return false;
    if (!read_number(p, 4, &type_id) || !read_number(p, 8, &tensor->offset))
        return false;
    tensor->type_id = (uint32_t)type_id;
    if (tensor->offset > INT64_MAX / 2)
        return gc_fail(p->error, "damaged header: tensor %.200s claims an offset that no file can hold", name);
    return gc_complete_shape(tensor, p->error) && check_room(p, 0, 1, "more bytes");
}

static bool read_version(parser *p) {
    uint64_t version;
    if (!take(p, 4) || !read_number(p, 4, &version))
        return false;
    p->shard->big_endian = version != 0 && (version & 0xFFFF) == 0;
    version = p->shard->big_endian ? __builtin_bswap32((uint32_t)version) : version;
    p->length_bytes = version == 1 ? 4 : 8;
    return (version >= 1 && version <= 3) ||
           gc_fail(p->error,
                   "GGUF version %" PRIu64 " is not one of 1, 2 and 3: the file is damaged, or needs a newer "
                   "gguf-census",
                   version);
}

bool gc_read_header(gc_model *model, gc_shard *shard, gc_error *error) {
    parser p = {.model = model, .shard = shard, .source = &shard->source, .error = error};
    uint64_t n_tensors, n_keys;
    if (!read_version(&p) || !read_number(&p, p.length_bytes, &n_tensors) || !read_number(&p, p.length_bytes, &n_keys))
        return false;
    if (n_tensors > GC_MAX_TENSORS - model->n_tensors)
        return gc_fail(error, "the header claims %s tensors, past the limit of %s tensors a model",
                       GC_COMMAS(n_tensors), GC_COMMAS(GC_MAX_TENSORS));
    if (!check_room(&p, n_keys, p.length_bytes + 5, "keys") ||
        !check_room(&p, n_tensors, p.length_bytes + 16, "tensors"))
        return false;
    for (uint64_t i = 0; i < n_keys; i++)
        if (!read_key(&p))
            return false;
    take_deferred(&p, ".block_count", &model->block_count);
    take_deferred(&p, ".nextn_predict_layers", &model->nextn_layers);

    size_t first = model->n_tensors;
    for (uint64_t i = 0; i < n_tensors; i++)
        if (!read_tensor(&p))
            return false;
    shard->alignment = shard->alignment ? shard->alignment : DEFAULT_ALIGNMENT;
    uint64_t data_start = gc_round_up(shard->source.position, shard->alignment);
    for (size_t i = first; i < model->n_tensors; i++) {
        model->tensors[i].offset += data_start;
        model->tensors[i].shard = shard->split_count > 1 ? (uint32_t)shard->split_index : 0;
    }
    if (!shard->source.is_pipe)
        gc_source_drop_buffer(&shard->source);
    return true;
}
