/* The inner loops. kernels.c is compiled once for each instruction set, and each copy fills in one gc_kernels. Every
 * copy gives the same results to the bit, sums of floats included. */
#ifndef GC_KERNELS_H
#define GC_KERNELS_H

#include "gguf_census/census.h"

enum {
    GC_WORD = 64,     /* weights in a word of a sign plane */
    GC_GROUP = 16,    /* the fewest weights that share a scale, in any type */
    GC_RUN = 256,     /* weights that a layout unpacks at a time */
    GC_BATCH = 16384, /* weights in a gc_planes: what stays in the first-level cache */
    GC_OVERREAD = 64, /* bytes that a kernel may load, and ignore, beyond its input */
    GC_BATCH_WORDS = GC_BATCH / GC_WORD,
};

/* The signs of a batch in element order, a bit a weight. An invalid weight has both bits. Kernels take eight words at
 * a time, so the words up to the next multiple of eight are zero. */
typedef struct gc_planes {
    _Alignas(64) uint64_t neg[GC_BATCH_WORDS + 8];
    uint64_t pos[GC_BATCH_WORDS + 8];
    float scales[(GC_BATCH_WORDS + 8) * (GC_WORD / GC_GROUP)];
} gc_planes;

typedef enum gc_scales {
    GC_SCALES_POSITIVE,
    GC_SCALES_MIXED,
    GC_SCALES_UNSAFE, /* one is NaN, or so large that a weight could overflow: only the floats can tell the signs */
} gc_scales;

typedef struct gc_bit_counts {
    uint64_t neg, pos, both;
} gc_bit_counts;

/* What a packed count found besides the codes. */
typedef struct gc_packed_counts {
    uint64_t codes[4];
    uint64_t n_zeros_shifted_down; /* GC_FORM_SHIFTED: the other weights of level 0 go up */
    bool scales_ordinary;          /* all positive and of a finite size, so that the codes give the signs */
} gc_packed_counts;

/* The sums over runs that a fingerprint needs: those of the sketch, then these. */
enum { GC_SUM_OF_RUNS = GC_SKETCH_SUMS, GC_SUM_OF_SQUARES, GC_MAGNITUDE_SUMS };

/* One term of a ternary or binary approximation. */
typedef struct gc_rounding {
    size_t group_weights; /* 0: use `scale` throughout */
    bool scale_is_max;
    float scale;
    float threshold; /* negative for a scheme with no zero */
} gc_rounding;

typedef struct gc_sizes {
    double sum;
    float max;
    uint64_t n_valid;
} gc_sizes;

/* `scale` is that of the row or the tensor, for types that keep it outside their blocks. */
typedef struct gc_layout_kernels {
    /* Writes the signs of the levels, and the scales that apply_scales needs; a plain type's signs are final. Returns
     * true if a low-bit type used code 3. */
    bool (*planes)(const uint8_t *bytes, size_t n_runs, float scale, gc_planes *planes, size_t first_word);
    void (*floats)(const uint8_t *bytes, size_t n_runs, float scale, float *floats);
    /* The sum of |w| over each run, for types with unrounded weights, under safe scales. */
    void (*run_sums)(const uint8_t *bytes, size_t n_runs, double *sums);
    void (*codes)(const uint8_t *bytes, size_t n_runs, uint8_t *bins);
    /* For types with a gc_packing. A "row" is any stretch of blocks, with its prefix if the type has one. */
    void (*count_packed)(const uint8_t *bytes, size_t n_rows, size_t row_blocks, gc_packed_counts *counts);
    /* For base-3 types: the bytes that no encoder writes. */
    uint64_t (*count_odd_bytes)(const uint8_t *bytes, size_t n_rows, size_t row_blocks);
} gc_layout_kernels;

typedef struct gc_kernels {
    const gc_layout_kernels *layouts; /* by gc_type_index */

    /* Turns the signs of levels into those of weights. */
    gc_scales (*apply_scales)(gc_planes *planes, size_t n_words);
    gc_bit_counts (*count_bits)(const gc_planes *planes, size_t n_words);
    void (*histogram)(const uint8_t *bins, size_t n_weights, size_t n_codes, uint64_t *counts);

    /* "Unit" kernels serve planes whose every weight is 0 or plus or minus the scale of its word. */
    uint64_t (*digest)(const gc_planes *planes, size_t n_words, uint64_t first_word);
    void (*unit_run_sums)(const gc_planes *planes, size_t n_words, double *sums);
    void (*float_run_sums)(const float *floats, size_t n_runs, double *sums);
    /* Pads `sums` to a multiple of 8, and adds each eighth run to the same lane. */
    void (*sketch)(double *sums, size_t n_runs, uint64_t first_run, double lanes[GC_MAGNITUDE_SUMS][8]);

    /* corners[a is pos][b is pos], of the pairs in which neither weight is zero. */
    void (*count_corners)(const gc_planes *a, const gc_planes *b, size_t n_words, uint64_t corners[2][2]);
    void (*unit_products)(const gc_planes *a, const gc_planes *b, size_t n_words, gc_products *products);
    void (*float_products)(const float *a, const float *b, size_t n_runs, gc_products *products);

    /* Both pass over NaN. round_off moves the term from `residual` to `approximation`. */
    void (*add_sizes)(const float *floats, size_t n_weights, gc_sizes *sizes);
    void (*round_off)(float *residual, float *approximation, size_t n_weights, const gc_rounding *rounding);
} gc_kernels;

/* NULL if this processor, or this build, lacks the instruction set. */
const gc_kernels *gc_kernels_for(gc_isa isa);

/* Whether each weight is exactly scale * level. It is where there is no offset and the scales are in the blocks, since
 * such a scale and a level have at most 24 significant bits between them. */
static inline bool gc_has_unrounded_weights(const gc_type *type) {
    return type->type_class == GC_QUANTIZED && type->form != GC_FORM_OFFSET && type->size_rule == GC_SIZE_ROWS &&
           !type->row_prefix_bytes;
}

static inline void gc_add_sizes(gc_sizes *sizes, const gc_sizes *more) {
    sizes->sum += more->sum;
    sizes->max = more->max > sizes->max ? more->max : sizes->max;
    sizes->n_valid += more->n_valid;
}

static inline float gc_scale_of(const gc_sizes *sizes, bool scale_is_max) {
    return scale_is_max || sizes->n_valid == 0 ? sizes->max : (float)(sizes->sum / (double)sizes->n_valid);
}

#endif
