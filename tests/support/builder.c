/* The container. encoder.c has the weights. */
#include "support/builder.h"

#include "support/random.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint64_t random_state;
static gc_arena arena;

static void *needed(void *result) {
    if (!result) {
        perror("cannot build the test's model");
        abort();
    }
    return result;
}

void *scratch_array(size_t count, size_t size) {
    return needed(gc_arena_alloc(&arena, count * size));
}

const char *text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *result = needed(gc_arena_vformat(&arena, format, arguments));
    va_end(arguments);
    return result;
}

void scratch_free(void) {
    gc_arena_free(&arena);
    random_state = 0;
}

model *new_model(void) {
    model *m = scratch_array(1, sizeof *m);
    *m = (model){.version = 3, .alignment = 32, .keys = scratch_array(1, 1)};
    return m;
}

static tensor *append(model *m, tensor t) {
    tensor **link = &m->tensors;
    while (*link)
        link = &(*link)->next;
    m->n_tensors++;
    t.next = NULL;
    return *link = memcpy(scratch_array(1, sizeof t), &t, sizeof t);
}

tensor *add_hole(model *m, const char *name, const char *type, shape of_tensor) {
    tensor t = {name, gc_type_find(type), .shape = {of_tensor.columns, of_tensor.rows, of_tensor.experts}};
    needed(t.type ? &t : NULL);
    uint64_t n_rows = gc_max(of_tensor.rows, 1) * gc_max(of_tensor.experts, 1);
    t.id = t.type->ids[0].id;
    t.n_weights = of_tensor.columns * n_rows;
    t.n_bytes = t.n_weights / t.type->block_weights * t.type->block_bytes + n_rows * t.type->row_prefix_bytes +
                (t.type->size_rule == GC_SIZE_TENSOR_SCALE ? 32 : 0);
    return append(m, t);
}

tensor *add_blank(model *m, const char *name, const char *type, shape of_tensor) {
    tensor *t = add_hole(m, name, type, of_tensor);
    t->bytes = scratch_array(t->n_bytes + GC_MAX_CODES, 1); /* kernels may read past the end */
    return t;
}

model *small_model(const char *type) {
    static const char *const roles[] = {"attn_q", "attn_v", "ffn_down"};
    model *m = new_model();
    random_state = 0;
    add_text_key(m, "general.architecture", "llama");
    add_number_key(m, "llama.block_count", 2);
    add_healthy(m, "token_embd.weight", "F16", SHAPE(256, 32));
    for (int layer = 0; layer < 2; layer++) {
        add_healthy(m, text("blk.%d.attn_norm.weight", layer), "F32", SHAPE(256));
        for (size_t i = 0; i < GC_LENGTH(roles); i++)
            add_healthy(m, text("blk.%d.%s.weight", layer, roles[i]), type, SHAPE(512, 64));
    }
    return m;
}

tensor *find_tensor(const model *m, const char *name) {
    tensor *t = m->tensors;
    while (t && strcmp(t->name, name) != 0)
        t = t->next;
    return needed(t);
}

uint8_t *block_of(const tensor *t, size_t index) {
    size_t prefix_bytes = t->type->row_prefix_bytes ? (index / t->shape[0] + 1) * t->type->row_prefix_bytes : 0;
    return t->bytes + prefix_bytes + index / t->type->block_weights * t->type->block_bytes;
}

uint8_t *outer_scale_of(const tensor *t, size_t index) {
    if (t->type->row_prefix_bytes)
        return block_of(t, index - index % t->shape[0]) - t->type->row_prefix_bytes;
    return t->type->size_rule == GC_SIZE_TENSOR_SCALE ? t->bytes + t->n_bytes - 32 : NULL;
}

static void put_byte(model *m, char byte) {
    if (m->key_bytes && !(m->key_bytes & (m->key_bytes - 1)))
        m->keys = memcpy(scratch_array(2, m->key_bytes), m->keys, m->key_bytes);
    m->keys[m->key_bytes++] = byte;
}

void put_number(model *m, uint64_t value, size_t n_bytes) {
    for (size_t i = 0; i < n_bytes; i++)
        put_byte(m, (char)(value >> 8 * (m->big_endian ? n_bytes - 1 - i : i)));
}

void put_length(model *m, uint64_t value) {
    put_number(m, value, m->version == 1 ? 4 : 8);
}

void put_string(model *m, const char *string) {
    put_length(m, strlen(string));
    for (; *string; string++)
        put_byte(m, *string);
}

void start_key(model *m, const char *key, uint32_t value_type) {
    m->n_keys++;
    put_string(m, key);
    put_number(m, value_type, 4);
}

void add_text_key(model *m, const char *key, const char *value) {
    start_key(m, key, 8);
    put_string(m, value);
}

void add_number_key(model *m, const char *key, uint32_t value) {
    start_key(m, key, 4);
    put_number(m, value, 4);
}

static model *header_of(const model *m) {
    model *header = new_model();
    header->version = m->version;
    header->big_endian = m->big_endian;
    for (const char *magic = "GGUF"; *magic; magic++)
        put_byte(header, *magic);
    put_number(header, m->version, 4);
    put_length(header, m->n_tensors);
    put_length(header, m->n_keys + (m->alignment != 32));
    for (size_t i = 0; i < m->key_bytes; i++)
        put_byte(header, m->keys[i]);
    if (m->alignment != 32)
        add_number_key(header, "general.alignment", m->alignment);
    uint64_t offset = 0;
    for (tensor *t = m->tensors; t; t = t->next) {
        size_t n_dims = 1U + (t->shape[1] > 0) + (t->shape[2] > 0);
        put_string(header, t->name);
        put_number(header, n_dims, 4);
        for (size_t i = 0; i < n_dims; i++)
            put_length(header, t->shape[i]);
        put_number(header, t->id, 4);
        put_number(header, t->offset = offset, 8);
        offset += gc_round_up(t->n_bytes, m->alignment) + (uint64_t)t->gap;
    }
    return header;
}

void save(model *m, const char *path) {
    const model *header = header_of(m);
    FILE *file = needed(fopen(path, "w"));
    uint64_t start = gc_round_up(header->key_bytes, m->alignment), end = start;
    fwrite(header->keys, 1, header->key_bytes, file);
    for (tensor *t = m->tensors; t; t = t->next) {
        fseeko(file, (off_t)(t->offset += start), SEEK_SET);
        if (t->bytes)
            fwrite(t->bytes, 1, t->n_bytes, file);
        end = gc_max(end, t->offset + t->n_bytes);
    }
    needed(fflush(file) == 0 && ftruncate(fileno(file), (off_t)end) == 0 ? file : NULL);
    fclose(file);
}

void save_shards(const model *m, const char *stem, unsigned count) {
    for (unsigned index = 0; index < count; index++) {
        model *shard = new_model();
        shard->n_keys = index == 0 ? m->n_keys : 0;
        for (size_t i = 0; index == 0 && i < m->key_bytes; i++)
            put_byte(shard, m->keys[i]);
        add_number_key(shard, "split.no", index);
        add_number_key(shard, "split.count", count);
        add_number_key(shard, "split.tensors.count", (uint32_t)m->n_tensors);
        unsigned position = 0;
        for (const tensor *t = m->tensors; t; t = t->next)
            if (position++ % count == index)
                append(shard, *t);
        save(shard, text("%s-%05u-of-%05u.gguf", stem, index + 1, count));
    }
}
