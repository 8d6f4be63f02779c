#include "support/harness.h"

#define SIMULATE "gguf-census simulate --format csv --by model m.gguf "
#define MATRIX "blk.0.attn_q.weight"

static double uniform_weight(void) {
    return 2 * random_uniform() - 1;
}

static double laplace_weight(void) {
    double size = -log(random_uniform());
    return random_below(2) ? size : -size;
}

static tensor *save_random(double (*draw)(void), shape of_tensor) {
    model *m = new_model();
    tensor *t = add_blank(m, MATRIX, "F32", of_tensor);
    for (size_t i = 0; i < t->n_weights; i++)
        memcpy(block_of(t, i), &(float){(float)draw()}, sizeof(float));
    save(m, "m.gguf");
    return t;
}

static double figure(const char *options, const char *column) {
    return number(run(0, SIMULATE "%s", options).out, NULL, column);
}

TEST(published_and_derivable_figures) {
    save_random(random_normal, SHAPE(1024, 2048));
    assert_near(figure("", "zero_frac"), 0.310, 0.001);
    assert_near(figure("--scheme bonsai", "bits_per_weight"), 1.125, 0);
    assert_near(figure("--scheme bonsai", "rel_error"), 0.600, 0.001);
    save_random(laplace_weight, SHAPE(1024, 2048));
    assert_near(figure("", "zero_frac"), 0.393, 0.001);
    save_random(uniform_weight, SHAPE(1024, 1024));
    assert_near(figure("--scheme bitlinear", "rel_error"), 0.50, 0.005);
    assert_near(figure("--scheme bitlinear --terms 3", "rel_error"), 0.124, 0.001);
}

static void add_layer(model *m, int index, uint64_t n_inputs, uint64_t n_outputs) {
    add_hole(m, text("blk.%d.linear.weight", index), "Q1_0", SHAPE(n_inputs, n_outputs));
    add_hole(m, text("blk.%d.linear.bias", index), "F32", SHAPE(n_outputs));
}

TEST(published_sizes_of_bitlinear) {
    static const double layers[][3] = {{512, 512, 18.59},   {768, 768, 19.03},   {1024, 1024, 19.27},
                                       {2048, 2048, 19.63}, {4096, 4096, 19.81}, {768, 3072, 19.03},
                                       {1024, 4096, 19.27}};
    for (size_t i = 0; i < GC_LENGTH(layers); i++) {
        model *m = new_model();
        add_layer(m, 0, (uint64_t)layers[i][0], (uint64_t)layers[i][1]);
        save(m, "m.gguf");
        assert_near(figure("--scheme bitlinear", "compression"), layers[i][2], 0.005);
    }
    model *gpt2 = new_model();
    for (int i = 0; i < 12 * 6; i++)
        add_layer(gpt2, i, i % 6 == 5 ? 3072 : 768, i % 6 == 4 ? 3072 : 768);
    save(gpt2, "m.gguf");
    assert_near(figure("--scheme bitlinear", "packed_bytes") / (1 << 20), 16.83, 0.005);
}

typedef struct rounding {
    const char *options;
    size_t group; /* 0 for the tensor */
    bool by_max;
    float threshold; /* negative for none */
    int n_terms;
} rounding;

static void round_group(const rounding *r, float *left, float *sums, size_t length) {
    double total = 0, largest = 0, n_valid = 0;
    for (size_t i = 0; i < length; i++)
        if (isfinite(left[i])) {
            total += fabsf(left[i]);
            largest = fmax(largest, fabsf(left[i]));
            n_valid++;
        }
    float scale = (float)(r->by_max ? largest : total / n_valid);
    for (size_t i = 0; i < length; i++) {
        float term = r->threshold >= 0 && fabsf(left[i]) <= r->threshold * scale ? 0 : left[i] < 0 ? -scale : scale;
        sums[i] += term;
        left[i] -= term;
    }
}

static void compare_with_plain_rounding(const tensor *t, const rounding *r) {
    size_t n = t->n_weights, row = r->group ? t->shape[0] : n;
    const double *values = values_of(t);
    float *left = scratch_array(n, sizeof *left), *sums = scratch_array(n, sizeof *sums);
    double signs[4] = {0}, aa = 0, bb = 0, ab = 0;
    for (size_t i = 0; i < n; i++)
        left[i] = (float)values[i];
    for (int term = 0; term < r->n_terms; term++) {
        for (size_t at = 0, length; at < n; at += length) {
            length = gc_min(r->group ? r->group : n, row - at % row);
            round_group(r, left + at, sums + at, length);
        }
        for (size_t i = 0; term == 0 && i < n; i++)
            signs[isfinite(values[i]) ? sign_of(sums[i]) : GC_N_SIGNS]++;
    }
    for (size_t i = 0; i < n; i++)
        if (isfinite(values[i])) {
            aa += values[i] * values[i];
            bb += (double)sums[i] * sums[i];
            ab += values[i] * sums[i];
        }
    const char *csv = run(0, SIMULATE "%s --terms %d", r->options, r->n_terms).out;
    static const char *const columns[] = {"neg", "zero", "pos", "invalid"};
    for (size_t i = 0; i < GC_LENGTH(columns); i++)
        assert_near(number(csv, NULL, columns[i]), signs[i], 0);
    assert_near(number(csv, NULL, "mse") * ((double)n - signs[3]) / aa, (aa + bb - 2 * ab) / aa, 1e-6);
    assert_near(number(csv, NULL, "rel_error"), sqrt(fmax(aa + bb - 2 * ab, 0) / aa), 1e-6);
    assert_near(number(csv, NULL, "cosine"), ab / sqrt(aa * bb), 1e-6);
}

