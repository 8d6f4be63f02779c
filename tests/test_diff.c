#include "support/harness.h"

#define VICTIM "blk.1.attn_v.weight"

enum { COLUMNS = 512, WEIGHTS = 512 * 64 }; /* of the matrices of small_model */

static const char *const ternary_types[] = {"I2_S",  "TQ1_0",  "TQ2_0",  "Q2_0",  "Q2_0_G128",
                                            "PQ2_0", "PTQ1_0", "IQ1_BN", "IQ2_BN"};

static void save_both(model *before, model *after) {
    save(before, "old.gguf");
    save(after, "new.gguf");
    run(0, "gguf-census snapshot old.gguf -o old.json && gguf-census snapshot new.gguf -o new.json");
}

/* The tensors that differ, as "tensor=status", which must be the same from models and from snapshots. */
static const char *differences(const char *options) {
    static const char *const pairs[] = {"old.gguf new.gguf", "old.json new.gguf", "old.gguf new.json",
                                        "old.json new.json"};
    const char *first = NULL;
    for (size_t i = 0; i < (strstr(options, "--weights") ? 1 : GC_LENGTH(pairs)); i++) {
        result r;
        int status = status_of(text("gguf-census diff --format json %s %s", options, pairs[i]), &r);
        REQUIRE(status == 0 || status == 1, "%s", r.err);
        first = first ? first : r.out;
        assert_string_equal(r.out, first);
        assert_int_equal(status, strstr(r.out, "\"differences\": []") == NULL);
    }
    const char *list = "";
    char status[32], name[64];
    for (const char *at = strstr(first, "\"differences\""); (at = strchr(at + 1, '{'));) {
        assert_int_equal(sscanf(at, "{\"status\": \"%31[^\"]\", \"tensor\": \"%63[^\"]", status, name), 2);
        list = text("%s%s%s=%s", list, list[0] ? " " : "", name, status);
    }
    return list;
}

static void spoil(const char *type, void (*change)(double *values)) {
    model *before = small_model(type), *after = small_model(type);
    double *values = values_of(find_tensor(before, VICTIM));
    for (size_t i = 0; i < WEIGHTS; i++) /* scales that differ from block to block, where the type can keep them */
        values[i] *= (double)(1 + mix(i / 256) % 8);
    store(find_tensor(before, VICTIM), values);
    change(values);
    store(find_tensor(after, VICTIM), values);
    save_both(before, after);
}

static void negate(double *values) {
    for (size_t i = 0; i < WEIGHTS; i++)
        values[i] = -values[i];
}

static void enlarge(double *values) {
    for (size_t i = 0; i < WEIGHTS; i++)
        values[i] *= 2.4;
}

static void enlarge_a_little(double *values) {
    for (size_t i = 0; i < WEIGHTS; i++)
        values[i] *= 1.03;
}

static void erase(double *values) {
    memset(values, 0, WEIGHTS * sizeof *values);
}

static void swap_two_rows(double *values) {
    for (size_t i = 0; i < COLUMNS; i++) {
        double kept = values[i];
        values[i] = values[i + COLUMNS];
        values[i + COLUMNS] = kept;
    }
}

static void transpose_scales(double *values) {
    for (size_t i = 0; i < WEIGHTS; i++)
        values[i] *= (double)(1 + mix(i / 256 % 2 * 64 + i / COLUMNS) % 8) / (double)(1 + mix(i / 256) % 8);
}

static void poison(double *values) {
    values[300] = INFINITY;
}

/* Two points of the tensor, and so one of its role. */
static void add_zeros(double *values) {
    for (size_t i = 0, left = WEIGHTS / 50; left > 0; i += 7) {
        left -= values[i] != 0;
        values[i] = 0;
    }
}

TEST(each_fault_is_named_and_no_healthy_tensor_beside_it) {
    static const struct {
        void (*change)(double *);
        const char *status;
    } faults[] = {{negate, "negated"},
                  {enlarge, "rescaled"},
                  {erase, "zeroed"},
                  {poison, "invalid"},
                  {add_zeros, "changed"},
                  {swap_two_rows, "reordered"},
                  {transpose_scales, "magnitudes"}};
    for (size_t i = 0; i < GC_LENGTH(faults); i++) {
        spoil(i % 2 ? "F32" : "TQ2_0", faults[i].change);
        assert_string_equal(differences(""), text(VICTIM "=%s", faults[i].status));
        assert_string_equal(differences("--weights"), text(VICTIM "=%s", faults[i].status));
        assert_string_equal(differences("--by layer"), differences("--by tensor"));
        assert_string_equal(differences("--exclude attn_v"), "");
    }
    spoil("I2_S", swap_two_rows);
    assert_has(run(1, "gguf-census diff --weights old.gguf new.gguf").out, "three orders");
    spoil("I2_S", enlarge);
    assert_has(run(1, "gguf-census diff old.json new.gguf").out, "2.4 times");
}

