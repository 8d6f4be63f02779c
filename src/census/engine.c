#include "census/engine.h"

#include "census/window.h"

#include <stdlib.h>

gc_engine *gc_engine_new(const gc_engine_options *options, gc_error *error) {
    gc_engine_options chosen = options ? *options : (gc_engine_options){0};
    const gc_kernels *kernels = gc_kernels_for(chosen.isa);
    if (!kernels) {
        gc_error_set(error, "this processor cannot run the %s kernels; it has", gc_isa_name(chosen.isa));
        for (gc_isa isa = GC_ISA_PORTABLE; isa < GC_N_ISAS; isa++)
            if (gc_isa_is_available(isa))
                gc_error_append(error, "%s %s", isa == GC_ISA_PORTABLE ? "" : ",", gc_isa_name(isa));
        return NULL;
    }
    chosen.n_threads = (unsigned)gc_min(chosen.n_threads ? chosen.n_threads : gc_usable_cores(), GC_MAX_THREADS);
    if (chosen.access != GC_ACCESS_COPY && !gc_trap_bus_errors())
        chosen.access = GC_ACCESS_COPY;
    gc_engine *engine = gc_calloc(1, sizeof *engine, error);
    if (!engine)
        return NULL;
    *engine = (gc_engine){.options = chosen, .kernels = kernels, .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    if (gc_pool_init(&engine->pool, chosen.n_threads, error))
        return engine;
    free(engine);
    return NULL;
}

void gc_engine_free(gc_engine *engine) {
    if (engine)
        gc_pool_destroy(&engine->pool);
    free(engine);
}

void gc_engine_report(gc_engine *engine, uint64_t more_done, uint64_t more_to_do) {
    if (!engine->options.progress)
        return;
    pthread_mutex_lock(&engine->progress_lock);
    engine->done_bytes += more_done;
    engine->total_bytes += more_to_do;
    engine->options.progress(engine->options.progress_context, engine->done_bytes, engine->total_bytes);
    pthread_mutex_unlock(&engine->progress_lock);
}
