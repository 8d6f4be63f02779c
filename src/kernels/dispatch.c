/* Which copy of the kernels this processor can run. */
#include "kernels/kernels.h"

extern const gc_kernels gc_kernels_portable, gc_kernels_avx2, gc_kernels_avx512, gc_kernels_neon;

#define HAS __builtin_cpu_supports

const gc_kernels *gc_kernels_for(gc_isa isa) {
    switch (isa) {
    case GC_ISA_BEST:
        for (isa = GC_N_ISAS - 1; !gc_kernels_for(isa);)
            isa--;
        return gc_kernels_for(isa);
    case GC_ISA_PORTABLE:
        return &gc_kernels_portable;
#ifdef GC_HAS_X86_KERNELS
    case GC_ISA_AVX2: /* every processor with AVX2 also has F16C, which older compilers cannot ask about */
        return HAS("avx2") && HAS("fma") && HAS("bmi2") && HAS("popcnt") ? &gc_kernels_avx2 : NULL;
    case GC_ISA_AVX512:
        return gc_kernels_for(GC_ISA_AVX2) && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
                       HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vpopcntdq")
                   ? &gc_kernels_avx512
                   : NULL;
#endif
#ifdef GC_HAS_NEON_KERNELS
    case GC_ISA_NEON:
        return &gc_kernels_neon;
#endif
    default:
        return NULL;
    }
}

bool gc_isa_is_available(gc_isa isa) {
    return gc_kernels_for(isa) != NULL;
}

const char *gc_isa_name(gc_isa isa) {
    static const char *const names[GC_N_ISAS] = {"best", "portable", "avx2", "avx512", "neon"};
    return names[isa];
}