TEST(every_scheme_and_group_agrees_with_plain_rounding) {
    static const rounding roundings[] = {
        {"", 0, false, 0.5F, 1},
        {"--threshold 0.7", 0, false, 0.7F, 4},
        {"--scheme bonsai", 128, false, -1, 2},
        {"--scheme bitlinear", SIZE_MAX, true, 0.5F, 3},
        {"--scheme absmax --threshold 0", 128, true, 0, 1},
        {"--scheme absmax --group tensor", 0, true, 0.5F, 2},
        {"--group 7", 7, false, 0.5F, 2},
        {"--group 3000", 3000, false, 0.5F, 1},
        {"--group row", SIZE_MAX, false, 0.5F, 2},
    };
    static const struct {
        const char *type;
        shape shape;
    } tensors[] = {{"F32", {333, 250}}, {"BF16", {17001, 32}}, {"Q4_K", {2304, 33}}, {"IQ2_BN", {192, 50}}};
    for (size_t i = 0; i < GC_LENGTH(tensors); i++) {
        model *m = new_model();
        tensor *t = add_healthy(m, MATRIX, tensors[i].type, tensors[i].shape);
        memset(t->bytes, 0, t->n_bytes / t->shape[1]); /* a row of zeros, and some invalid weights */
        memset(t->bytes + 9 * (t->n_bytes / t->shape[1]), 0xFF, 4);
        save(m, "m.gguf");
        for (size_t k = 0; k < GC_LENGTH(roundings); k++)
            compare_with_plain_rounding(t, &roundings[k]);
    }
    assert_has(run(0, "gguf-census simulate m.gguf").out, "192 invalid weights");
}

TEST(a_sweep_gives_the_rows_of_single_runs) {
    save_random(random_normal, SHAPE(256, 64));
    assert_string_equal(
        run(0, SIMULATE "--terms 2 --threshold 0.3,0.7").out,
        run(0, SIMULATE "--terms 2 --threshold 0.3; " SIMULATE "--terms 2 --threshold 0.7 | tail -n 1").out);
    assert_has(run(0, SIMULATE).out, "model,scheme,threshold,terms,weights,neg,zero,pos,zero_frac,mse,rel_error,cosine,"
                                     "bits_per_weight,f32_bytes,packed_bytes,compression");
}

TEST(matrices_inside_layers_are_converted_unless_told) {
    save(small_model("BF16"), "m.gguf");
    assert_near(figure("", "weights"), 6 * 512 * 64, 0);
    assert_near(figure("", "packed_bytes"), 6 * (512 * 16 + 4) + 256 * 32 * 2 + 2 * 256 * 4, 0);
    assert_near(figure("--include 'token*'", "weights"), 256 * 32, 0);
    assert_near(figure("--include attn_q --terms 3 --scheme absmax", "bits_per_weight"), 3 * 2.125, 0);
    assert_refused("nothing to convert", SIMULATE "--exclude 'blk.*'");
}

TEST(it_says_when_weights_are_already_ternary) {
    static const char *const types[] = {"F16", "Q8_0"};
    model *ternary = small_model("TQ2_0");
    for (size_t i = 0; i < GC_LENGTH(types); i++) {
        model *m = small_model(types[i]);
        save(m, "m.gguf");
        assert_lacks(run(0, "gguf-census simulate m.gguf").out, "already");
        add_copy(m, find_tensor(ternary, MATRIX), types[i])->name = "blk.0.attn_k.weight";
        save(m, "m.gguf");
        assert_has(run(0, "gguf-census simulate m.gguf").out, "1 tensor is already ternary");
        assert_near(figure("--scheme absmax --include attn_k", "rel_error"), 0, 0);
    }
    save(ternary, "m.gguf");
    assert_has(run(0, SIMULATE).err, "master weights");
}

TEST(refusals_give_the_remedy) {
    save_random(random_normal, SHAPE(256, 64));
    assert_refused("--group row", "cat m.gguf | gguf-census simulate -");
    run(0, "cat m.gguf | gguf-census simulate --group row -");
    assert_refused("bitnet, bonsai, bitlinear or absmax", SIMULATE "--scheme best");
    assert_refused("from 1 to 4", SIMULATE "--terms 5");
    assert_refused("row, tensor or a whole number", SIMULATE "--group 0");
    assert_refused("0 or more", SIMULATE "--threshold 0.5,nan");
    assert_refused("no threshold", SIMULATE "--scheme bonsai --threshold 0.5");
}
