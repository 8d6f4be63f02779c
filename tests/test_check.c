/* Each rule where it fires, and as near to that as a healthy model comes. */
#include "support/harness.h"

#define MATRIX "blk.0.attn_q.weight"

static model *current;

static tensor *only(const char *name, const char *type, shape of_tensor) {
    current = new_model();
    add_healthy(current, "blk.0.attn_k.weight", type, SHAPE(512, 32));
    return add_healthy(current, name, type, of_tensor);
}

/* The rules that fire, which must be the same from a pipe, and never for the healthy tensor. */
static const char *findings(void) {
    result r;
    save(current, "m.gguf");
    int status = status_of("gguf-census check --format csv - < m.gguf", &r);
    assert_int_equal(status, strstr(r.out, ",error,") != NULL);
    assert_has(r.err, status ? "FAIL" : "PASS");
    assert_lacks(r.out, "attn_k");
    assert_string_equal(run(status, "cat m.gguf | gguf-census check --format csv -").out, r.out);
    return column_of(r.out, "rule");
}

static const char *detail(const char *column) {
    return cell(run(0, "gguf-census check --format csv m.gguf || true").out, NULL, column);
}

/* Shares in percent; the rest is positive. */
static const char *findings_with_shares(const char *name, const char *type, uint64_t n_rows, double neg, double zero) {
    tensor *t = only(name, type, SHAPE(64, n_rows));
    double *values = values_of(t);
    for (size_t i = 0; i < t->n_weights; i++) {
        double place = 100 * fmod((double)i * 0.6180339887498949, 1);
        values[i] = place < neg ? -1 : place >= neg + zero;
    }
    store(t, values);
    return findings();
}

TEST(healthy_models_of_every_type_pass_strictly) {
    EACH_DECODED_TYPE (type) {
        model *m = small_model(type->name);
        tensor *t = find_tensor(m, MATRIX);
        if (type->size_rule == GC_SIZE_TENSOR_SCALE) /* the official BitNet file has leftovers there */
            memset(outer_scale_of(t, 0) + 4, 0xFF, 28);
        add_blank(m, "blk.0.attn_q.bias", "F32", SHAPE(4096));
        add_blank(m, "token_types.weight", "F32", SHAPE(768, 2));
        add_blank(m, "blk.0.attn_q.weight.lora_b", "F16", SHAPE(64, 512));
        memset(add_blank(m, "blk.0.ssm_norm.weight", "F32", SHAPE(32, 32))->bytes, 0x3F, 4096);
        memset(add_blank(m, "blk.0.attn_q.weight.in_sum2", "F32", SHAPE(32, 32))->bytes, 0x3F, 4096);
        save(m, "m.gguf");
        assert_has(run(0, "gguf-census check --strict m.gguf").out, "PASS");
    }
}

TEST(invalid_weights_with_their_expert_and_offset) {
    tensor *t = only("blk.0.ffn_up_exps.weight", "Q4_K", SHAPE(256, 32, 5));
    uint8_t *block = block_of(t, (size_t)256 * (3 * 32 + 7));
    block[1] = 0x7E;
    assert_string_equal(findings(), "invalid-weights");
    assert_string_equal(detail("expert"), "3");
    assert_int_equal(strtoull(detail("offset"), NULL, 10), t->offset + (size_t)(block - t->bytes));
    assert_has(detail("message"), "expert 3: 256 of 8,192");
}

TEST(code_3_is_invalid_in_i2_s_and_a_warning_elsewhere) {
    only(MATRIX, "I2_S", SHAPE(256, 32))->bytes[9] |= 3;
    assert_string_equal(findings(), "invalid-weights");
    only(MATRIX, "TQ2_0", SHAPE(256, 32))->bytes[9] |= 3;
    assert_string_equal(findings(), "code-3");
}

TEST(odd_bytes_are_the_13_that_no_encoder_writes) {
    tensor *t = only(MATRIX, "TQ1_0", SHAPE(256, 256));
    for (size_t byte = 0; byte < 256; byte++)
        *block_of(t, 256 * byte) = (uint8_t)byte;
    assert_string_equal(findings(), "odd-bytes");
    assert_has(detail("message"), "13 base-3 bytes");
}

TEST(zero_bytes) {
    static const char *const types[] = {"I2_S", "TQ1_0", "Q1_0", "Q4_0", "Q5_0", "IQ4_NL", "IQ4_XS"};
    for (size_t i = 0; i < GC_LENGTH(types); i++) {
        tensor *t = only("output.weight", types[i], SHAPE(1024, 2048));
        uint8_t *hole = t->bytes + (256 << 10) - 2001; /* across the end of a piece */
        memset(hole - 1, 0, 4098);
        hole[-1] = hole[4095] = hole[4096] = 0x15;
        assert_lacks(findings(), "zero-bytes");
        hole[4095] = 0;
        assert_has(findings(), "zero-bytes");
        assert_int_equal(strtoull(detail("offset"), NULL, 10), t->offset + (size_t)(hole - t->bytes));
        t = only("small", types[i], SHAPE(256, 32));
        memset(t->bytes, 0, t->n_bytes);
        assert_string_equal(findings(), "zero-bytes");
    }
}

