/* The weights of synthetic models. */
#include "support/random.h"
#include "support/reference.h"

#include <string.h>

static void put_f32(uint8_t *bytes, double value) {
    memcpy(bytes, &(float){(float)value}, sizeof(float));
}

static void put_f16(uint8_t *bytes, double value) {
    int exponent = !isfinite(value) ? 0 : fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    long half = isfinite(value) ? 1024L * (exponent + 14) + lround(ldexp(fabs(value), 10 - exponent))
                : isnan(value)  ? 0x7E00
                                : 0x7C00;
    bytes[0] = (uint8_t)half;
    bytes[1] = (uint8_t)(half / 256 + (signbit(value) ? 128 : 0));
}

static void put_base_3_digit(uint8_t *byte, size_t digit, int code) {
    int value = 0;
    for (size_t i = 0; i < 5; i++)
        value = 3 * value + (i == digit ? code : base_3_digit(*byte, i));
    *byte = (uint8_t)((256 * value + 242) / 243);
}

/* Called for each of a group's four weights, of which one must be zero. */
static void put_stq1_0_group(uint8_t *block, size_t e, const double *first) {
    size_t group = 16 * (e / 64) + e % 16;
    for (unsigned choice = 0; choice < 32; choice++) {
        const char *marks = choice / 16 ? "+0-" : "-0+";
        size_t lane = 0;
        while (lane < 4 && stq1_0_patterns[choice % 16][lane] == marks[sign_of(first[16 * lane])])
            lane++;
        block[group / 2] |= (uint8_t)(lane == 4 ? choice % 16 << 4 * (group % 2) : 0);
        block[32 + group / 8] |= (uint8_t)(lane == 4 ? choice / 16 << group % 8 : 0);
    }
}

static void put_code(const tensor *t, size_t index, const double *values, double scale) {
    uint8_t *block = block_of(t, index);
    size_t e = index % t->type->block_weights;
    place p = place_of_code(t->type, e);
    if (t->type->packing == GC_PACKING_OTHER)
        block[2 + e] = (uint8_t)(scale == 0 ? 0 : lround(values[index] / scale));
    else if (t->type->packing == GC_PACKING_1_BIT)
        block[2 + e / 8] |= (uint8_t)((values[index] >= 0) << e % 8);
    else if (t->type->packing == GC_PACKING_2_BIT)
        block[p.byte] |= (uint8_t)(sign_of(values[index]) << p.at); /* an invalid value becomes code 3 */
    else if (t->type->packing != GC_PACKING_3_OF_4)
        put_base_3_digit(&block[p.byte], p.at, (int)sign_of(values[index]));
    else if (e % 64 < 16)
        put_stq1_0_group(block, e, values + index);
}

static void store_plain(tensor *t, const double *values) {
    for (size_t i = 0; i < t->n_weights; i++) {
        uint8_t wide[4];
        put_f32(wide, values[i]);
        if (t->type == gc_type_find("F16"))
            put_f16(block_of(t, i), values[i]);
        else
            memcpy(block_of(t, i), wide + 4 - t->type->block_bytes, t->type->block_bytes);
    }
}

void store(tensor *t, const double *values) {
    const gc_type *type = t->type;
    memset(t->bytes, 0, t->n_bytes);
    if (type->form == GC_FORM_PLAIN) {
        store_plain(t, values);
        return;
    }
    size_t group = type->row_prefix_bytes ? t->shape[0] : outer_scale_of(t, 0) ? t->n_weights : type->block_weights;
    for (size_t first = 0; first < t->n_weights; first += group) {
        double scale = 0;
        for (size_t i = first; i < first + group; i++)
            scale = fmax(scale, fabs(values[i]) / (type->signed_codes ? 127 : 1));
        for (size_t i = first; i < first + group; i++)
            put_code(t, i, values, scale);
        uint8_t *outer = outer_scale_of(t, first);
        (outer && type->row_prefix_bytes != 2 ? put_f32
                                              : put_f16)(outer ? outer : block_of(t, first) + type->words[0].at, scale);
    }
}

double *values_of(const tensor *t) {
    const weight *weights = reference_weights(t);
    double *values = scratch_array(t->n_weights, sizeof *values);
    for (size_t i = 0; i < t->n_weights; i++)
        values[i] = weights[i].value;
    return values;
}

tensor *add_copy(model *m, const tensor *original, const char *type) {
    tensor *t = add_blank(m, original->name, type, SHAPE(original->shape[0], original->shape[1], original->shape[2]));
    store(t, values_of(original));
    return t;
}

/* Random codes under modest scales. */
static void invent_blocks(tensor *t) {
    const gc_type *type = t->type;
    bool has_byte_floats = type->type_class == GC_FLOAT || type->levels_doubled;
    for (size_t i = 0; i < t->n_bytes; i++)
        t->bytes[i] = (uint8_t)(random_word() & (has_byte_floats ? 0xBF : 0xFF));
    for (size_t first = 0; first < t->n_weights; first += type->block_weights) {
        uint8_t *block = block_of(t, first);
        for (size_t i = 0; i < type->words[0].count; i++)
            block[type->words[0].at + 2 * i + 1] = i == 1 && type->block_weights == 32 ? 0xB0 : 0x24;
        if (type == gc_type_find("MXFP4"))
            block[0] = 120;
    }
    if (outer_scale_of(t, 0))
        put_f32(outer_scale_of(t, 0), 0.25);
}

tensor *add_healthy(model *m, const char *name, const char *type, shape of_tensor) {
    tensor *t = add_blank(m, name, type, of_tensor);
    bool is_low_bit = gc_class_is_low_bit(t->type->type_class);
    if (!is_low_bit && !strstr("F32 BF16 Q8_0", type)) {
        invent_blocks(t);
        return t;
    }
    double *values = scratch_array(t->n_weights, sizeof *values);
    for (size_t i = 0; i < t->n_weights; i++) {
        uint64_t group = mix(i / 64 * 16 + i % 16);
        bool is_zero = t->type->zeros == GC_ZEROS_FIXED ? group % 4 == i % 64 / 16 : random_below(10) < 4;
        values[i] = !is_low_bit                                    ? 0.02 * random_normal()
                    : is_zero && t->type->type_class == GC_TERNARY ? 0
                    : random_below(2)                              ? 0.5
                                                                   : -0.5;
    }
    store(t, values);
    return t;
}
