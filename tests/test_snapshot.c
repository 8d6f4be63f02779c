#include "support/harness.h"

#include <inttypes.h>

#define MODEL "fixtures/synthetic-i2_s.gguf"
#define KEPT "fixtures/snapshot-v1.json"

/* The fixture was written by numpy from docs/snapshot-format.md, and is never to be changed. */
TEST(version_1_is_written_and_read) {
    EACH_ISA (isa)
        run(0, "gguf-census snapshot --isa %s " MODEL " | cmp - " KEPT, gc_isa_name(isa));
    run(0, "gguf-census snapshot " KEPT " | cmp - " KEPT " && gguf-census diff " KEPT " " MODEL);
}

static const char *after(const char *json, const char *key) {
    assert_has(json, key);
    return strstr(json, key) + strlen(key);
}

static void compare_fingerprint(const tensor *t, const char *line) {
    const double *values = values_of(t);
    uint64_t digest = 0, n_valid = 0;
    double total = 0, squares = 0, sketch[GC_SKETCH_SUMS] = {0};
    for (size_t word = 0; word * 64 < t->n_weights; word++) {
        uint64_t neg = 0, pos = 0;
        for (size_t bit = 0; bit < 64 && 64 * word + bit < t->n_weights; bit++) {
            gc_sign sign = sign_of(values[64 * word + bit]);
            neg |= (uint64_t)(sign == GC_NEG || sign == GC_N_SIGNS) << bit;
            pos |= (uint64_t)(sign == GC_POS || sign == GC_N_SIGNS) << bit;
            n_valid += sign != GC_N_SIGNS;
        }
        digest += mix(mix(neg + (word + 1) * GOLDEN_RATIO) ^ pos);
    }
    for (size_t index = 0; index * 256 < t->n_weights; index++) {
        double sum = 0;
        for (size_t i = 256 * index; i < gc_min(256 * (index + 1), t->n_weights); i++)
            sum += isfinite(values[i]) ? fmin(fabs(values[i]), 0x1.FFFFFEp127) : 0;
        total += sum;
        squares += sum * sum;
        for (size_t k = 0; k < GC_SKETCH_SUMS; k++)
            sketch[k] += mix((index + 1) * GOLDEN_RATIO) >> k & 1 ? -sum : sum;
    }
    assert_int_equal(strtoull(after(line, "\"digest\": \""), NULL, 16), digest);
    assert_near(strtod(after(line, "\"mean_abs\": "), NULL) * (double)n_valid / total, 1, 1e-6);
    char *at = (char *)after(line, "\"sketch\": ");
    for (size_t k = 0; k < GC_SKETCH_SUMS; k++)
        assert_near(strtod(at + 1, &at), sketch[k] / sqrt(squares), 1e-5);
}

TEST(every_type_gets_the_fingerprint_of_its_floats) {
    EACH_DECODED_TYPE (type) {
        model *m = new_model();
        shape odd = SHAPE((uint64_t)type->block_weights * 3, 1 + 12000 / type->block_weights);
        tensor *healthy = add_healthy(m, "a", type->name, odd), *awkward = add_healthy(m, "b", type->name, odd);
        fill_awkwardly(awkward->bytes, awkward->n_bytes / 3);
        save(m, "m.gguf");
        const char *json = run(0, "gguf-census snapshot m.gguf").out;
        compare_fingerprint(healthy, after(json, "\"a\""));
        compare_fingerprint(awkward, after(json, "\"b\""));
    }
}

/* The scale of I2_S comes last, so more than fits in memory has to wait for it in a temporary file. */
TEST(a_large_tensor_from_a_pipe_gives_the_same_bytes) {
    model *m = new_model();
    for (int i = 0; i < 2; i++) {
        tensor *t = add_blank(m, text("t%d", i), "I8_S", SHAPE(4096, 4200));
        fill_awkwardly(t->bytes, t->n_bytes);
        memcpy(outer_scale_of(t, 0), &(float){i ? -2 : 1}, sizeof(float));
    }
    save(m, "m.gguf");
    run(0, "gguf-census snapshot m.gguf -o s.json && cat m.gguf | gguf-census snapshot - | cmp - s.json");
}

TEST(a_snapshot_stands_in_for_its_model) {
    static const char *const arguments[] = {"--by tensor,type", "--codes", "--by layer --class quantized"};
    save(small_model("Q5_K"), "m.gguf");
    run(0, "gguf-census snapshot m.gguf -o s.json");
    for (size_t i = 0; i < GC_LENGTH(arguments); i++)
        assert_string_equal(run(0, "gguf-census --format csv %s - < s.json", arguments[i]).out,
                            run(0, "gguf-census --format csv %s - < m.gguf", arguments[i]).out);
    assert_has(run(2, "gguf-census check s.json").err, "holds no weights");
    assert_refused("holds no weights", "gguf-census simulate s.json");
    assert_refused("holds no weights", "gguf-census diff --weights s.json m.gguf");
}

TEST(reformatting_changes_nothing) {
    static const char *const edits[] = {
        "awk '{ printf \"%s\\r\\n\", $0 }'",
        "(printf '\\357\\273\\277'; cat)",
        "tr -d ' \\n'",
        "awk '{ gsub(/,/, \"\\n\\t,\"); print }'",
        "sed 's/\"invalid\": 0/\"note\": [null, {}], \"invalid\": 0.0e0/; s/attn_q/attn\\\\u005fq/'",
        "sed -e '2,3d' -e '$s/.*/, \"version\": 1, \"format\": \"gguf-census-snapshot\"}/'",
        "sed 's/{\\(\"name\": \"[^\"]*\"\\), \\(.*\\)}/{\\2, \\1}/'",
    };
    for (size_t i = 0; i < GC_LENGTH(edits); i++) {
        run(1, "%s < " KEPT " > s.json && cmp s.json " KEPT, edits[i]);
        run(0, "gguf-census snapshot s.json | cmp - " KEPT);
    }
}

TEST(a_faulty_snapshot_never_passes) {
    static const char *const cases[][2] = {
        {"head -n 12", "line 13, column 1: truncated"},
        {"sed '10s/\"neg\": /\"neg\": 1/'", "line 10, "},
        {"sed 's/\"zero\": /\"zero\": 1/'", "counts do not add up"},
        {"sed 's/, 0]}/, 1]}/'", "codes do not add up"},
        {"sed 's/\"invalid\": 0/\"invalid\": -1/'", "whole number"},
        {"sed 's/\"digest\": \"/&0/'", "16 hexadecimal digits"},
        {"sed 's/\"sketch\": ./&1, /'", "8 numbers"},
        {"sed 's/\"mean_abs\"/\"mean\"/'", "\"mean_abs\" is missing"},
        {"sed 's/\"pos\"/\"neg\"/'", "given twice"},
        {"sed 's/I2_S/I3_S/'", "unknown type \"I3_S\""},
        {"sed 10p", "duplicate tensor name"},
        {"sed '$s/$/ {}/'", "the end of the file"},
        {"sed '5s/^/<<<<<<< HEAD/'", "line 5, column 1"},
        {"sed 's/\"version\": 1/\"version\": 2/; s/\"shape\": /&7, \"x\": /'", "version 2"},
        {"echo '{\"rows\": []}'", "not a snapshot"},
        {"echo '[]'", "not a snapshot"},
        {"printf '\\377\\376{\\0'", "UTF-8"},
    };
    for (size_t i = 0; i < GC_LENGTH(cases); i++)
        assert_refused(cases[i][1], "%s < " KEPT " > s.json; gguf-census diff s.json " MODEL, cases[i][0]);
}