TEST(in_other_types_a_hole_is_told_from_dead_rows) {
    tensor *t = only(MATRIX, "F16", SHAPE(4096, 32));
    memset(t->bytes + 8192, 0, 8192);
    assert_string_equal(findings(), "zero-rows");
    assert_has(detail("message"), "1 of 32 rows");
    run(1, "gguf-census check --strict m.gguf");
    memset(t->bytes + 41000, 0, 5000);
    assert_string_equal(findings(), "zero-hole zero-rows");
}

TEST(dead_rows_are_counted_across_pieces) {
    tensor *t = only(MATRIX, "I2_S", SHAPE(8640, 300));
    double *values = values_of(t);
    for (size_t row = 0; row < 300; row++) {
        memset(values + row * 8640, 0, (row % 3 < 2 ? 8640 : 0) * sizeof *values);
        values[row * 8640 + row % 2 * 8639] = row % 3 ? 0.5 : 0;
    }
    store(t, values);
    assert_has(findings(), "zero-rows");
    assert_has(detail("message"), "100 of 300 rows");
}

TEST(a_matrix_or_an_expert_with_one_sign_or_none) {
    assert_string_equal(findings_with_shares(MATRIX, "F32", 32, 0, 100), "all-zero");
    assert_string_equal(findings_with_shares(MATRIX, "F32", 32, 0, 0), "one-sign");
    assert_string_equal(findings_with_shares(MATRIX, "Q2_0", 32, 100, 0), "one-sign");
    assert_string_equal(findings_with_shares(MATRIX, "F32", 32, 1, 0), "");
    assert_string_equal(findings_with_shares(MATRIX, "F32", 31, 0, 100), "");
    assert_string_equal(findings_with_shares("position_embd.weight", "F32", 32, 0, 0), "");
    tensor *t = only("blk.0.ffn_up_exps.weight", "Q8_0", SHAPE(32, 32, 4));
    memset(block_of(t, 2048), 0, t->n_bytes / 4);
    assert_string_equal(findings(), "all-zero zero-rows");
    assert_string_equal(detail("expert"), "2");
}

TEST(shares_of_a_ternary_matrix) {
    assert_string_equal(findings_with_shares(MATRIX, "I2_S", 64, 49.6, 0.8), "never-ternarised");
    assert_string_equal(findings_with_shares(MATRIX, "I2_S", 62, 49.6, 0.8), "few-zeros");
    assert_string_equal(findings_with_shares(MATRIX, "Q2_0", 64, 49.6, 0.8), "few-zeros");
    assert_string_equal(findings_with_shares(MATRIX, "I2_S", 64, 49.4, 1.2), "");
    assert_string_equal(findings_with_shares(MATRIX, "Q2_0", 64, 12, 76), "many-zeros");
    assert_string_equal(findings_with_shares(MATRIX, "Q2_0", 64, 13, 74), "");
    assert_string_equal(findings_with_shares(MATRIX, "Q2_0", 2048, 28.8, 40), "imbalance");
    assert_string_equal(findings_with_shares(MATRIX, "Q2_0", 2048, 29.2, 40), "");
    assert_string_equal(findings_with_shares(MATRIX, "Q2_0", 32, 28, 40), ""); /* within 5 standard deviations */
}

TEST(missing_layers) {
    only("v.blk.2.attn_q.weight", "F16", SHAPE(32, 32));
    add_number_key(current, "llama.block_count", 3);
    add_text_key(current, "general.architecture", "llama");
    assert_string_equal(findings(), "missing-layer");
    assert_has(detail("message"), "layer 1");
    model without = *current;
    add_text_key(current, "general.type", "adapter");
    assert_string_equal(findings(), "");
    current = &without;
    add_healthy(current, "enc.blk.1.attn_norm.weight", "F32", SHAPE(4));
    assert_string_equal(findings(), "");
    run(0, "gguf-census check --include attn_k m.gguf");
    current->tensors = current->tensors->next;
    current->tensors->next = NULL;
    current->n_tensors = 1;
    assert_has(findings(), "missing-layer");
    add_number_key(current, "llama.nextn_predict_layers", 1);
    assert_string_equal(findings(), "");
}

TEST(options) {
    static const struct {
        const char *options;
        int status;
    } cases[] = {
        {"", 0},
        {"--strict", 1},
        {"--strict --ignore many-zeros", 0},
        {"--strict --ignore many-zeros=attn_q", 0},
        {"--strict --ignore 'many-zeros=blk.1.*' --ignore code-3", 1},
        {"--expect attn_q:zero=79..81 --expect attn_q:neg=9..11", 0},
        {"--expect attn_q:zero=35..40", 1},
        {"--expect zero=45..50", 0},
        {"--expect zero=40..45", 1},
        {"--expect absent:zero=0..100", 1},
        {"--expect zero=50..40", 2},
        {"--expect zeros=1..2", 2},
        {"--ignore everything", 2},
        {"absent.gguf", 2},
    };
    findings_with_shares(MATRIX, "Q2_0", 64, 10, 80);
    for (size_t i = 0; i < GC_LENGTH(cases); i++)
        run(cases[i].status, "gguf-census check m.gguf %s", cases[i].options);
}
