/* Counts of low-bit codes straight from their bytes. Order does not matter to a count, so these kernels take 64 bytes
 * at a time across the ends of blocks, and mask out the scales. `type` is a constant where they are inlined. */
#ifndef GC_KERNELS_PACKED_H
#define GC_KERNELS_PACKED_H

#include "kernels/layouts/run.h"

enum { LARGEST_PACKED_BLOCK = 130 };

/* What each byte of a stream of blocks is for, from any place in a block onward. */
typedef struct block_masks {
    uint8_t code[2 * LARGEST_PACKED_BLOCK + VEC_BYTES];
    uint8_t tail[2 * LARGEST_PACKED_BLOCK + VEC_BYTES]; /* base-3 bytes with a filler digit */
} block_masks;

typedef struct packed_state {
    vec sums[3];
    vec unusual; /* the top bit of a u16 is set once a scale was not positive and finite */
#ifdef HAS_WIDE_LOOKUPS
    vec five_digits[4], filler_digit[4];
#endif
} packed_state;

typedef void packed_step(const gc_type *type, packed_state *state, vec bytes, vec is_code, vec is_tail);

INLINE bool has_block_scale(const gc_type *type) {
    return type->words[0].count > 0;
}

INLINE void make_masks(const gc_type *type, block_masks *masks) {
    size_t size = type->block_bytes, code_bytes = size - (has_block_scale(type) ? 2 : 0);
    size_t tail_bytes = is_base_3(type) ? 5 * code_bytes - type->block_weights : 0;
    memset(masks->code, 0xFF, size + VEC_BYTES);
    memset(masks->tail, 0, size + VEC_BYTES);
    for (size_t block = 0; block < size + VEC_BYTES; block += size) {
        memset(masks->code + block + type->words[0].at, 0, size - code_bytes);
        memset(masks->tail + block + code_bytes - tail_bytes, 0xFF, tail_bytes);
    }
}

/* The top bit is set unless the f16 is from 0x0001 to 0x7BFF. */
INLINE vec unusual_f16(vec halves) {
    return vec_or(vec_add_u16(halves, vec_u16(0xFFFF)), vec_add_u16(halves, vec_u16(0x0400)));
}

INLINE bool is_ordinary_f16(uint16_t half) {
    return half - 1U < 0x7BFF;
}

/* Twice the scale must be finite too, for code 3. */
INLINE bool is_ordinary_prefix(const gc_type *type, const uint8_t *row) {
    return type->row_prefix_bytes == 2 ? is_ordinary_f16(load_u16(row)) : load_u32(row) - 1 < 0x7EFFFFFF;
}

INLINE void take_64(const gc_type *type, packed_step *step, packed_state *state, const uint8_t *bytes,
                    const block_masks *masks, size_t phase, vec is_input) {
    vec loaded = vec_load_once(bytes),
        is_code = has_block_scale(type) ? vec_load_once(masks->code + phase) : vec_u8(0xFF);
    prefetch_ahead(bytes, VEC_BYTES);
    state->unusual = vec_or(state->unusual, vec_and(unusual_f16(loaded), vec_and_not(is_input, is_code)));
    step(type, state, loaded, vec_and(is_code, is_input), vec_and(vec_load(masks->tail + phase), is_input));
}

/* Returns whether every scale was ordinary. */
INLINE bool walk_rows(const gc_type *type, packed_step *step, packed_state *state, const uint8_t *bytes, size_t n_rows,
                      size_t row_blocks) {
    block_masks masks;
    make_masks(type, &masks);
    size_t row_bytes = row_blocks * type->block_bytes, last_bytes = row_bytes % VEC_BYTES;
    vec is_last = vec_greater(vec_u8((uint8_t)last_bytes), vec_count_u8(), 1);
    bool prefixes_ordinary = true;
    for (size_t row = 0; row < n_rows; row++, bytes += last_bytes) {
        if (type->row_prefix_bytes)
            prefixes_ordinary &= is_ordinary_prefix(type, bytes);
        bytes += type->row_prefix_bytes;
        size_t phase = 0;
        for (const uint8_t *end = bytes + row_bytes - last_bytes; bytes < end; bytes += VEC_BYTES) {
            take_64(type, step, state, bytes, &masks, phase, vec_u8(0xFF));
            phase += VEC_BYTES % type->block_bytes;
            phase -= phase >= type->block_bytes ? type->block_bytes : 0;
        }
        if (last_bytes)
            take_64(type, step, state, bytes, &masks, phase, is_last);
    }
    return prefixes_ordinary && !vec_any_negative(state->unusual, 2);
}

INLINE void add_popcount(vec *sum, vec bits) {
    *sum = vec_add_u64(*sum, vec_popcount(bits));
}

/* sums: set bits; for 2-bit codes also low bits, and pairs with both. */
INLINE void step_bits(const gc_type *type, packed_state *state, vec bytes, vec is_code, vec is_tail) {
    (void)is_tail;
    vec codes = vec_and(bytes, is_code), low = vec_and(codes, vec_u8(0x55));
    add_popcount(&state->sums[0], codes);
    if (type->packing == GC_PACKING_2_BIT) {
        add_popcount(&state->sums[1], low);
        add_popcount(&state->sums[2], vec_and(low, vec_right_u64(codes, 1)));
    }
}

INLINE unsigned filler_of(const gc_type *type) {
    return type->packing == GC_PACKING_BASE_3 ? 4 : 0;
}

/* Of the digits in the set `digits`, how many are 0, plus 16 times how many are 2. Five zero weights are
 * the centred byte 0. */
