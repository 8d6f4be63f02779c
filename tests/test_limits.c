/* A claim past a limit is refused at once, and below the limits cost follows the job. */
#include "support/harness.h"

/* 128 MiB of address space, and seconds of processor time: far more than the job, far less than what a file claims. */
#define CAPS (IS_NATIVE ? "ulimit -v 131072; ulimit -t 20; export MALLOC_ARENA_MAX=1;" : "")

static void assert_past_limit(model *m, const char *command, const char *words) {
    save(m, "m.gguf");
    assert_refused(words, "%s gguf-census --threads 2 %s m.gguf", CAPS, command);
    assert_refused(words, "%s cat m.gguf /dev/zero | gguf-census --threads 2 %s -", CAPS, command);
}

static model *with_array(uint32_t element_type, uint64_t length) {
    model *m = new_model();
    start_key(m, "array", 9);
    put_number(m, element_type, 4);
    put_length(m, length);
    return m;
}

TEST(a_gibibyte_of_header) {
    assert_past_limit(with_array(0, 1 << 30), "", "limit of 1 GiB of header");
    assert_past_limit(with_array(8, UINT64_MAX), "", "limit of 1 GiB of header");
    assert_past_limit(with_array(9, UINT64_C(1) << 61), "", "limit of 1 GiB of header");
    model *m = new_model();
    m->n_keys = (size_t)1 << 40;
    assert_past_limit(m, "", "limit of 1 GiB of header");
    save(with_array(0, 1 << 29), "m.gguf");
    assert_refused("cannot hold", "%s gguf-census m.gguf", CAPS);
}

TEST(a_million_tensors) {
    model *m = new_model();
    m->n_tensors = GC_MAX_TENSORS + 1;
    assert_past_limit(m, "", "limit of 1,048,576 tensors");
}

TEST(the_length_of_a_name) {
    model *m = new_model();
    tensor *t = add_healthy(m, text("%065535d", 0), "F32", SHAPE(1));
    save(m, "m.gguf");
    run(0, "gguf-census snapshot m.gguf | gguf-census diff - m.gguf");
    t->name = text("%065536d", 0);
    assert_past_limit(m, "", "limit of 65,535 bytes a name");
}

TEST(the_depth_of_arrays) {
    for (int depth = 16; depth <= 17; depth++) {
        model *m = with_array(9, 1);
        for (int level = 2; level <= depth; level++) {
            put_number(m, level < depth ? 9 : 0, 4);
            put_length(m, level < depth);
        }
        save(m, "m.gguf");
        if (depth == 16)
            run(0, "gguf-census m.gguf");
        else
            assert_past_limit(m, "", "nested 16 deep");
    }
    assert_refused("nested 16 deep", "%s (printf '{\"a\":'; yes [) | gguf-census -", CAPS);
}

TEST(the_length_of_a_row_that_must_be_held) {
    model *m = new_model();
    tensor *t = add_hole(m, "t", "F16", SHAPE(GC_MAX_ROW_WEIGHTS, 2));
    save(m, "m.gguf");
    run(0, "%s gguf-census --threads 2 simulate --group row --include t m.gguf", CAPS);
    t->shape[0] = t->n_weights;
    t->shape[1] = 1;
    assert_past_limit(m, "simulate --group row --include t", "limit of 4,194,304 weights a row");
    run(0, "%s gguf-census --threads 2 snapshot m.gguf", CAPS);
}

TEST(claimed_experts_and_layers_cost_nothing) {
    model *m = new_model();
    add_text_key(m, "general.architecture", "a");
    add_number_key(m, "a.block_count", UINT32_MAX);
    tensor *t = add_healthy(m, "blk.0.ffn_up_exps.weight", "F32", SHAPE(1, 1, 1));
    save(m, "m.gguf");
    assert_has(run(1, "%s gguf-census check m.gguf", CAPS).out, "layers 1 to 4294967294");
    t->shape[2] = UINT64_C(1) << 50;
    save(m, "m.gguf");
    assert_refused("missing", "%s cat m.gguf | gguf-census --threads 2 --by expert -", CAPS);
}

TEST(memory_follows_neither_a_vocabulary_nor_a_tensor) {
    if (!IS_NATIVE)
        skip();
    model *m = with_array(8, 2000000);
    for (int i = 0; i < 2000000; i++)
        put_string(m, "token");
    add_hole(m, "blk.0.attn_q.weight", "F16", SHAPE(16384, 8192));
    save(m, "m.gguf");
    static const char *const commands[] = {"", "snapshot", "check --ignore all-zero", "diff --weights m.gguf",
                                           "simulate --group row"};
    for (size_t i = 0; i < GC_LENGTH(commands); i++) {
        run(0, "%s gguf-census --threads 2 %s m.gguf", CAPS, commands[i]);
        run(0, "%s cat m.gguf | gguf-census --threads 2 %s -", CAPS, commands[i]);
    }
}

TEST(two_hundred_thousand_tensors) {
    enum { N_TENSORS = IS_NATIVE ? 200000 : 5000 };
    model *m = new_model();
    tensor *last = add_healthy(m, "t", "F32", SHAPE(8));
    for (; m->n_tensors < N_TENSORS; m->n_tensors++, last = last->next)
        last->next = add_blank(new_model(), text("blk.%zu.role%zu", m->n_tensors / 400, m->n_tensors), "F32", SHAPE(8));
    save(m, "m.gguf");
    const char *caps = IS_NATIVE ? "ulimit -v 600000; ulimit -t 20;" : "";
    const char *csv = run(0, "%s gguf-census --threads 2 --by model --format csv m.gguf", caps).out;
    assert_int_equal(counts_in(csv, NULL).zero, 8 * (N_TENSORS - 1));
    run(0, "%s gguf-census snapshot m.gguf | gguf-census --threads 2 diff --by tensor - m.gguf > /dev/null", caps);
}
