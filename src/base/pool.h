/* Threads that join in whatever work is on offer. Work may offer more work: a zoo shares out its models, and the scan
 * of a large model is joined by the threads that have run out of models. */
#ifndef GC_POOL_H
#define GC_POOL_H

#include "base/base.h"

#include <pthread.h>

typedef struct gc_pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct gc_offer *offers;
    pthread_t *helpers;
    unsigned n_threads, n_helpers;
    bool closing;
} gc_pool;

bool gc_pool_init(gc_pool *pool, unsigned n_threads, gc_error *error);
void gc_pool_destroy(gc_pool *pool);

/* Runs work(context) on this thread and on up to n_wanted - 1 others, and returns when every call has. `work` takes
 * tasks from its context until none is left. */
void gc_pool_share(gc_pool *pool, size_t n_wanted, void (*work)(void *context), void *context);

unsigned gc_usable_cores(void);

#endif