INLINE vec tally_digits(vec centred, unsigned digits) {
    vec zeros = vec_zero(), twos = vec_zero();
    UNROLLED (digit, 5) {
        if (digits >> digit & 1) {
            zeros = vec_sub_u8(zeros, vec_greater(vec_u8((uint8_t)-MIDDLE_THIRD), centred, 1));
            twos = vec_sub_u8(twos, vec_greater(centred, vec_u8(MIDDLE_THIRD), 1));
        }
        centred = vec_add_u8(centred, vec_add_u8(centred, centred));
    }
    return stacked(zeros, 4, twos);
}

/* sums: the tallies whole, and their low nibbles. */
INLINE void step_base_3(const gc_type *type, packed_state *state, vec bytes, vec is_code, vec is_tail) {
    vec centred = vec_and(vec_xor(bytes, vec_u8(128)), is_code);
#ifdef HAS_WIDE_LOOKUPS
    (void)type;
    vec all = vec_lookup_256(state->five_digits, centred), filler = vec_lookup_256(state->filler_digit, centred);
#else
    vec all = tally_digits(centred, 0x1F), filler = tally_digits(centred, 1U << filler_of(type));
#endif
    vec tallies = vec_sub_u8(all, vec_and(filler, is_tail));
    state->sums[0] = vec_add_u64(state->sums[0], vec_sum_bytes(tallies));
    state->sums[1] = vec_add_u64(state->sums[1], vec_sum_bytes(vec_and(tallies, vec_u8(15))));
}

/* An encoder rounds value * 256 / 243 up, which leaves out the bytes b with 13 b from 1 to 13, modulo 256. It also
 * leaves a filler digit 0. */
INLINE void step_odd_bytes(const gc_type *type, packed_state *state, vec bytes, vec is_code, vec is_tail) {
    vec left_out = vec_greater(vec_u8((uint8_t)(13 - 128)), vec_add_u8(vec_mul_u8(bytes, vec_u8(13)), vec_u8(127)), 1);
    vec filler = vec_xor(vec_mul_u8(bytes, vec_u8(filler_of(type) ? 81 : 1)), vec_u8(128));
    vec odd = vec_or(vec_and(left_out, is_code),
                     vec_and(vec_greater(filler, vec_u8((uint8_t)(-MIDDLE_THIRD - 1)), 1), is_tail));
    state->sums[0] = vec_add_u64(state->sums[0], vec_sum_bytes(vec_and(odd, vec_u8(1))));
}

/* Of four weights, the low two bits of their nibble say how many are negative. The sign bit turns that count n into
 * 3 - n, which is the number of those bits left clear, plus one. */
INLINE bool count_3_of_4(const gc_type *type, const uint8_t *bytes, size_t n_blocks, uint64_t *n_negative) {
    vec sum = vec_zero();
    uint64_t n_signs = 0;
    bool scales_ordinary = true;
    for (size_t block = 0; block < n_blocks; block++, bytes += type->block_bytes) {
        uint64_t signs = load_u64(bytes + 32);
        vec nibbles = each_of_32_twice(bytes);
        prefetch_ahead(bytes, type->block_bytes);
        add_popcount(&sum, vec_and(vec_xor(nibbles, vec_of_bits(signs)), vec_u16(0x3003)));
        n_signs += (uint64_t)__builtin_popcountll(signs);
        scales_ordinary &= is_ordinary_f16(load_u16(bytes + type->words[0].at));
    }
    *n_negative = vec_total_u64(sum) + n_signs;
    return scales_ordinary;
}

INLINE void count_packed(const gc_type *type, const uint8_t *bytes, size_t n_rows, size_t row_blocks,
                         gc_packed_counts *counts) {
    uint64_t n_weights = n_rows * row_blocks * type->block_weights, *codes = counts->codes;
    packed_state state = {.unusual = vec_zero()};
    *counts = (gc_packed_counts){0};
    if (type->packing == GC_PACKING_3_OF_4) {
        counts->scales_ordinary = count_3_of_4(type, bytes, n_rows * row_blocks, &codes[0]);
        codes[1] = n_weights / 4;
        codes[2] = n_weights - codes[0] - codes[1];
    } else if (is_base_3(type)) {
#ifdef HAS_WIDE_LOOKUPS
        UNROLLED (i, 4) {
            vec centred = vec_add_u8(vec_count_u8(), vec_u8((uint8_t)(VEC_BYTES * i)));
            state.five_digits[i] = tally_digits(centred, 0x1F);
            state.filler_digit[i] = tally_digits(centred, 1U << filler_of(type));
        }
#endif
        counts->scales_ordinary = walk_rows(type, step_base_3, &state, bytes, n_rows, row_blocks);
        codes[0] = vec_total_u64(state.sums[1]);
        codes[2] = (vec_total_u64(state.sums[0]) - codes[0]) / 16;
        codes[1] = n_weights - codes[0] - codes[2];
    } else {
        counts->scales_ordinary = walk_rows(type, step_bits, &state, bytes, n_rows, row_blocks);
        codes[1] = vec_total_u64(state.sums[0]);
        if (type->packing == GC_PACKING_2_BIT) {
            uint64_t low_bits = vec_total_u64(state.sums[1]), high_bits = codes[1] - low_bits;
            codes[3] = vec_total_u64(state.sums[2]);
            codes[2] = high_bits - codes[3];
            codes[1] = low_bits - codes[3];
        }
        codes[0] = n_weights - codes[1] - codes[2] - codes[3];
    }
}

INLINE uint64_t count_odd_bytes(const gc_type *type, const uint8_t *bytes, size_t n_rows, size_t row_blocks) {
    packed_state state = {.unusual = vec_zero()};
    walk_rows(type, step_odd_bytes, &state, bytes, n_rows, row_blocks);
    return vec_total_u64(state.sums[0]);
}

#endif
