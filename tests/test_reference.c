/* Anchors the reference, and the product's table of types, to sources outside this project. */
#include "support/harness.h"

#include <inttypes.h>

static uint64_t checksum_of(const tensor *t) {
    const weight *weights = reference_weights(t);
    uint64_t sum = 0;
    for (size_t i = 0; i < t->n_weights; i++) {
        uint32_t bits = isfinite(weights[i].value) ? 0 : UINT32_MAX;
        if (isfinite(weights[i].value) && weights[i].value != 0)
            memcpy(&bits, &(float){(float)weights[i].value}, sizeof bits);
        sum += mix(bits + (i + 1) * GOLDEN_RATIO);
    }
    return sum;
}

TEST(gives_the_floats_of_ggml_to_the_bit) {
    size_t n_types = 0;
    for (char *line = strtok((char *)read_file("fixtures/ggml-checksums.txt"), "\n"); line; line = strtok(NULL, "\n")) {
        const char *name = text("%.*s", (int)strcspn(line, " "), line);
        tensor *t = add_blank(new_model(), "", name, SHAPE(1 << 18));
        random_state = 0;
        fill_awkwardly(t->bytes, t->n_bytes);
        assert_string_equal(line, text("%s %u %u %u %016" PRIx64, name, t->id, t->type->block_weights,
                                       t->type->block_bytes, checksum_of(t)));
        n_types++;
    }
    assert_int_equal(n_types, 26);
}

/* ggml cannot speak for these types, so each gets a block worked out from its format's description. */
TEST(decodes_worked_blocks_of_the_other_types) {
    static const struct {
        const char *type;
        unsigned id, n_weights, n_bytes;
        uint8_t bytes[48];
        struct {
            size_t index;
            double value;
        } weights[4];
    } cases[] = {
        /* 0xE4 has the codes 0, 1, 2, 3 from its lowest bits; the f16 0x4000 and the f32 0x40000000 are 2. */
        {"Q2_0", 42, 64, 18, {[1] = 0x40, [17] = 0xE4}, {{60, -2}, {61, 0}, {62, 2}, {63, 4}}},
        {"Q2_0_G128", 42, 128, 34, {[1] = 0x40, [33] = 0xE4}, {{124, -2}, {125, 0}, {126, 2}, {127, 4}}},
        {"PQ2_0", 142, 128, 34, {[1] = 0xC0, [2] = 0xE4}, {{0, 2}, {1, 0}, {2, -2}, {3, -4}}},
        {"Q2_0C", 41, 512, 130, {[1] = 0x40, [3] = 0xE4}, {{4, -6}, {5, -2}, {6, 2}, {7, 6}}},
        {"I2_S", 36, 128, 64, {[5] = 0x18, [35] = 0x40}, {{5, -2}, {37, 0}, {69, 2}, {101, -2}}},
        {"I8_S", 37, 4, 36, {0x81, 0, 1, 127, [7] = 0x40}, {{0, -254}, {1, 0}, {2, 2}, {3, 254}}},
        {"IQ2_BN", 135, 64, 20, {[3] = 0x40, [5] = 0xE4}, {{1, -2}, {17, 0}, {33, 2}, {49, 4}}},
        /* The base-3 byte 2 has the digits 0 0 0 0 1, 43 has 0 1 1 1 1, and 255 has five 2s. */
        {"PTQ1_0",
         143,
         128,
         28,
         {[1] = 2, [17] = 255, [25] = 43, [27] = 0x40},
         {{65, 0}, {89, 2}, {121, -2}, {127, 0}}},
        {"IQ1_BN", 134, 64, 15, {[1] = 0x40, [3] = 2, [14] = 43}, {{5, 0}, {6, -2}, {15, 0}, {63, 0}}},
        /* Group 1 has the nibble 9, which is + - 0 +, and its sign bit set. */
        {"STQ1_0", 42, 256, 42, {0x90, [32] = 2, [41] = 0x40}, {{1, -2}, {17, 2}, {33, 0}, {49, -2}}},
        {"F8_E4M3", 43, 4, 4, {0x01, 0x38, 0xFE, 0x80}, {{0, 0x1p-9}, {1, 1}, {2, -448}, {3, 0}}},
        {"I16", 25, 4, 8, {0, 0x80, 0xFF, 0xFF, 0, 0, 0, 1}, {{0, -32768}, {1, -1}, {2, 0}, {3, 256}}},
    };
    for (size_t i = 0; i < GC_LENGTH(cases); i++) {
        tensor *t = add_blank(new_model(), "", cases[i].type, SHAPE(cases[i].n_weights));
        assert_int_equal(t->id, cases[i].id);
        assert_int_equal(t->n_bytes, cases[i].n_bytes);
        memcpy(t->bytes, cases[i].bytes, gc_min(t->n_bytes, sizeof cases[i].bytes));
        for (size_t k = 0; k < 4; k++)
            REQUIRE(values_of(t)[cases[i].weights[k].index] == cases[i].weights[k].value, "%s, weight %zu",
                    cases[i].type, cases[i].weights[k].index);
    }
}
