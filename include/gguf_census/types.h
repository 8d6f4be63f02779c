/* Tensor types: every layout known to occur in a GGUF file, whichever fork wrote it. */
#ifndef GGUF_CENSUS_TYPES_H
#define GGUF_CENSUS_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GC_MAX_CODES = 256, GC_MAX_IDS = 3 };

typedef enum gc_class { GC_TERNARY, GC_BINARY, GC_QUANTIZED, GC_FLOAT, GC_INTEGER, GC_UNKNOWN, GC_N_CLASSES } gc_class;

typedef enum gc_origin { GC_GGML, GC_BITNET_CPP, GC_PRISM, GC_IK, GC_TENCENT, GC_SMALL_FORK } gc_origin;

typedef enum gc_zeros {
    GC_ZEROS_UNKNOWN,
    GC_ZEROS_STORED, /* a weight can be zero under a scale that is not */
    GC_ZEROS_NEVER,  /* only a zero scale gives zeros */
    GC_ZEROS_FIXED,  /* the format dictates their share */
} gc_zeros;

/* Forks reuse ids, so an id only nominates types; the spacing of the tensors decides among them. */
typedef struct gc_type_id {
    uint16_t id;
    enum { GC_ID_NONE, GC_ID_RARE, GC_ID_USUAL } standing; /* usual: published files give the id this meaning */
} gc_type_id;

typedef enum gc_size_rule {
    GC_SIZE_ROWS,         /* each row is row_prefix_bytes, then whole blocks */
    GC_SIZE_TENSOR_SCALE, /* blocks run on across rows; an f32 scale and 28 bytes of filler follow */
    GC_SIZE_TL2,
    GC_SIZE_SLICE_SCALES, /* each 2-D slice ends with an f32 for each of its rows, padded to 32 bytes */
    GC_SIZE_TRELLIS,      /* as GC_SIZE_ROWS, but a row may end with groups of 32 */
    GC_SIZE_ROWS_OF_16,   /* block_bytes covers 16 rows, which are padded together */
} gc_size_rule;

/* How a code becomes the level that the scale multiplies. */
typedef enum gc_form {
    GC_FORM_NONE,     /* named and sized, but not decoded */
    GC_FORM_PLAIN,    /* a float or an integer, with no codes */
    GC_FORM_LINEAR,   /* level = code - zero_code */
    GC_FORM_TABLE,    /* level = levels[code] */
    GC_FORM_OFFSET,   /* level = code, and an offset is added after scaling */
    GC_FORM_MIRRORED, /* stored as a sign bit and a magnitude; level = levels[code], ascending */
    GC_FORM_SHIFTED,  /* level = code - 1, moved an eighth up or down */
} gc_form;

/* Packings whose codes can be counted without unpacking them. */
typedef enum gc_packing {
    GC_PACKING_OTHER,
    GC_PACKING_1_BIT,
    GC_PACKING_2_BIT,
    GC_PACKING_BASE_3,          /* the last digit of a block's tail bytes is filler */
    GC_PACKING_BASE_3_REVERSED, /* the first is */
    GC_PACKING_3_OF_4,
    GC_PACKING_TRIT_BOOK, /* entries of the IQ1 codebook */
} gc_packing;

typedef struct gc_type {
    const char *name;
    gc_type_id ids[GC_MAX_IDS];
    gc_origin origin;
    gc_class type_class;
    gc_zeros zeros;

    gc_size_rule size_rule;
    uint16_t block_weights, block_bytes;
    uint8_t row_prefix_bytes; /* in a decoded type, the row's f16 or f32 scale */
    struct {
        uint8_t at, count;
    } words[2]; /* a block's 16-bit fields, which follow the file's byte order; its f16 scale comes first */

    gc_form form;
    gc_packing packing;
    uint16_t n_codes;
    uint8_t zero_code;
    int8_t levels[16];
    bool levels_doubled;    /* `levels` holds twice each level, to keep them whole */
    bool signed_codes;      /* codes are reported from -128 */
    bool last_code_invalid; /* it has no agreed value */
    bool never_zero_bytes;  /* its encoder writes zero weights as something other than zero bytes */
} gc_type;

/* The table, in a fixed order. Its last row stands for every id that fits no known type. */
size_t gc_type_count(void);
const gc_type *gc_type_at(size_t index);
size_t gc_type_index(const gc_type *type);
const gc_type *gc_type_unknown(void);

/* By name, in any case; NULL if there is none. */
const gc_type *gc_type_find(const char *name);

bool gc_type_is_decoded(const gc_type *type);

/* The stored size of a tensor. False if the type cannot hold that shape, or the size passes 2^63. */
bool gc_type_size(const gc_type *type, const uint64_t *shape, size_t n_dims, uint64_t *n_bytes);

/* Bits a weight in the limit of long rows. */
double gc_type_bits(const gc_type *type);

/* The code that bin `bin` of a histogram counts, and its level: NaN for a code with no agreed value. */
int gc_type_code(const gc_type *type, size_t bin);
double gc_type_level(const gc_type *type, size_t bin);

const char *gc_class_name(gc_class type_class);
bool gc_class_find(const char *name, gc_class *type_class);
bool gc_class_is_low_bit(gc_class type_class); /* ternary or binary */
const char *gc_origin_name(gc_origin origin);

#endif
