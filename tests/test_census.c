/* The census as a user calls it: rows, columns, filters and what the table explains. */
#include "support/harness.h"

#define CSV "gguf-census --format csv "

static const char *header_of(result r) {
    return text("%.*s", (int)strcspn(r.out, "\n"), r.out);
}

TEST(columns_are_fixed) {
    model *m = new_model();
    store(add_blank(m, "blk.0.attn_q.weight", "F32", SHAPE(8)), (double[]){-1, -0.0, 0, 1e-45, 2, 3, 4, NAN});
    save(m, "m.gguf");
    result r = run(0, CSV "m.gguf");
    assert_string_equal(header_of(r), "model,class,role,types,tensors,weights,neg,zero,pos,invalid,skipped,neg_frac,"
                                      "zero_frac,pos_frac,bytes,bits_per_weight,entropy_bits,balance");
    assert_has(r.out, "\nm.gguf,float,attn_q,F32,1,8,1,2,4,1,0,0.125,0.25,0.5,32,32,");
    assert_near(number(r.out, NULL, "entropy_bits"), log2(7) - 10.0 / 7, 1e-9);
    assert_near(number(r.out, NULL, "balance"), 0.375, 0);
    assert_string_equal(header_of(run(0, CSV "--codes --by type,role m.gguf")),
                        "model,role,type,code,level,count,frac");
    assert_has(run(0, "gguf-census --format json m.gguf").out, "\"weights\": 8, \"neg\": 1, \"zero\": 2, \"pos\": 4,");
}

TEST(roles_and_layers_come_from_one_rule) {
    static const char *const cases[][4] = {
        {"blk.7.ffn_gate.weight", "ffn_gate", "7", ""},
        {"blk.0.attn_q.bias", "attn_q.bias", "0", ""},
        {"blk.1.attn_q_norm_in.weight", "attn_q_norm_in", "1", ""},
        {"v.blk.3.attn_q.weight", "v.attn_q", "v.3", ""},
        {"double_blocks.10.img_mlp.2.weight", "double_blocks.img_mlp.2", "double_blocks.10", ""},
        {"mm.0.weight", "mm.0", "", ""},
        {"model.layers.4.self_attn.q_proj.weight", "attn_q", "4", ""},
        {"blk.2.ffn_gate.7.weight", "ffn_gate", "2", "7"},
    };
    model *m = new_model();
    for (size_t i = 0; i < GC_LENGTH(cases); i++)
        add_healthy(m, cases[i][0], "F32", SHAPE(1));
    save(m, "m.gguf");
    result r = run(0, CSV "--by tensor,role,layer,expert m.gguf");
    for (size_t i = 0; i < GC_LENGTH(cases); i++) {
        assert_string_equal(cell(r.out, cases[i][0], "role"), cases[i][1]);
        assert_string_equal(cell(r.out, cases[i][0], "layer"), cases[i][2]);
        assert_string_equal(cell(r.out, cases[i][0], "expert"), cases[i][3]);
    }
}

TEST(layers_sort_as_numbers_and_roles_as_data_flows) {
    static const char *const names[] = {"output", "blk.10.ffn_down", "blk.2.attn_v", "blk.1.attn_q", "token_embd"};
    model *m = new_model();
    for (size_t i = 0; i < GC_LENGTH(names); i++)
        add_healthy(m, text("%s.weight", names[i]), "F32", SHAPE(1));
    save(m, "m.gguf");
    assert_string_equal(column_of(run(0, CSV "--by layer m.gguf").out, "layer"), "1 2 10 ");
    assert_string_equal(column_of(run(0, CSV "m.gguf").out, "role"), "token_embd attn_q attn_v ffn_down output");
}

TEST(every_grouping_adds_up) {
    static const char *const keys[][2] = {
        {"model", "9"},  {"class", "6 3"},  {"role", "1 2 2 2 2"},        {"layer", "4 4 1"},
        {"expert", "9"}, {"type", "2 1 6"}, {"class,layer", "3 3 1 1 1"}, {"tensor", "1 1 1 1 1 1 1 1 1"}};
    model *m = small_model("TQ1_0");
    save(m, "m.gguf");
    for (size_t i = 0; i < GC_LENGTH(keys); i++) {
        result r = run(0, CSV "--by %s m.gguf", keys[i][0]);
        uint64_t zeros = 0;
        for (char *at = (char *)column_of(r.out, "zero"); *at;)
            zeros += strtoull(at, &at, 10);
        assert_int_equal(zeros, total_of(m).zero);
        assert_string_equal(column_of(r.out, "tensors"), keys[i][1]);
    }
}

TEST(experts_are_slices) {
    static const char *const types[] = {"I2_S", "IQ1_BN", "Q4_K", "F16"};
    for (size_t i = 0; i < GC_LENGTH(types); i++) {
        model *m = new_model();
        tensor *t = add_healthy(m, "blk.0.ffn_up_exps.weight", types[i], SHAPE(256, 33, 3));
        save(m, "m.gguf");
        const double *values = values_of(t);
        size_t n_negative[3] = {0};
        for (size_t k = 0; k < t->n_weights; k++)
            n_negative[k / (t->n_weights / 3)] += values[k] < 0;
        const char *expected = text("%zu %zu %zu", n_negative[0], n_negative[1], n_negative[2]);
        assert_string_equal(column_of(run(0, CSV "--by expert m.gguf").out, "neg"), expected);
        assert_string_equal(column_of(run(0, "cat m.gguf | " CSV "--by expert -").out, "neg"), expected);
    }
}