TEST(each_limit_fires_and_stays_quiet) {
    static const struct {
        void (*change)(double *);
        const char *fires, *is_quiet;
    } limits[] = {
        {add_zeros, "--tolerance 1.9", "--tolerance 2.1"},
        {add_zeros, "--tolerance attn_q=5", "--tolerance attn_v=5"},
        {add_zeros, "--tolerance 5 --tolerance attn_v=1", "--tolerance 0 --tolerance attn_v=5"},
        {add_zeros, "--weights --tolerance 1.9", "--weights --tolerance 2.1"},
        {add_zeros, "--weights --tolerance 5 --max-error 0.1", "--weights --tolerance 5 --max-error 0.3"},
        {enlarge_a_little, "", "--max-drift 4"},
        {enlarge_a_little, "--tolerance 1 --max-drift 2", "--tolerance 1"},
        {enlarge_a_little, "--weights", "--weights --max-error 0.04"},
        {enlarge, "--tolerance 1", "--tolerance 1 --max-drift 150"},
        {enlarge, "--weights --tolerance 1", "--weights --tolerance 1 --max-drift 150"},
        {transpose_scales, "--max-drift 5", "--tolerance 0"},
        {poison, "--tolerance 100 --max-drift 1000", "--class float"},
    };
    for (size_t i = 0; i < GC_LENGTH(limits); i++) {
        if (i == 0 || limits[i].change != limits[i - 1].change)
            spoil("TQ2_0", limits[i].change);
        assert_has(differences(limits[i].fires), VICTIM);
        assert_string_equal(differences(limits[i].is_quiet), "");
    }
    spoil("TQ2_0", swap_two_rows);
    assert_has(run(0, "gguf-census diff --tolerance 0.1 old.json new.gguf").out, "1 digest changed");
    assert_refused("needs --weights", "gguf-census diff --max-error 1 old.gguf new.gguf");
}

TEST(a_small_tensor_is_judged_only_through_its_role) {
    model *before = new_model(), *after = new_model();
    add_copy(after, add_healthy(before, "blk.0.a.bias", "F32", SHAPE(4000)), "F32");
    store(add_blank(before, "blk.1.a.bias", "F32", SHAPE(2)), (double[]){1, 1});
    store(add_blank(after, "blk.1.a.bias", "F32", SHAPE(2)), (double[]){1, -1});
    save_both(before, after);
    assert_string_equal(differences("--tolerance 1"), "");
    assert_string_equal(differences("--tolerance 0.01"), "blk.1.a.bias=changed");
}

TEST(structure_always_counts) {
    model *before = small_model("I2_S"), *after = small_model("I2_S");
    add_healthy(before, "gone", "F32", SHAPE(4));
    add_healthy(after, "come", "F32", SHAPE(4));
    *find_tensor(after, VICTIM)->shape = 64;
    find_tensor(after, VICTIM)->shape[1] = COLUMNS;
    save_both(before, after);
    assert_string_equal(differences("--tolerance 100"), "gone=removed come=added " VICTIM "=reshaped");
    assert_string_equal(differences("--weights"), "gone=removed come=added " VICTIM "=reshaped");
}

TEST(the_filters_of_a_snapshot_apply_to_both_sides) {
    run(0, "gguf-census snapshot --class ternary fixtures/synthetic-i2_s.gguf -o s.json");
    run(0, "gguf-census diff s.json fixtures/synthetic-tq2_0.gguf && gguf-census diff fixtures/synthetic-tq2_0.gguf "
           "s.json");
    result r = run(1, "gguf-census diff --format markdown fixtures/snapshot-v1.json fixtures/synthetic-tq2_0.gguf");
    assert_int_equal(strncmp(r.out, "### FAIL", 8), 0);
    assert_has(r.out, "| **requantized** | token_embd.weight |");
    assert_has(r.out, "--class ternary");
}

TEST(columns_are_fixed) {
    model *before = new_model(), *after = new_model();
    store(add_blank(before, "t", "F32", SHAPE(8)), (double[]){-1, -1, 0, 0, 2, 2, 2, NAN});
    store(add_blank(after, "t", "F16", SHAPE(8)), (double[]){-1, 1, 0, 3, 2, 0, 0, NAN});
    save_both(before, after);
    assert_string_equal(run(1, "gguf-census diff --format csv old.json new.gguf").out,
                        "role,status,old_weights,new_weights,old_neg_frac,new_neg_frac,delta_neg,old_zero_frac,"
                        "new_zero_frac,delta_zero,old_pos_frac,new_pos_frac,delta_pos\n"
                        "t,requantized,8,8,0.25,0.125,-12.5,0.25,0.375,12.5,0.375,0.375,0\n");
    assert_string_equal(run(1, "gguf-census diff --weights --format csv old.gguf new.gguf").out,
                        text("role,status,weights,changed,changed_frac,neg_neg,neg_zero,neg_pos,zero_neg,zero_zero,"
                             "zero_pos,pos_neg,pos_zero,pos_pos,rel_error,cosine,norm_ratio\n"
                             "t,requantized,8,4,0.5,1,0,1,0,1,1,0,2,1,%.10g,%.10g,%.10g\n",
                             sqrt(21.0 / 14), 4 / sqrt(14.0 * 15), sqrt(15.0 / 14)));
}

