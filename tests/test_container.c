/* Every form that a GGUF file comes in, and everything that arrives in place of one. */
#include "support/harness.h"

#define TOTAL "gguf-census --by model --format csv "

static void assert_read_from_file_and_pipe(model *m, gc_counts expected) {
    save(m, "m.gguf");
    assert_counts(counts_in(run(0, TOTAL "m.gguf").out, NULL), expected);
    assert_counts(counts_in(run(0, "cat m.gguf | " TOTAL "-").out, NULL), expected);
}

static void assert_damaged(const char *words) {
    assert_refused(words, "gguf-census m.gguf");
    assert_refused("m.gguf: ", "gguf-census --format csv m.gguf");
    assert_refused(words, "cat m.gguf | gguf-census -");
}

static void add_every_kind_of_value(model *m) {
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    for (uint32_t type = 0; type < GC_LENGTH(sizes); type++)
        if (sizes[type]) {
            start_key(m, text("number.%u", type), type);
            put_number(m, 1, sizes[type]);
        }
    start_key(m, "arrays.of.strings", 9);
    put_number(m, 9, 4);
    put_length(m, 3);
    for (uint64_t length = 0; length < 3000; length += 1000) {
        put_number(m, 8, 4);
        put_length(m, length);
        for (uint64_t i = 0; i < length; i++)
            put_string(m, text("token%zu", (size_t)i));
    }
}

static void reverse(uint8_t *bytes, size_t n_bytes) {
    for (size_t i = 0; i < n_bytes / 2; i++) {
        uint8_t kept = bytes[i];
        bytes[i] = bytes[n_bytes - 1 - i];
        bytes[n_bytes - 1 - i] = kept;
    }
}

TEST(versions_and_alignments) {
    static const uint32_t alignments[] = {8, 24, 32, 64, 4096};
    for (uint32_t i = 0; i < GC_LENGTH(alignments); i++) {
        model *m = new_model();
        m->version = 1 + i % 3;
        m->alignment = alignments[i];
        add_every_kind_of_value(m);
        add_healthy(m, "a", "TQ1_0", SHAPE(256, 33));
        add_healthy(m, "b", "F16", SHAPE(7));
        add_healthy(m, "c", "I2_S", SHAPE(96, 100));
        assert_read_from_file_and_pipe(m, total_of(m));
    }
}

TEST(big_endian_files_count_as_their_little_endian_twins) {
    static const struct {
        const char *type;
        size_t at, n_fields, field_bytes;
    } swaps[] = {{"F32", 0, 1, 4},  {"F16", 0, 1, 2},    {"BF16", 0, 1, 2},   {"I64", 0, 1, 8},  {"Q4_0", 0, 1, 2},
                 {"Q4_K", 0, 2, 2}, {"Q6_K", 208, 1, 2}, {"TQ2_0", 64, 1, 2}, {"I2_S", 0, 0, 0}, {"MXFP4", 0, 0, 0}};
    for (size_t i = 0; i < GC_LENGTH(swaps); i++) {
        model *m = new_model();
        m->big_endian = true;
        add_every_kind_of_value(m);
        tensor *t = add_blank(m, "t", swaps[i].type, SHAPE(256, 64));
        fill_awkwardly(t->bytes, t->n_bytes);
        if (outer_scale_of(t, 0))
            memcpy(outer_scale_of(t, 0), "\xBF\x00\x80\x3F", 4);
        gc_counts expected = total_of(m);
        for (size_t first = 0; first < t->n_weights; first += t->type->block_weights)
            for (size_t k = 0; k < swaps[i].n_fields; k++)
                reverse(block_of(t, first) + swaps[i].at + k * swaps[i].field_bytes, swaps[i].field_bytes);
        if (outer_scale_of(t, 0))
            reverse(outer_scale_of(t, 0), 4);
        assert_read_from_file_and_pipe(m, expected);
    }
}

TEST(what_llama_cpp_refuses_but_can_be_counted) {
    model *m = new_model();
    add_text_key(m, "general.name", "first");
    add_text_key(m, "general.name", "second");
    add_healthy(m, text("%0300d", 1), "Q4_K", SHAPE(256, 3))->gap = 640;
    add_blank(m, "empty", "F32", SHAPE(0, 4));
    add_healthy(m, "last", "F32", SHAPE(3));
    assert_read_from_file_and_pipe(m, total_of(m));
    assert_has(run(0, "gguf-census m.gguf").out, "first");
    assert_counts(counts_in(run(0, "echo trailing >> m.gguf && mv m.gguf blob && " TOTAL "blob").out, NULL),
                  total_of(m));
}

TEST(a_final_nul_is_no_part_of_a_name) {
    model *m = new_model();
    add_healthy(m, "blk.3.attn_q.weight~", "F32", SHAPE(1));
    save(m, "m.gguf");
    result r = run(0, "LC_ALL=C tr '~' '\\000' < m.gguf | gguf-census --by tensor,role --format csv -");
    assert_string_equal(cell(r.out, "blk.3.attn_q.weight", "role"), "attn_q");
}

