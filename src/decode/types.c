#include "gguf_census/types.h"

#include "base/base.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const gc_type types[] = {
#define NAMED(type, weights, bytes, ...)                                                                               \
    {.name = #type, .block_weights = (weights), .block_bytes = (bytes), __VA_ARGS__},
#define CODED(type, weights, bytes, unpack, ...) NAMED(type, weights, bytes, __VA_ARGS__)
#define PLAIN(type, bytes, widen, invalid, ...)                                                                        \
    NAMED(type, 1, bytes, .form = GC_FORM_PLAIN, .zeros = GC_ZEROS_STORED, __VA_ARGS__)
#include "decode/type_table.def"
    {.name = "unknown", .type_class = GC_UNKNOWN, .block_weights = 1},
};

static const char *const class_names[GC_N_CLASSES] = {"ternary", "binary", "quantized", "float", "integer", "unknown"};

size_t gc_type_count(void) {
    return GC_LENGTH(types);
}

const gc_type *gc_type_at(size_t index) {
    return &types[index];
}

size_t gc_type_index(const gc_type *type) {
    return (size_t)(type - types);
}

const gc_type *gc_type_unknown(void) {
    return &types[GC_LENGTH(types) - 1];
}

const gc_type *gc_type_find(const char *name) {
    for (const gc_type *type = types; type != gc_type_unknown(); type++)
        if (strcasecmp(type->name, name) == 0)
            return type;
    return NULL;
}

bool gc_type_is_decoded(const gc_type *type) {
    return type->form != GC_FORM_NONE;
}

/* With fewer than 2^63 weights no size rule can overflow this. */
__extension__ typedef unsigned __int128 wide;

static wide pad(wide size, unsigned multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

/* What a trellis type adds for a row's last groups of 32: their codes, then scales by the type's own rule. */
static wide trellis_tail_bytes(const gc_type *type, wide n_groups) {
    unsigned code_bits = type->block_bytes / 32U;
    wide scale_bytes = code_bits == 2 ? 4 : code_bits == 3 ? (n_groups + 1) / 2 : 0;
    return n_groups ? n_groups * 4 * code_bits + scale_bytes : 0;
}

/* 0 if the type cannot hold the shape. */
static wide stored_bytes(const gc_type *type, wide row_weights, wide n_rows, wide slice_rows) {
    unsigned weights = type->block_weights, bytes = type->block_bytes;
    wide row_bytes = type->row_prefix_bytes + row_weights / weights * bytes;
    switch (type->size_rule) {
    case GC_SIZE_ROWS:
        return row_weights % weights ? 0 : n_rows * row_bytes;
    case GC_SIZE_TENSOR_SCALE:
        return row_weights * n_rows % weights ? 0 : row_weights * n_rows / weights * bytes + 32;
    case GC_SIZE_TL2:
        return row_weights < 256 ? 0 : pad((row_weights - 256) * n_rows / 3 * 5 / 8 + 64 * n_rows, 32) + 32;
    case GC_SIZE_SLICE_SCALES:
        return row_weights % weights ? 0 : n_rows / slice_rows * pad(slice_rows * (row_bytes + 4), 32);
    case GC_SIZE_TRELLIS:
        return row_weights % 32 ? 0 : n_rows * pad(row_bytes + trellis_tail_bytes(type, row_weights % 256 / 32), 4);
    case GC_SIZE_ROWS_OF_16:
        return row_weights % 32 ? 0 : n_rows * (type->row_prefix_bytes + pad(row_weights / 32 * bytes, 16) / 16);
    }
    return 0;
}

bool gc_type_size(const gc_type *type, const uint64_t *shape, size_t n_dims, uint64_t *n_bytes) {
    *n_bytes = 0;
    for (size_t i = 0; i < n_dims; i++)
        if (shape[i] == 0)
            return true;
    wide row_weights = n_dims > 0 ? shape[0] : 1, n_rows = 1;
    for (size_t i = 1; i < n_dims && n_rows <= INT64_MAX; i++)
        n_rows *= shape[i];
    if (n_rows > INT64_MAX || row_weights * n_rows > INT64_MAX)
        return false;
    wide size = stored_bytes(type, row_weights, n_rows, n_dims > 1 ? shape[1] : 1);
    *n_bytes = (uint64_t)size;
    return size > 0 && size <= INT64_MAX;
}

double gc_type_bits(const gc_type *type) {
    return 8.0 * type->block_bytes / type->block_weights;
}

int gc_type_code(const gc_type *type, size_t bin) {
    return (int)bin - (type->signed_codes ? type->zero_code : 0);
}

double gc_type_level(const gc_type *type, size_t bin) {
    if (type->last_code_invalid && bin + 1 == type->n_codes)
        return NAN;
    if (type->form == GC_FORM_TABLE || type->form == GC_FORM_MIRRORED)
        return type->levels[bin] * (type->levels_doubled ? 0.5 : 1);
    return (double)bin - type->zero_code;
}

const char *gc_class_name(gc_class type_class) {
    return class_names[type_class];
}

bool gc_class_find(const char *name, gc_class *type_class) {
    for (*type_class = 0; *type_class < GC_N_CLASSES; ++*type_class)
        if (strcmp(name, class_names[*type_class]) == 0)
            return true;
    return false;
}

bool gc_class_is_low_bit(gc_class type_class) {
    return type_class == GC_TERNARY || type_class == GC_BINARY;
}

const char *gc_origin_name(gc_origin origin) {
    static const char *const names[] = {"ggml", "bitnet.cpp", "PrismML", "ik_llama.cpp", "Tencent", "other fork"};
    return names[origin];
}