TEST(any_two_packings_compare_as_their_floats) {
    EACH_DECODED_TYPE (type) {
        const gc_type *other;
        do
            other = gc_type_at(random_below(gc_type_count()));
        while (!gc_type_is_decoded(other) || other->block_bytes == 8);
        if (type->block_bytes == 8) /* F64 and I64 pass the range or the precision of the f32 that are compared */
            continue;
        model *before = new_model(), *after = new_model();
        const double *a = values_of(add_healthy(before, "t", type->name, SHAPE(1536, 23)));
        const double *b = values_of(add_healthy(after, "t", other->name, SHAPE(1536, 23)));
        save(before, "old.gguf");
        save(after, "new.gguf");
        double transitions[3][3] = {{0}}, aa = 0, bb = 0, ab = 0;
        for (size_t i = 0; i < before->tensors->n_weights; i++)
            if (isfinite(a[i]) && isfinite(b[i])) {
                transitions[sign_of(a[i])][sign_of(b[i])]++;
                aa += a[i] * a[i];
                bb += b[i] * b[i];
                ab += a[i] * b[i];
            }
        const char *csv = run(1, "gguf-census diff --weights --format csv old.gguf new.gguf").out;
        for (gc_sign from = 0; from < GC_N_SIGNS; from++)
            for (gc_sign to = 0; to < GC_N_SIGNS; to++)
                assert_near(number(csv, NULL, text("%s_%s", gc_sign_name(from), gc_sign_name(to))),
                            transitions[from][to], 0);
        assert_near(number(csv, NULL, "rel_error") / sqrt((aa + bb - 2 * ab) / aa), 1, 1e-6);
        assert_near(number(csv, NULL, "cosine"), ab / sqrt(aa * bb), 1e-6);
        assert_near(number(csv, NULL, "norm_ratio") / sqrt(bb / aa), 1, 1e-6);
    }
}

/* In the reverse order, which no diff may mind. */
static model *repacked(const model *original, const char *type) {
    model *m = new_model();
    for (const tensor *t = original->tensors; t; t = t->next) {
        model *one = new_model();
        add_copy(one, t, type)->next = m->tensors;
        m->tensors = one->tensors;
        m->n_tensors++;
    }
    return m;
}

static model *random_model(const char *type) {
    model *m = new_model();
    for (int i = 0; i < 3; i++)
        add_healthy(m, text("t%d", i), type, SHAPE(256 * (1 + random_below(4)), 32 + random_below(40)));
    return m;
}

TEST(a_model_repacked_in_any_ternary_type_diffs_clean) {
    for (size_t i = 0; i < 2 * GC_LENGTH(ternary_types); i++) {
        model *original = random_model(i % 2 ? "STQ1_0" : ternary_types[random_below(GC_LENGTH(ternary_types))]);
        save_both(original, repacked(original, ternary_types[i / 2]));
        assert_string_equal(differences("--max-drift 0"), "");
        run(0, "cat %s | gguf-census diff --weights --max-error 0 %s", i % 2 ? "old.gguf" : "new.gguf",
            i % 2 ? "- new.gguf" : "old.gguf -");
    }
    assert_refused("two pipes", "cat old.gguf | { cat new.gguf | gguf-census diff --weights /dev/fd/3 -; } 3<&0");
}

TEST(any_one_changed_weight_is_found_and_counted_as_one) {
    for (size_t round = 0; round < 3 * GC_LENGTH(ternary_types); round++) {
        model *before = random_model(ternary_types[random_below(GC_LENGTH(ternary_types))]);
        model *after = repacked(before, ternary_types[round / 3]);
        tensor *t = find_tensor(after, text("t%d", (int)random_below(3)));
        size_t index = round % 3 == 0 ? t->n_weights - 1 : random_below(t->n_weights);
        double *values = values_of(t);
        gc_sign from = sign_of(values[index]), to = (from + 1 + random_below(2)) % 3;
        values[index] = 0.5 * ((int)to - 1);
        store(t, values);
        save_both(before, after);
        assert_string_equal(differences(""), text("%s=changed", t->name));
        const char *csv = run(1, "gguf-census diff --weights --by model --format csv old.gguf new.gguf").out;
        assert_string_equal(cell(csv, NULL, "changed"), "1");
        assert_string_equal(cell(csv, NULL, text("%s_%s", gc_sign_name(from), gc_sign_name(to))), "1");
    }
}