TEST(a_model_with_no_tensors_says_so) {
    save(new_model(), "m.gguf");
    assert_has(run(0, "gguf-census m.gguf").out, "no tensors");
    assert_has(run(0, "gguf-census --format csv m.gguf").err, "no tensors");
    run(0, "gguf-census snapshot m.gguf -o s.json && gguf-census diff m.gguf s.json && gguf-census check m.gguf");
    run(0, "gguf-census diff --weights m.gguf m.gguf && gguf-census simulate m.gguf && gguf-census zoo --by role .");
}

TEST(any_shard_stands_for_the_whole) {
    model *m = small_model("I2_S");
    save_shards(m, "m", 3);
    run(0, "mkdir blobs links && ln -s m-00003-of-00003.gguf alias && "
           "for n in 1 2 3; do cp m-0000$n* blobs/$n; ln -s ../blobs/$n links/m-0000$n-of-00003.gguf; done");
    static const char *const paths[] = {"m-00001-of-00003.gguf", "m-00003-of-00003.gguf", "alias",
                                        "links/m-00002-of-00003.gguf"};
    for (size_t i = 0; i < GC_LENGTH(paths); i++)
        assert_counts(counts_in(run(0, TOTAL "%s", paths[i]).out, NULL), total_of(m));
    assert_has(run(0, "gguf-census alias").out, "llama");
    assert_refused("pipe", "cat alias | gguf-census -");
    assert_refused("original name", "gguf-census blobs/2");
    assert_refused("m-00002-of-00003.gguf: its header says", "cp m-00003* m-00002*; gguf-census alias");
    assert_refused("missing: m-00002-of-00003.gguf", "rm m-00002*; gguf-census alias");
}

TEST(impostors_are_named_with_their_remedy) {
    static const char *const cases[][2] = {
        {"version https://git-lfs.github.com/spec/v1\\n", "git lfs pull"},
        {"\\n  <!DOCTYPE html>", "HTML page"},
        {"\\010\\0\\0\\0\\0\\0\\0\\0{\"a\":{}}", "safetensors"},
        {"tjgg\\003\\0\\0\\0", "before GGUF"},
        {"\\0\\0\\0\\0\\0\\0\\0\\0\\0", "zero bytes"},
        {"\\037\\213\\010", "zcat"},
        {"GGUF\\004\\0\\0\\0", "version 4"},
        {"hello", "not a GGUF file"},
        {"", "empty"},
    };
    for (size_t i = 0; i < GC_LENGTH(cases); i++) {
        run(0, "printf '%s' > m.gguf", cases[i][0]);
        assert_damaged(cases[i][1]);
    }
    assert_refused("No such file", "gguf-census absent.gguf");
    assert_refused("zoo", "gguf-census .");
}

TEST(a_cut_download_says_how_much_is_missing) {
    static const char *const types[] = {"I2_S", "TQ2_0", "Q4_K"};
    for (size_t i = 0; i < GC_LENGTH(types); i++) {
        model *m = small_model(types[i]);
        save(m, "whole");
        const tensor *last = find_tensor(m, "blk.1.ffn_down.weight");
        run(0, "head -c %zu whole > m.gguf", (size_t)(last->offset + last->n_bytes - 12345));
        assert_damaged("12,345 bytes are missing");
        assert_refused("12,345 bytes are missing", "cat m.gguf | gguf-census snapshot -");
        assert_refused("12,345 bytes are missing", "cat m.gguf | gguf-census diff --weights whole -");
    }
    for (int length = 1; length < 600; length += 43) {
        run(0, "head -c %d whole > m.gguf", length);
        assert_damaged("truncated");
    }
}

TEST(overlaps_repeated_names_and_impossible_shapes) {
    model *m = small_model("Q8_0");
    tensor *t = find_tensor(m, "blk.0.attn_q.weight");
    t->gap = -64;
    save(m, "m.gguf");
    assert_damaged("overlap: blk.0.attn_q.weight");
    t->gap = 4;
    save(m, "m.gguf");
    assert_damaged("alignment");
    t->gap = 0;
    t->shape[0] = 511;
    save(m, "m.gguf");
    assert_damaged("cannot hold");
    t->shape[0] = t->shape[1] = UINT64_C(1) << 40;
    save(m, "m.gguf");
    assert_damaged("more weights than any file can hold");
    t->shape[0] = 0;
    t->shape[1] = UINT64_MAX;
    save(m, "m.gguf");
    assert_damaged("more weights than any file can hold");
    t->shape[0] = t->shape[1] = 32;
    t->name = "blk.1.attn_q.weight";
    save(m, "m.gguf");
    assert_damaged("duplicate tensor name blk.1.attn_q.weight");
}

TEST(one_bad_model_does_not_end_a_batch) {
    result r = run(2, "echo hello > bad; " TOTAL "bad fixtures/synthetic-i2_s.gguf");
    assert_string_equal(column_of(r.out, "model"), "fixtures/synthetic-i2_s.gguf");
    assert_has(r.err, "bad: not a GGUF");
}
