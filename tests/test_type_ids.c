/* A type id is not a layout. */
#include "support/harness.h"

#define BY_TYPE "gguf-census --by type --format csv "

static model *model_with_id(const char *type, uint32_t id, bool is_last) {
    model *m = new_model();
    add_healthy(m, "blk.0.attn_q.weight", type, SHAPE(1024, 48))->id = id;
    if (!is_last)
        add_healthy(m, "output_norm.weight", "F32", SHAPE(256));
    save(m, "m.gguf");
    return m;
}

TEST(the_spacing_tells_the_meanings_of_an_id_apart) {
    static const struct {
        uint32_t id;
        const char *type;
    } meanings[] = {{36, "I2_S"},   {39, "MXFP4"},   {40, "NVFP4"},  {40, "Q2_0C"},     {40, "STQ1_0"},
                    {41, "Q1_0"},   {41, "Q2_0C"},   {42, "Q2_0"},   {42, "Q2_0_G128"}, {42, "STQ1_0"},
                    {43, "STQ1_0"}, {43, "F8_E4M3"}, {142, "PQ2_0"}, {143, "PTQ1_0"}};
    for (size_t i = 0; i < GC_LENGTH(meanings); i++)
        for (int is_last = 0; is_last < 2; is_last++) {
            const model *m = model_with_id(meanings[i].type, meanings[i].id, is_last);
            result r = run(0, is_last ? BY_TYPE "m.gguf" : "cat m.gguf | " BY_TYPE "-");
            assert_counts(counts_in(r.out, meanings[i].type), reference_counts(m->tensors, NULL));
        }
}

TEST(a_wrong_guess_at_the_end_of_a_pipe_is_never_counted) {
    const model *m = model_with_id("Q2_0_G128", 42, true);
    result r = run(2, "cat m.gguf | " BY_TYPE "-");
    assert_counts(counts_in(r.out, NULL), (gc_counts){.skipped = m->tensors->n_weights});
    assert_has(r.err, "--as 42=Q2_0_G128");
    assert_has(run(2, "cat m.gguf | gguf-census check -").out, "0 errors and 0 warnings");
    assert_counts(counts_in(run(0, "cat m.gguf | " BY_TYPE "--as 42=Q2_0_G128 -").out, NULL), total_of(m));
}

TEST(a_type_with_no_decoder_costs_only_its_own_tensors) {
    static const struct {
        const char *type;
        uint32_t id;
        const char *words;
    } cases[] = {{"TL1", 38, "TL1 (id 38)"},     {"IQ2_TN", 42, "IQ2_TN (id 42)"}, {"IQ4_KS", 144, "IQ4_KS (id 144)"},
                 {"MXFP8", 43, "MXFP8 (id 43)"}, {"Q8_0", 42, "--as 42=TYPE"},     {"Q8_0", 777, "777, at 8.5 bits"}};
    for (size_t i = 0; i < GC_LENGTH(cases); i++) {
        const model *m = model_with_id(cases[i].type, cases[i].id, false);
        result r = run(2, "gguf-census --by role --format csv m.gguf");
        assert_has(r.err, cases[i].words);
        assert_counts(counts_in(r.out, "attn_q"), (gc_counts){.skipped = m->tensors->n_weights});
        assert_string_equal(cell(r.out, "attn_q", "zero_frac"), "");
        assert_counts(counts_in(r.out, "output_norm"), reference_counts(m->tensors->next, NULL));
    }
    run(0, "gguf-census --as 777=Q8_0 m.gguf && gguf-census snapshot --exclude attn_q m.gguf");
    assert_refused("--exclude", "gguf-census snapshot m.gguf");
    assert_has(run(2, "gguf-census diff m.gguf m.gguf").out, "INCOMPLETE");
    assert_has(run(2, "gguf-census diff --weights m.gguf m.gguf").out, "INCOMPLETE");
    assert_has(run(2, "gguf-census check m.gguf").out, "INCOMPLETE");
}

TEST(a_layout_key_marks_i2_s_with_row_scales) {
    model *m = new_model();
    add_text_key(m, "bitnet.tensor_data_layout", "i2_s_row_scale_v1");
    add_healthy(m, "t", "I2_S", SHAPE(128, 8));
    save(m, "m.gguf");
    assert_has(run(2, "gguf-census m.gguf").err, "I2_S_ROW_SCALE");
}

TEST(types_lists_each_meaning) {
    result r = run(0, "gguf-census types --format csv | grep -E '^(id|42),'");
    assert_string_equal(column_of(r.out, "name"), "Q2_0 Q2_0_G128 STQ1_0 TL2 IQ2_TN");
    assert_string_equal(column_of(r.out, "decoded"), "yes yes yes no no");
    assert_near(number(r.out, "STQ1_0", "bits_per_weight"), 1.3125, 0);
    r = run(0, "gguf-census types --format csv --class binary");
    assert_string_equal(column_of(r.out, "stores_zero"), "no");
}
