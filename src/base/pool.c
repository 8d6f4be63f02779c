#include "base/pool.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Kernels keep their batches on the stack, and musl's default would not hold them. */
enum { STACK_BYTES = 1 << 20 };

struct gc_offer {
    struct gc_offer *next;
    void (*work)(void *context);
    void *context;
    size_t n_places, n_busy;
    unsigned depth;
};

static _Thread_local unsigned nesting;

bool gc_pool_init(gc_pool *pool, unsigned n_threads, gc_error *error) {
    *pool = (gc_pool){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .n_threads = n_threads};
    pool->helpers = gc_calloc(n_threads, sizeof *pool->helpers, error);
    return pool->helpers != NULL;
}

void gc_pool_destroy(gc_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->n_helpers; i++)
        pthread_join(pool->helpers[i], NULL);
    free(pool->helpers);
}

/* Called and left with the lock held. */
static void take_part(gc_pool *pool, struct gc_offer *offer) {
    unsigned outer_nesting = nesting;
    nesting = offer->depth;
    offer->n_places--;
    offer->n_busy++;
    pthread_mutex_unlock(&pool->lock);
    offer->work(offer->context);
    pthread_mutex_lock(&pool->lock);
    nesting = outer_nesting;
    offer->n_places = 0; /* work returns only once its tasks are all taken */
    if (--offer->n_busy == 0)
        pthread_cond_broadcast(&pool->changed);
}

/* Outer work comes first, as it shares out with less contention. A thread that waits for its own offer takes only
 * deeper ones, or it could be kept from returning for as long as the whole zoo takes. */
static void help_or_wait(gc_pool *pool, unsigned below_depth) {
    struct gc_offer *best = NULL;
    for (struct gc_offer *offer = pool->offers; offer; offer = offer->next)
        if (offer->n_places > 0 && offer->depth > below_depth && (!best || offer->depth < best->depth))
            best = offer;
    if (best)
        take_part(pool, best);
    else
        pthread_cond_wait(&pool->changed, &pool->lock);
}

static void *run_helper(void *context) {
    gc_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing)
        help_or_wait(pool, 0);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A thread that cannot be started only costs time. */
static void start_helpers(gc_pool *pool, size_t n_helpers) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (pool->n_helpers < n_helpers &&
           pthread_create(&pool->helpers[pool->n_helpers], &attributes, run_helper, pool) == 0)
        pool->n_helpers++;
    pthread_attr_destroy(&attributes);
}

void gc_pool_share(gc_pool *pool, size_t n_wanted, void (*work)(void *context), void *context) {
    if (n_wanted <= 1 || pool->n_threads == 1) {
        work(context);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    struct gc_offer offer = {pool->offers, work, context, .n_places = n_wanted, .depth = nesting + 1};
    pool->offers = &offer;
    start_helpers(pool, gc_min(nesting ? pool->n_helpers + n_wanted : n_wanted, pool->n_threads) - 1);
    pthread_cond_broadcast(&pool->changed);
    take_part(pool, &offer);
    while (offer.n_busy > 0)
        help_or_wait(pool, offer.depth);
    struct gc_offer **link = &pool->offers;
    while (*link != &offer)
        link = &(*link)->next;
    *link = offer.next;
    pthread_mutex_unlock(&pool->lock);
}

unsigned gc_usable_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long n_cores = sysconf(_SC_NPROCESSORS_ONLN);
    return n_cores > 0 ? (unsigned)n_cores : 1;
}
