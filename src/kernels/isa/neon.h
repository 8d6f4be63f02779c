/* The vocabulary on 64-bit Arm. portable.h says what each function does. */
#ifndef GC_ISA_NEON_H
#define GC_ISA_NEON_H

#define PART_BYTES 16
#include "kernels/isa/types.h"

#include <arm_neon.h>

#define BIT_OF_EACH_BYTE ((lane)(lane_u64){0x8040201008040201, 0x8040201008040201})

INLINE lane lane_shuffle(lane table, lane indexes) {
    return (lane)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indexes);
}

INLINE part_u8 part_shuffle(part_u8 table, part_u8 indexes) {
    return lane_shuffle(table, indexes);
}

INLINE part_u8 part_sum_bytes(part_u8 bytes) {
    return (part_u8)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)bytes)));
}

INLINE part_u8 part_popcount(part_u8 bits) {
    return part_sum_bytes((part_u8)vcntq_u8((uint8x16_t)bits));
}

INLINE part_f64 part_add_exact_product(part_f64 sum, part_f64 a, part_f64 b) {
    return vfmaq_f64(sum, a, b);
}

INLINE part_f32 part_clamp(part_f32 x, part_f32 low, part_f32 high) {
    return vminq_f32(vmaxnmq_f32(x, low), high);
}

INLINE part_f32 part_floor_plus_ceiling(part_f32 x) {
    return vrndmq_f32(x) + vrndpq_f32(x);
}

INLINE part_u8 part_load_doubles(const float *floats) {
    return (part_u8)vcvt_f64_f32(vld1_f32(floats));
}

/* The even bytes of a, then those of b. */
INLINE lane even_bytes(lane a, lane b) {
    return (lane)vuzp1q_u8((uint8x16_t)a, (uint8x16_t)b);
}

INLINE uint64_t vec_greater_bits(vec a, vec b, unsigned width) {
    const lane none = {0};
    EACH_PART (i)
        a.part[i] = part_greater(a.part[i], b.part[i], width);
    UNROLLED (halving, 3)
        if (width >> halving > 1)
            a = (vec){{even_bytes(a.part[0], a.part[1]), even_bytes(a.part[2], a.part[3]), none, none}};
    uint8x16_t bits[N_PARTS];
    EACH_PART (i)
        bits[i] = (uint8x16_t)(a.part[i] & BIT_OF_EACH_BYTE);
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return ((lane_u64)vpaddq_u8(sums, sums))[0];
}

INLINE vec vec_of_bits(uint64_t bits) {
    const lane byte_of_bit = (lane)(lane_u64){0, 0x0101010101010101};
    vec result;
    EACH_PART (i) {
        lane spread = lane_shuffle((lane)(lane_u64){bits, bits}, byte_of_bit + (uint8_t)(2 * i));
        result.part[i] = (part_u8)vtstq_u8((uint8x16_t)spread, (uint8x16_t)BIT_OF_EACH_BYTE);
    }
    return result;
}

INLINE vec vec_widen_i8(lane bytes) {
    int16x8_t low = vmovl_s8(vget_low_s8((int8x16_t)bytes)), high = vmovl_high_s8((int8x16_t)bytes);
    return (vec){{(lane)vmovl_s16(vget_low_s16(low)), (lane)vmovl_high_s16(low), (lane)vmovl_s16(vget_low_s16(high)),
                  (lane)vmovl_high_s16(high)}};
}

INLINE lane lane_narrow_i32(vec values) {
    return even_bytes(even_bytes(values.part[0], values.part[1]), even_bytes(values.part[2], values.part[3]));
}

INLINE vec vec_widen_u16(lane low, lane high) {
    return (vec){{(lane)vmovl_u16(vget_low_u16((uint16x8_t)low)), (lane)vmovl_high_u16((uint16x8_t)low),
                  (lane)vmovl_u16(vget_low_u16((uint16x8_t)high)), (lane)vmovl_high_u16((uint16x8_t)high)}};
}

INLINE vec vec_widen_f16(lane low, lane high) {
    return (vec){{(lane)vcvt_f32_f16(vget_low_f16((float16x8_t)low)), (lane)vcvt_high_f32_f16((float16x8_t)low),
                  (lane)vcvt_f32_f16(vget_low_f16((float16x8_t)high)), (lane)vcvt_high_f32_f16((float16x8_t)high)}};
}

#endif
