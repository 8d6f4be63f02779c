#include "support/reference.h"

#include "decode/codebooks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One weight's whereabouts. */
typedef struct site {
    const gc_type *type;
    const uint8_t *b; /* its block */
    size_t e;         /* its index there */
    float outer;      /* the scale of its row or tensor */
} site;

static float f32_at(const uint8_t *bytes) {
    float value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static uint64_t word(site s, size_t at, size_t n_bytes) {
    uint64_t value = 0;
    memcpy(&value, s.b + at, n_bytes);
    return value;
}

static int bits(uint64_t value, size_t from, unsigned count) {
    return (int)(value >> from & ((1U << count) - 1));
}

float f16_to_float(unsigned half) {
    int exponent = bits(half, 10, 5), fraction = bits(half, 0, 10);
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                : ldexpf((float)fraction, -24);
    return half >> 15 ? -size : size;
}

static float h(site s, size_t at) {
    return f16_to_float((unsigned)word(s, at, 2));
}

static float e4m3_size(unsigned byte) {
    int exponent = bits(byte, 3, 4), fraction = bits(byte, 0, 3);
    return exponent ? ldexpf((float)(8 + fraction), exponent - 10) : ldexpf((float)fraction, -9);
}

static weight scaled(int code, float scale, int level) {
    return (weight){code, scale * (float)level};
}

static weight with_offset(int code, float scale, float offset) {
    return (weight){code, scale * (float)code + offset};
}

static int nibble(site s, size_t at) {
    return bits(s.b[at + 16 * (s.e / 32) + s.e % 16], 4 * (s.e % 32 / 16), 4);
}

static int pair(site s, size_t at) {
    return bits(s.b[at + 32 * (s.e / 128) + s.e % 32], 2 * (s.e % 128 / 32), 2);
}

static bool is(const gc_type *type, const char *name) {
    return type->name[0] == name[0] && strcmp(type->name, name) == 0;
}

/* Plain numbers */

static weight plain_float(site s) {
    double f64;
    memcpy(&f64, &(uint64_t){word(s, 0, s.type->block_bytes)}, sizeof f64);
    return (weight){0, is(s.type, "F64")     ? f64
                       : is(s.type, "F32")   ? f32_at(s.b)
                       : is(s.type, "F16")   ? h(s, 0)
                       : is(s.type, "BF16")  ? f32_at((uint8_t[]){0, 0, s.b[0], s.b[1]})
                       : s.b[0] % 128 == 127 ? NAN
                                             : e4m3_size(s.b[0]) * (s.b[0] < 128 ? 1.0F : -1.0F)};
}

static weight plain_integer(site s) {
    unsigned spare_bits = 64 - 8 * s.type->block_bytes;
    return (weight){0, ldexp((double)(int64_t)(word(s, 0, s.type->block_bytes) << spare_bits), -(int)spare_bits)};
}

/* Ternary and binary */

int base_3_digit(unsigned byte, size_t digit) {
    while (digit-- > 0)
        byte *= 3;
    return (int)(byte % 256 * 3 / 256);
}

/* Three stretches of bytes, each of which gives its first digits, then its second. */
static place in_stretches(size_t e, size_t first, size_t second, size_t third) {
    if (e < 5 * first)
        return (place){e % first, e / first};
    if ((e -= 5 * first) < 5 * second)
        return (place){first + e % second, e / second};
    return (place){first + second + (e - 5 * second) % third, (e - 5 * second) / third};
}

place place_of_code(const gc_type *type, size_t e) {
    if (is(type, "TQ1_0"))
        return in_stretches(e, 32, 16, 4);
    if (is(type, "PTQ1_0"))
        return in_stretches(e, 16, 8, 2);
    if (is(type, "IQ1_BN"))
        return e % 16 == 15 ? (place){12, 4 - e / 16} : (place){3 * (e / 16) + e % 16 / 5, 4 - e % 16 % 5};
    if (is(type, "TQ2_0"))
        return (place){32 * (e / 128) + e % 32, 2 * (e % 128 / 32)};
    if (is(type, "I2_S"))
        return (place){e % 32, 6 - 2 * (e / 32)};
    if (is(type, "IQ2_BN"))
        return (place){e % 16, 2 * (e / 16)};
    return (place){2 + e / 4, 2 * (e % 4)};
}

static weight base_3(site s) {
    place p = place_of_code(s.type, s.e);
    int code = base_3_digit(s.b[p.byte], p.at);
    return scaled(code, is(s.type, "IQ1_BN") ? s.outer : h(s, s.type->block_bytes - 2U), code - 1);
}

static weight two_bit(site s) {
    place p = place_of_code(s.type, s.e);
    int code = bits(s.b[p.byte], p.at, 2);
    if (is(s.type, "I2_S") || is(s.type, "IQ2_BN"))
        return scaled(code, code == 3 && is(s.type, "I2_S") ? NAN : s.outer, code - 1);
    return scaled(code, h(s, is(s.type, "TQ2_0") ? 64 : 0), is(s.type, "Q2_0C") ? 2 * code - 3 : code - 1);
}

static weight q1_0(site s) {
    int code = bits(s.b[2 + s.e / 8], s.e % 8, 1);
    return scaled(code, h(s, 0), 2 * code - 1);
}

const char stq1_0_patterns[16][5] = {"0+++", "0+-+", "0++-", "0+--", "+0++", "+0-+", "+0+-", "+0--",
                                     "++0+", "+-0+", "++0-", "+-0-", "+++0", "+-+0", "++-0", "+--0"};

static weight stq1_0(site s) {
    size_t group = 16 * (s.e / 64) + s.e % 16;
    char mark = stq1_0_patterns[bits(s.b[group / 2], 4 * (group % 2), 4)][s.e % 64 / 16];
    int level = ((mark == '+') - (mark == '-')) * (1 - 2 * bits(s.b[32 + group / 8], group % 8, 1));
    return scaled(level + 1, h(s, 40), level);
}

/* Small blocks */

static const int iq4_levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
static const int doubled_fp4_levels[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

static weight q4_0(site s) {
    return scaled(nibble(s, 2), h(s, 0), nibble(s, 2) - 8);
}

static weight q4_1(site s) {
    return with_offset(nibble(s, 4), h(s, 0), h(s, 2));
}

static weight q5_0(site s) {
    int code = nibble(s, 6) + 16 * bits(word(s, 2, 4), s.e, 1);
    return scaled(code, h(s, 0), code - 16);
}

static weight q5_1(site s) {
    return with_offset(nibble(s, 8) + 16 * bits(word(s, 4, 4), s.e, 1), h(s, 0), h(s, 2));
}

static int signed_byte(site s, size_t at) {
    return s.b[at] - 256 * (s.b[at] / 128);
}

static weight q8_0(site s) {
    return scaled(signed_byte(s, 2 + s.e), h(s, 0), signed_byte(s, 2 + s.e));
}

static weight i8_s(site s) {
    return scaled(signed_byte(s, 0), s.outer, signed_byte(s, 0));
}

static weight iq4_nl(site s) {
    return scaled(nibble(s, 2), h(s, 0), iq4_levels[nibble(s, 2)]);
}

static weight mxfp4(site s) {
    return scaled(nibble(s, 1), ldexpf(1, s.b[0] - 128), doubled_fp4_levels[nibble(s, 1)]);
}

static weight nvfp4(site s) {
    int code = bits(s.b[4 + 8 * (s.e / 16) + s.e % 8], 4 * (s.e % 16 / 8), 4);
    return scaled(code, s.b[s.e / 16] == 127 ? 0 : e4m3_size(s.b[s.e / 16]) / 2, doubled_fp4_levels[code]);
}

/* K-quants */

static float times(float scale, int factor) {
    return scale * (float)factor;
}

static weight q2_k(site s) {
    return with_offset(pair(s, 16), times(h(s, 80), s.b[s.e / 16] % 16), -times(h(s, 82), s.b[s.e / 16] / 16));
}

static weight q3_k(site s) {
    size_t g = s.e / 16;
    int code = pair(s, 32) + 4 * bits(s.b[s.e % 32], s.e / 32, 1);
    int factor = bits(s.b[96 + g % 8], 4 * (g / 8), 4) + 16 * bits(s.b[104 + g % 4], 2 * (g / 4), 2);
    return scaled(code, times(h(s, 108), factor - 32), code - 4);
}

static weight q4_k_or_q5_k(site s) {
    size_t j = s.e / 32;
    bool has_fifth = is(s.type, "Q5_K");
    int code = bits(s.b[(has_fifth ? 48 : 16) + 32 * (s.e / 64) + s.e % 32], 4 * (j % 2), 4);
    int factor = j < 4 ? s.b[4 + j] % 64 : s.b[8 + j] % 16 + 16 * (s.b[j] / 64);
    int minimum = j < 4 ? s.b[8 + j] % 64 : s.b[8 + j] / 16 + 16 * (s.b[4 + j] / 64);
    code += has_fifth ? 16 * bits(s.b[16 + s.e % 32], j, 1) : 0;
    return with_offset(code, times(h(s, 0), factor), -times(h(s, 2), minimum));
}

static weight q6_k(site s) {
    int code = bits(s.b[64 * (s.e / 128) + s.e % 64], 4 * (s.e % 128 / 64), 4) + 16 * pair(s, 128);
    return scaled(code, times(h(s, 208), signed_byte(s, 192 + s.e / 16)), code - 32);
}

static weight iq4_xs(site s) {
    size_t j = s.e / 32;
    int factor = bits(s.b[4 + j / 2], 4 * (j % 2), 4) + 16 * bits(word(s, 2, 2), 2 * j, 2);
    return scaled(nibble(s, 8), times(h(s, 0), factor - 32), iq4_levels[nibble(s, 8)]);
}

/* Codebooks */

static int with_parity(int seven_bits) {
    return seven_bits + 128 * __builtin_parity((unsigned)seven_bits);
}

static float odd_scale(site s, int number, float divisor) {
    return times(h(s, 0), 1 + 2 * number) / divisor;
}

static int nibble_in_order(site s, size_t at, size_t index) {
    return bits(s.b[at + index / 2], 4 * (index % 2), 4);
}

static weight mirrored(site s, int rank, int signs, float scale) {
    static const int iq2[] = {8, 25, 43}, iq3_xxs[] = {4, 12, 20, 28, 36, 44, 52, 62};
    bool is_iq2 = s.type->name[2] == '2', is_negative = signs >> s.e % 8 & 1;
    int size = is_iq2 ? iq2[rank % 3] : is(s.type, "IQ3_XXS") ? iq3_xxs[rank] : 1 + 2 * rank, middle = is_iq2 ? 3 : 8;
    return scaled(is_negative ? middle - 1 - rank : middle + rank, scale, is_negative ? -size : size);
}

static int of_eight(site s, uint64_t entry) {
    return bits(entry, 8 * (s.e % 8), 8);
}

static int of_four(site s, uint32_t entry) {
    return bits(entry, 8 * (s.e % 4), 8);
}

static weight iq2_xxs(site s) {
    uint64_t w = word(s, 6 + 8 * (s.e / 32), 4);
    return mirrored(s, of_eight(s, gc_codebook_iq2_xxs[s.b[2 + 8 * (s.e / 32) + s.e % 32 / 8]]),
                    with_parity(bits(w, 7 * (s.e % 32 / 8), 7)), odd_scale(s, bits(w, 28, 4), 8));
}

static weight iq2_xs(site s) {
    uint64_t w = word(s, 2 + 2 * (s.e / 8), 2);
    return mirrored(s, of_eight(s, gc_codebook_iq2_xs[bits(w, 0, 9)]), with_parity(bits(w, 9, 7)),
                    odd_scale(s, nibble_in_order(s, 66, s.e / 16), 8));
}

static weight iq2_s(site s) {
    int entry = s.b[2 + s.e / 8] + 256 * bits(s.b[66 + s.e / 32], 2 * (s.e / 8 % 4), 2);
    return mirrored(s, of_eight(s, gc_codebook_iq2_s[entry]), s.b[34 + s.e / 8],
                    odd_scale(s, nibble_in_order(s, 74, s.e / 16), 8));
}

static weight iq3_xxs(site s) {
    uint64_t w = word(s, 66 + 4 * (s.e / 32), 4);
    return mirrored(s, of_four(s, gc_codebook_iq3_xxs[s.b[2 + s.e / 4]]), with_parity(bits(w, 7 * (s.e % 32 / 8), 7)),
                    odd_scale(s, bits(w, 28, 4), 4));
}

static weight iq3_s(site s) {
    int entry = s.b[2 + s.e / 4] + 256 * bits(s.b[66 + s.e / 32], s.e / 4 % 8, 1);
    return mirrored(s, of_four(s, gc_codebook_iq3_s[entry]), s.b[74 + s.e / 8],
                    odd_scale(s, nibble_in_order(s, 106, s.e / 32), 1));
}

static weight shifted(site s, int entry, float scale, bool is_down) {
    int code = of_eight(s, gc_codebook_iq1_s[entry]);
    return (weight){code, scale * ((float)(code - 1) + (is_down ? -0.125F : 0.125F))};
}

static weight iq1_s(site s) {
    size_t g = s.e / 8;
    uint64_t w = word(s, 34 + 2 * (g / 4), 2);
    return shifted(s, s.b[2 + g] + 256 * bits(w, 3 * (g % 4), 3), odd_scale(s, bits(w, 12, 3), 1), bits(w, 15, 1));
}

static weight iq1_m(site s) {
    size_t g = s.e / 8;
    unsigned half = 0;
    for (size_t i = 0; i < 4; i++)
        half += (unsigned)(s.b[49 + 2 * i] / 16) << 4 * i;
    int n = nibble_in_order(s, 32, g), number = bits(word(s, 48 + 2 * (g / 8), 2), 3 * (g % 8 / 2), 3);
    return shifted(s, s.b[g] + 256 * (n % 8), times(f16_to_float(half), 1 + 2 * number), n >= 8);
}

typedef weight decoder(site s);

static decoder *decoder_of(const gc_type *type) {
    static const struct {
        const char *name;
        decoder *decode;
    } decoders[] = {
        {"TQ1_0", base_3}, {"PTQ1_0", base_3},   {"IQ1_BN", base_3},     {"TQ2_0", two_bit},     {"I2_S", two_bit},
        {"Q2_0", two_bit}, {"PQ2_0", two_bit},   {"Q2_0_G128", two_bit}, {"IQ2_BN", two_bit},    {"Q2_0C", two_bit},
        {"Q1_0", q1_0},    {"STQ1_0", stq1_0},   {"Q4_0", q4_0},         {"Q4_1", q4_1},         {"Q5_0", q5_0},
        {"Q5_1", q5_1},    {"Q8_0", q8_0},       {"I8_S", i8_s},         {"IQ4_NL", iq4_nl},     {"MXFP4", mxfp4},
        {"NVFP4", nvfp4},  {"Q2_K", q2_k},       {"Q3_K", q3_k},         {"Q4_K", q4_k_or_q5_k}, {"Q5_K", q4_k_or_q5_k},
        {"Q6_K", q6_k},    {"IQ4_XS", iq4_xs},   {"IQ2_XXS", iq2_xxs},   {"IQ2_XS", iq2_xs},     {"IQ2_S", iq2_s},
        {"IQ3_S", iq3_s},  {"IQ3_XXS", iq3_xxs}, {"IQ1_S", iq1_s},       {"IQ1_M", iq1_m},
    };
    for (size_t i = 0; i < GC_LENGTH(decoders); i++)
        if (is(type, decoders[i].name))
            return decoders[i].decode;
    if (type->form != GC_FORM_PLAIN) {
        fprintf(stderr, "%s needs a decoder in %s\n", type->name, __FILE__);
        abort();
    }
    return type->type_class == GC_FLOAT ? plain_float : plain_integer;
}

weight *reference_weights(const tensor *t) {
    decoder *decode = decoder_of(t->type);
    weight *weights = scratch_array(t->n_weights, sizeof *weights);
    for (size_t i = 0; i < t->n_weights; i++) {
        site s = {t->type, block_of(t, i), i % t->type->block_weights, 0};
        const uint8_t *outer = outer_scale_of(t, i);
        if (outer)
            s.outer = t->type->row_prefix_bytes == 2 ? h((site){.b = outer}, 0) : f32_at(outer);
        weights[i] = decode(s);
    }
    return weights;
}

gc_sign sign_of(double value) {
    return !isfinite(value) ? GC_N_SIGNS : value < 0 ? GC_NEG : value > 0 ? GC_POS : GC_ZERO;
}

gc_counts reference_counts(const tensor *t, uint64_t *codes) {
    const weight *weights = reference_weights(t);
    uint64_t signs[GC_N_SIGNS + 1] = {0};
    for (size_t i = 0; i < t->n_weights; i++) {
        signs[sign_of(weights[i].value)]++;
        if (codes)
            codes[weights[i].code + (t->type->signed_codes ? 128 : 0)]++;
    }
    return (gc_counts){signs[GC_NEG], signs[GC_ZERO], signs[GC_POS], signs[GC_N_SIGNS], 0};
}
