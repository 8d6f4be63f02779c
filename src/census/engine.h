#ifndef GC_ENGINE_H
#define GC_ENGINE_H

#include "base/pool.h"
#include "kernels/kernels.h"

struct gc_engine {
    gc_engine_options options;
    const gc_kernels *kernels;
    gc_pool pool;
    pthread_mutex_t progress_lock;
    uint64_t done_bytes, total_bytes;
};

void gc_engine_report(gc_engine *engine, uint64_t more_done, uint64_t more_to_do);

#endif