TEST(filters) {
    static const char *const cases[][2] = {
        {"--include 'attn_*'", "attn_norm attn_q attn_v"},
        {"--include attn_q --include 'token_embd.weight'", "token_embd attn_q"},
        {"--exclude 'blk.*'", "token_embd"},
        {"--class ternary --exclude attn_v", "attn_q ffn_down"},
        {"--class float --class binary", "token_embd attn_norm"},
    };
    save(small_model("I2_S"), "m.gguf");
    for (size_t i = 0; i < GC_LENGTH(cases); i++)
        assert_string_equal(column_of(run(0, CSV "--by role %s m.gguf", cases[i][0]).out, "role"), cases[i][1]);
    assert_refused("choose no tensor", "gguf-census --include attn m.gguf");
}

TEST(codes_are_counted_beside_signs) {
    model *m = new_model();
    tensor *t = add_blank(m, "a", "I2_S", SHAPE(128));
    memset(t->bytes, 0x06, 32); /* -1, -1, 0, +1 */
    t->bytes[0] = 0xC6;
    memcpy(outer_scale_of(t, 0), &(float){-2}, sizeof(float));
    add_blank(m, "b", "Q8_0", SHAPE(32))->bytes[2] = 0x80;
    save(m, "m.gguf");
    assert_counts(counts_in(run(0, CSV "m.gguf").out, "a"), ((gc_counts){32, 32, 63, 1, 0}));
    result r = run(0, CSV "--codes --by model m.gguf");
    assert_has(r.out,
               "m.gguf,I2_S,0,-1,63,0.4921875\nm.gguf,I2_S,1,0,32,0.25\nm.gguf,I2_S,2,1,32,0.25\nm.gguf,I2_S,3,,1,");
    assert_has(r.out, "m.gguf,Q8_0,-128,-128,1,0.03125\nm.gguf,Q8_0,-127,-127,0,0\n");
    assert_int_equal(occurrences(r.out, "\n"), 1 + 4 + 256);
}

TEST(the_table_leads_with_the_headline_and_explains_the_format) {
    static const char *const cases[][3] = {
        {"I2_S", "code 3 (unused) 0.00%", "rounding"}, {"Q1_0", "no code for zero", "construction"},
        {"IQ4_XS", "no code for zero", "rounding"},    {"STQ1_0", "zero by construction", "no code"},
        {"Q4_K", "may come from rounding", "rotated"},
    };
    for (size_t i = 0; i < GC_LENGTH(cases); i++) {
        model *m = small_model(cases[i][0]);
        add_healthy(m, "output.weight", "F16", SHAPE(512, 512));
        save(m, "m.gguf");
        result r = run(0, "gguf-census m.gguf");
        assert_has(r.out, cases[i][1]);
        assert_lacks(r.out, cases[i][2]);
        assert_true(strstr(r.out, cases[i][0]) < strstr(r.out, "F16"));
    }
    model *m = small_model("Q4_K");
    add_healthy(m, "output.weight", "Q6_K", SHAPE(256, 32));
    add_number_key(m, "prism.hadamard.version", 1);
    save(m, "m.gguf");
    result r = run(0, "gguf-census m.gguf");
    assert_has(r.out, "all Q4_K");
    assert_has(r.out, "all Q6_K");
    assert_has(r.out, "rotated");
}

TEST(no_output_depends_on_threads_isa_or_pipe) {
    static const char *const commands[] = {"--codes --format csv", "snapshot", "check --format csv",
                                           "diff --weights --tolerance 100 --max-drift 1e9 --format csv other.gguf",
                                           "simulate --scheme bonsai --terms 2 --format csv"};
    static const char *const types[] = {"I2_S", "TQ1_0", "Q4_K", "F16", "IQ2_S"};
    for (size_t side = 0; side < 2; side++) {
        model *m = new_model();
        for (size_t i = 0; i < GC_LENGTH(types); i++)
            add_healthy(m, text("blk.%zu.attn_q.weight", i), types[(i + side) % 5], SHAPE(768, IS_NATIVE ? 1500 : 250));
        save(m, side ? "other.gguf" : "m.gguf");
    }
    for (size_t i = 0; i < GC_LENGTH(commands); i++) {
        const char *expected = run(0, "cat m.gguf | gguf-census %s --threads 1 -", commands[i]).out;
        EACH_ISA (isa)
            assert_string_equal(
                run(0, "gguf-census %s --isa %s --threads %d - < m.gguf", commands[i], gc_isa_name(isa), 1 + isa).out,
                expected);
    }
}

TEST(bad_usage_names_the_legal_values) {
    static const char *const cases[][2] = {
        {"", "takes MODEL"},
        {"--by colour m", "class, role, layer, expert, type, tensor or model"},
        {"--by model,role m", "stands alone"},
        {"--format xml m", "table, csv, json, markdown or html"},
        {"--class big m", "ternary, binary"},
        {"--threads 0 m", "from 1 to 1,024"},
        {"--as 42 m", "ID=TYPE"},
        {"--as 42=Q9 m", "gguf-census types"},
        {"--strict m", "not an option of census"},
        {"--frobnicate m", "unknown option --frobnicate"},
        {"m --by", "needs a value"},
        {"diff - -", "only one"},
    };
    for (size_t i = 0; i < GC_LENGTH(cases); i++)
        assert_refused(cases[i][1], "gguf-census %s", cases[i][0]);
    assert_refused("cannot run", "gguf-census --isa %s m", gc_isa_is_available(GC_ISA_NEON) ? "avx2" : "neon");
    assert_has(run(0, "gguf-census --help").out, "Examples:");
    assert_has(run(0, "gguf-census --version").out, "gguf-census " GC_VERSION);
}
