/* The values of the vector vocabulary. Define PART_BYTES, the width of a register, first.
 *
 * A `vec` is 64 bytes on every instruction set, held in as many parts as that takes, so that kernels are written once
 * and sum floats in the same order everywhere. It is also four 16-byte lanes. Functions name the element type. */
#ifndef GC_ISA_TYPES_H
#define GC_ISA_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Forced inlining is what specialises a kernel for a layout. Sanitised builds would take minutes with it. */
#ifdef GC_SANITIZED
#define INLINE static inline __attribute__((unused))
#else
#define INLINE static inline __attribute__((always_inline, unused))
#endif

#define UNROLLED(i, count) _Pragma("GCC unroll 16") for (unsigned i = 0; (i) < (count); (i)++)
#define EACH_PART(i) UNROLLED (i, N_PARTS)

enum { VEC_BYTES = 64, N_PARTS = VEC_BYTES / PART_BYTES };

typedef uint8_t lane __attribute__((vector_size(16)));
typedef uint16_t lane_u16 __attribute__((vector_size(16)));
typedef uint32_t lane_u32 __attribute__((vector_size(16)));
typedef uint64_t lane_u64 __attribute__((vector_size(16)));

typedef uint8_t part_u8 __attribute__((vector_size(PART_BYTES)));
typedef int8_t part_i8 __attribute__((vector_size(PART_BYTES)));
typedef uint16_t part_u16 __attribute__((vector_size(PART_BYTES)));
typedef int16_t part_i16 __attribute__((vector_size(PART_BYTES)));
typedef uint32_t part_u32 __attribute__((vector_size(PART_BYTES)));
typedef int32_t part_i32 __attribute__((vector_size(PART_BYTES)));
typedef uint64_t part_u64 __attribute__((vector_size(PART_BYTES)));
typedef int64_t part_i64 __attribute__((vector_size(PART_BYTES)));
typedef float part_f32 __attribute__((vector_size(PART_BYTES)));
typedef double part_f64 __attribute__((vector_size(PART_BYTES)));

typedef struct vec {
    part_u8 part[N_PARTS];
} vec;

INLINE lane lane_load(const void *bytes) {
    lane value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

INLINE part_u8 part_load(const void *bytes) {
    part_u8 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* All ones in each signed element of `width` bytes where a > b. */
INLINE part_u8 part_greater(part_u8 a, part_u8 b, unsigned width) {
    return width == 1   ? (part_u8)((part_i8)a > (part_i8)b)
           : width == 2 ? (part_u8)((part_i16)a > (part_i16)b)
           : width == 4 ? (part_u8)((part_i32)a > (part_i32)b)
                        : (part_u8)((part_i64)a > (part_i64)b);
}

#if PART_BYTES == 16
INLINE vec vec_of_lanes(lane a, lane b, lane c, lane d) {
    return (vec){{a, b, c, d}};
}

INLINE vec vec_of_pairs(lane a, lane b) {
    return (vec){{a, a, b, b}};
}

INLINE vec vec_repeat(lane a) {
    return (vec){{a, a, a, a}};
}

INLINE vec vec_load_twice(const uint8_t *bytes) {
    return (vec){{lane_load(bytes), lane_load(bytes + 16), lane_load(bytes), lane_load(bytes + 16)}};
}

INLINE vec vec_load_halves(const uint8_t *a, const uint8_t *b) {
    return (vec){{lane_load(a), lane_load(a + 16), lane_load(b), lane_load(b + 16)}};
}
#endif

#endif
