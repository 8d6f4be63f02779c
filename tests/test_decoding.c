/* Holds every type, on every instruction set that this machine has, to the reference. */
#include "support/harness.h"

#include "decode/span.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GUARD_BYTES = 1 << 16 };

static gc_span span_of(const tensor *t, gc_isa isa, const uint8_t *bytes) {
    gc_span span = {gc_kernels_for(isa), t->type, bytes, t->n_weights, t->shape[0], 1};
    if (t->type->size_rule == GC_SIZE_TENSOR_SCALE)
        memcpy(&span.scale, outer_scale_of(t, 0), sizeof span.scale);
    return span;
}

static void compare_each_weight(const tensor *t, const weight *expected, const gc_span *span, const char *where) {
    float *floats = scratch_array(t->n_weights + GC_FLOAT_SLACK, sizeof *floats);
    gc_batch batch;
    gc_span_floats(span, 0, t->n_weights, floats);
    for (size_t i = 0; i < t->n_weights; i++) {
        if (i % GC_BATCH == 0)
            gc_span_batch(span, i, &batch);
        static const gc_sign signs[2][2] = {{GC_ZERO, GC_POS}, {GC_NEG, GC_N_SIGNS}};
        size_t word = i % GC_BATCH / 64;
        gc_sign sign = sign_of(expected[i].value);
        bool is_close = sign == GC_N_SIGNS || floats[i] == (float)expected[i].value || t->type == gc_type_find("F64");
        REQUIRE(is_close && sign_of(floats[i]) == sign &&
                    signs[batch.planes.neg[word] >> i % 64 & 1][batch.planes.pos[word] >> i % 64 & 1] == sign,
                "%s: weight %zu is %a, not %a, or has another sign", where, i, floats[i], expected[i].value);
    }
}

/* The bytes end at a guard page, but for what kernels may read beyond them. */
static void compare_spans(const tensor *t) {
    size_t n_bytes = t->n_bytes - (t->type->size_rule == GC_SIZE_TENSOR_SCALE ? 32 : 0);
    size_t room = gc_round_up(n_bytes + GC_OVERREAD, GUARD_BYTES);
    uint8_t *mapping = mmap(NULL, room + GUARD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    assert_int_equal(mprotect(memset(mapping, 0xFF, room) ? mapping + room : NULL, GUARD_BYTES, PROT_NONE), 0);
    const uint8_t *bytes = memcpy(mapping + room - GC_OVERREAD - n_bytes, t->bytes, n_bytes);
    const weight *weights = reference_weights(t);
    uint64_t expected_codes[GC_MAX_CODES] = {0};
    gc_counts expected = reference_counts(t, expected_codes);
    EACH_ISA (isa) {
        const char *where = text("%s [%zu] on %s", t->type->name, (size_t)t->n_weights, gc_isa_name(isa));
        gc_span span = span_of(t, isa, bytes);
        uint64_t codes[GC_MAX_CODES] = {0};
        gc_counts counts = {0};
        gc_span_count(&span, &counts, t->type->n_codes ? codes : NULL);
        assert_string_equal(text("%s: %s", where, counts_text(counts)), text("%s: %s", where, counts_text(expected)));
        REQUIRE(memcmp(codes, expected_codes, t->type->n_codes * sizeof *codes) == 0, "%s: other codes", where);
        compare_each_weight(t, weights, &span, where);
    }
    munmap(mapping, room + GUARD_BYTES);
}

static shape random_shape(const gc_type *type, uint64_t about) {
    uint64_t grain = type->block_weights, columns = grain * (1 + random_below(1 + 1500 / grain));
    return SHAPE(columns, 1 + about / columns);
}

TEST(any_bytes_of_any_length) {
    EACH_DECODED_TYPE (type)
        for (uint64_t about = 1; about < 50000; about *= 6) {
            tensor *t = add_blank(new_model(), "", type->name, random_shape(type, about));
            fill_awkwardly(t->bytes, t->n_bytes);
            compare_spans(t);
        }
}

/* Ordinary scales take the fast paths, and a single odd one must be noticed wherever it is. */
TEST(healthy_blocks_with_one_awkward) {
    EACH_DECODED_TYPE (type) {
        tensor *t = add_healthy(new_model(), "", type->name, random_shape(type, 80000));
        compare_spans(t);
        for (int round = 0; round < 12; round++) {
            t = add_healthy(new_model(), "", type->name, random_shape(type, 1000));
            size_t index = random_below(t->n_weights);
            fill_awkwardly(block_of(t, index), type->block_bytes);
            if (outer_scale_of(t, index))
                fill_awkwardly(outer_scale_of(t, index), type->row_prefix_bytes == 2 ? 2 : 4);
            compare_spans(t);
        }
    }
}

/* With small whole scales, scale * code and the offset often cancel exactly. */
TEST(offsets_that_cancel) {
    EACH_DECODED_TYPE (type) {
        if (type->form != GC_FORM_OFFSET)
            continue;
        tensor *t = add_healthy(new_model(), "", type->name, SHAPE(256, 256));
        for (size_t first = 0; first < t->n_weights; first += type->block_weights)
            for (size_t i = 0; i < 2; i++) {
                uint8_t *half = block_of(t, first) + type->words[0].at + 2 * i;
                half[0] = random_below(8) == 0;
                half[1] = (uint8_t)(0x3C + 2 * random_below(6) + 0x80 * random_below(2));
            }
        assert_true(reference_counts(t, NULL).zero > 10);
        compare_spans(t);
    }
}

static gc_counts census_of(const char *path, gc_engine_options options, uint64_t *codes) {
    gc_error error;
    gc_engine *engine = gc_engine_new(&options, &error);
    gc_model *opened = engine ? gc_model_open(path, NULL, &error) : NULL;
    gc_census *census = opened ? gc_census_take(engine, opened, &(gc_census_options){codes != NULL}, &error) : NULL;
    REQUIRE(census, "%s", error.message);
    for (size_t i = 0; codes && i < census->n_tensors; i++)
        for (size_t bin = 0; bin < census->tensors[i].tensor->label.type->n_codes; bin++)
            codes[bin] += census->tensors[i].total.codes[bin];
    gc_counts total = census->total;
    gc_census_free(census);
    gc_model_close(opened);
    gc_engine_free(engine);
    return total;
}

/* `tile` over and over, so that the reference need only read it once. */
static void compare_tiled(const tensor *tile, uint64_t n_tiles) {
    const gc_type *type = tile->type;
    model *m = new_model();
    tensor *t = add_blank(m, "t", type->name, SHAPE(tile->shape[0], tile->shape[1] * n_tiles));
    size_t tail_bytes = type->size_rule == GC_SIZE_TENSOR_SCALE ? 32 : 0, tile_bytes = tile->n_bytes - tail_bytes;
    for (size_t i = 0; i < n_tiles; i++)
        memcpy(t->bytes + i * tile_bytes, tile->bytes, tile->n_bytes);
    save(m, "m.gguf");
    uint64_t tile_codes[GC_MAX_CODES] = {0};
    gc_counts each = reference_counts(tile, tile_codes);
    gc_counts expected = {each.neg * n_tiles, each.zero * n_tiles, each.pos * n_tiles, each.invalid * n_tiles, 0};
    EACH_ISA (isa)
        for (unsigned n_threads = 1; n_threads <= (IS_NATIVE ? 8 : 2); n_threads += n_threads) {
            uint64_t codes[GC_MAX_CODES] = {0};
            gc_engine_options options = {n_threads + !IS_NATIVE, isa, n_threads <= 2 ? GC_ACCESS_MAP : GC_ACCESS_COPY};
            gc_counts counts = census_of("m.gguf", options, n_threads == 2 ? NULL : codes);
            REQUIRE(memcmp(&counts, &expected, sizeof counts) == 0, "%s on %s, %u threads: %s, not %s", type->name,
                    gc_isa_name(isa), n_threads, counts_text(counts), counts_text(expected));
            for (size_t bin = 0; n_threads != 2 && bin < type->n_codes; bin++)
                assert_int_equal(codes[bin], tile_codes[bin] * n_tiles);
        }
}

TEST(threads_share_one_tensor) {
    EACH_DECODED_TYPE (type) {
        tensor *tile = add_healthy(new_model(), "", type->name, random_shape(type, 20000));
        fill_awkwardly(block_of(tile, 0), type->block_bytes);
        compare_tiled(tile, 1 + (IS_NATIVE ? 5000000 : 530000) / tile->n_bytes);
    }
}

TEST(runs_of_one_code_overflow_no_counter) {
    static const uint8_t bytes[] = {0x00, 0x55, 0xAA, 0xFF};
    EACH_DECODED_TYPE (type)
        for (size_t i = 0; i < GC_LENGTH(bytes); i++) {
            tensor *tile = add_blank(new_model(), "", type->name, SHAPE(512, 1));
            memset(tile->bytes, bytes[i], tile->n_bytes);
            for (size_t first = 0; type->words[0].count && first < 512; first += type->block_weights)
                block_of(tile, first)[type->words[0].at + 1] = 0x3C;
            if (outer_scale_of(tile, 0))
                memset(outer_scale_of(tile, 0), 0x3C, type->row_prefix_bytes == 2 ? 2 : 4);
            compare_tiled(tile, IS_NATIVE ? 2100 : 140);
        }
}

/* Returns the end to read from. The writer waits after each piece, so that reads come short. */
static int pipe_in_pieces(const char *path, size_t n_bytes) {
    const char *bytes = read_file(path);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    if (fork() == 0) {
        for (size_t at = 0, length; at < n_bytes; at += length, usleep(20)) {
            length = gc_min(1 + random_below(at < 300 ? 9 : 2000), n_bytes - at);
            if (write(ends[1], bytes + at, length) < 0)
                break;
        }
        _exit(0);
    }
    close(ends[1]);
    return ends[0];
}

TEST(input_split_at_random_points) {
    EACH_DECODED_TYPE (type) {
        model *m = new_model();
        tensor *first = add_healthy(m, "a", type->name, random_shape(type, 20000));
        tensor *last = add_blank(m, "b", type->name, random_shape(type, 9000));
        fill_awkwardly(block_of(first, 5000), type->block_bytes);
        fill_awkwardly(last->bytes, last->n_bytes);
        save(m, "m.gguf");
        int fd = pipe_in_pieces("m.gguf", last->offset + last->n_bytes);
        assert_counts(census_of(text("/dev/fd/%d", fd), (gc_engine_options){0}, NULL), total_of(m));
        close(fd);
        wait(NULL);
    }
}

/* Zero bytes are -1 in I2_S, so a hole in a file is a large tensor that costs no disk. */
TEST(a_tensor_of_more_than_2_to_the_32_weights) {
    if (!IS_NATIVE)
        skip();
    model *m = new_model();
    tensor *t = add_hole(m, "t", "I2_S", SHAPE(65536, 65537));
    save(m, "m.gguf");
    FILE *file = fopen("m.gguf", "r+");
    fseeko(file, (off_t)(t->offset + t->n_bytes - 34), SEEK_SET);
    fwrite("\x55\xAA\x00\x00\x80\x3F", 1, 6, file); /* four zeros, four +1, and the scale 1 */
    fclose(file);
    gc_counts expected = {.neg = (UINT64_C(1) << 32) + 65536 - 8, .zero = 4, .pos = 4};
    EACH_ISA (isa) {
        uint64_t codes[GC_MAX_CODES] = {0};
        assert_counts(census_of("m.gguf", (gc_engine_options){0, isa, true}, codes), expected);
        assert_int_equal(codes[0], expected.neg);
    }
    assert_counts(counts_in(run(0, "gguf-census snapshot m.gguf | gguf-census --format csv -").out, NULL), expected);
}
