#include "census/scan.h"

#include "census/engine.h"
#include "census/plan.h"
#include "census/window.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAPPED_BYTES = 16 << 20,      /* what a thread has mapped at a time; mapped pages count as its memory */
    BYTES_PER_THREAD = 512 << 10, /* less is done before another thread has started */
    MAX_PIECES = 128,
    SLOTS_PER_THREAD = 4,
};

/* A task and its partial results, which wait here until all before them are merged. */
typedef struct slot {
    gc_task task;
    char *partials;
    bool is_visited;
} slot;

typedef struct scanner {
    gc_engine *engine;
    const gc_scan *scan;
    size_t n_threads, max_pieces, partial_bytes, n_slots;
    bool may_map;
    slot *slots;

    pthread_mutex_t plan_lock; /* also held while a pipe is read, which keeps its reads in order */
    gc_plan plan;
    uint64_t n_planned, planned_bytes;
    bool input_ended;
    float scales[GC_MAX_SIDES]; /* of the tensor being planned */

    pthread_mutex_t merge_lock;
    pthread_cond_t slot_freed;
    uint64_t n_merged;
    bool failed;
    gc_error *error;
} scanner;

typedef struct worker {
    scanner *shared;
    gc_window windows[GC_MAX_SIDES];
    void *scratch;
    gc_error error;
} worker;

static bool blame(const gc_scan *scan, size_t side, gc_error *error) {
    if (scan->models[1])
        gc_error_prefix(error, scan->models[side]->path);
    return false;
}

static bool open_window(worker *w, const gc_task *task, size_t side) {
    const gc_range *range = &task->ranges[side];
    return gc_window_open(&w->windows[side], &range->shard->source, range->start, range->end - range->start,
                          w->shared->may_map, &w->error) ||
           blame(w->shared->scan, side, &w->error);
}

static bool read_scale(worker *w, const gc_piece *piece, size_t side, const gc_range *in_memory) {
    const gc_tensor *tensor = piece->item->tensors[side];
    gc_shard *shard = in_memory->shard;
    uint64_t offset = tensor->offset + gc_bytes_before(tensor->label.type, tensor->shape[0], tensor->n_weights);
    uint32_t bits;
    if (shard->source.is_pipe && offset < in_memory->end)
        memcpy(&bits, w->windows[side].bytes + (offset - in_memory->start), sizeof bits);
    else if (!gc_source_read_ahead(&shard->source, offset, &bits, sizeof bits, &w->error))
        return blame(w->shared->scan, side, &w->error);
    bits = shard->big_endian ? __builtin_bswap32(bits) : bits;
    memcpy(&w->shared->scales[side], &bits, sizeof bits);
    return true;
}

/* The reads that must happen in order: a pipe's window, and the scales that follow their tensors. A pipe that ends
 * early only ends the scan, keeping every piece that did arrive: gc_finish_pipe tells a cut download from a wrong guess
 * at the type of the last tensor. */
static bool read_in_order(worker *w, gc_task *task, size_t side) {
    scanner *s = w->shared;
    const gc_source *source = &task->ranges[side].shard->source;
    if (source->is_pipe && !open_window(w, task, side) && !source->ended_early)
        return false;
    for (size_t i = 0; i < task->n_pieces; i++) {
        gc_piece *piece = &task->pieces[i];
        bool arrived = !source->ended_early || gc_piece_range(s->scan, piece, side).end <= source->size;
        if (arrived && piece->spans[side].type->size_rule == GC_SIZE_TENSOR_SCALE) {
            piece->scale_is_late = source->is_pipe && s->scan->takes_late_scale;
            if (piece->scale_is_late ? piece->ends_tensor : piece->first == 0)
                arrived = read_scale(w, piece, side, &task->ranges[side]);
            piece->spans[side].scale = s->scales[side];
        }
        if (!arrived) {
            task->n_pieces = i;
            return source->ended_early;
        }
    }
    return true;
}

/* Mapped tasks shrink toward the end, so that the threads finish together. */
static uint64_t task_bytes(const scanner *s) {
    uint64_t share = gc_min((s->plan.total_bytes - s->planned_bytes) / s->n_threads, MAPPED_BYTES) / s->plan.n_sides;
    return s->may_map && share >= GC_SMALLEST_MAPPING + GC_PIECE_BYTES ? share : GC_PIECE_BYTES;
}

/* NULL if the scan has failed meanwhile. */
static slot *wait_for_slot(scanner *s) {
    pthread_mutex_lock(&s->merge_lock);
    while (!s->failed && s->n_planned - s->n_merged == s->n_slots)
        pthread_cond_wait(&s->slot_freed, &s->merge_lock);
    slot *free_slot = s->failed ? NULL : &s->slots[s->n_planned % s->n_slots];
    pthread_mutex_unlock(&s->merge_lock);
    return free_slot;
}

static bool plan_task(worker *w, slot *into) {
    scanner *s = w->shared;
    if (!into->task.pieces) {
        if (!(into->task.pieces = malloc(s->max_pieces * (sizeof(gc_piece) + s->partial_bytes))))
            return gc_fail_memory(&w->error);
        into->partials = (char *)(into->task.pieces + s->max_pieces);
    }
    gc_plan_task(&s->plan, task_bytes(s), s->max_pieces, &into->task);
    s->n_planned++;
    s->planned_bytes += into->task.n_bytes;
    for (size_t side = 0; side < s->plan.n_sides; side++) {
        if (!read_in_order(w, &into->task, side))
            return false;
        s->input_ended |= into->task.ranges[side].shard->source.ended_early;
    }
    return true;
}

static bool visit_task(worker *w, slot *taken) {
    const scanner *s = w->shared;
    const gc_scan *scan = s->scan;
    const gc_task *task = &taken->task;
    bool ok = true;
    for (size_t side = 0; ok && side < s->plan.n_sides; side++)
        ok = scan->models[side]->is_pipe || open_window(w, task, side);
    for (size_t i = 0; ok && i < task->n_pieces; i++) {
        gc_piece *piece = &task->pieces[i];
        for (size_t side = 0; side < s->plan.n_sides; side++) {
            gc_range range = gc_piece_range(scan, piece, side);
            uint8_t *bytes = w->windows[side].bytes + (range.start - task->ranges[side].start);
            if (range.shard->big_endian)
                gc_swap_bytes(piece->spans[side].type, piece->spans[side].row_weights, bytes, range.end - range.start);
            piece->spans[side].bytes = bytes;
        }
        scan->visit(scan->context, piece, taken->partials + i * s->partial_bytes, w->scratch);
    }
    for (size_t side = s->plan.n_sides; side-- > 0;)
        ok &= gc_window_close(&w->windows[side], &w->error) || blame(scan, side, &w->error);
    return ok;
}

static void fail_scan(worker *w) {
    scanner *s = w->shared;
    pthread_mutex_lock(&s->merge_lock);
    if (!s->failed)
        *s->error = w->error;
    s->failed = true;
    pthread_cond_broadcast(&s->slot_freed);
    pthread_mutex_unlock(&s->merge_lock);
}

static void merge_ready_tasks(scanner *s, slot *visited) {
    pthread_mutex_lock(&s->merge_lock);
    visited->is_visited = true;
    for (slot *next; !s->failed && (next = &s->slots[s->n_merged % s->n_slots])->is_visited; s->n_merged++) {
        for (size_t i = 0; !s->failed && i < next->task.n_pieces; i++)
            s->failed = !s->scan->merge(s->scan->context, &next->task.pieces[i], next->partials + i * s->partial_bytes,
                                        s->error);
        next->is_visited = false;
        gc_engine_report(s->engine, next->task.n_bytes, 0);
    }
    pthread_cond_broadcast(&s->slot_freed);
    pthread_mutex_unlock(&s->merge_lock);
}

static slot *take_task(worker *w) {
    scanner *s = w->shared;
    pthread_mutex_lock(&s->plan_lock);
    slot *taken = s->input_ended || gc_plan_is_done(&s->plan) ? NULL : wait_for_slot(s);
    if (taken && !plan_task(w, taken)) {
        fail_scan(w);
        taken = NULL;
    }
    pthread_mutex_unlock(&s->plan_lock);
    return taken;
}

static void work(void *context) {
    worker w = {.shared = context};
    if (!(w.scratch = gc_calloc(1, w.shared->scan->scratch_bytes + 1, &w.error)))
        fail_scan(&w);
    for (slot *taken; (taken = take_task(&w));)
        if (visit_task(&w, taken))
            merge_ready_tasks(w.shared, taken);
        else
            fail_scan(&w);
    for (size_t side = 0; side < GC_MAX_SIDES; side++)
        gc_window_free(&w.windows[side]);
    free(w.scratch);
}

static bool start_input(scanner *s, size_t side) {
    gc_model *model = s->scan->models[side];
    if (model->storage->pipe_was_read)
        return gc_fail(s->error, "a pipe can be read only once");
    model->storage->pipe_was_read = model->is_pipe;
    s->may_map &= !model->is_pipe;
    gc_shard *largest = model->storage->shards;
    for (gc_shard *shard = largest; shard < model->storage->shards + model->n_shards; shard++) {
        s->may_map &= !shard->big_endian;
        largest = shard->source.size > largest->source.size ? shard : largest;
    }
    if (s->may_map && s->engine->options.access == GC_ACCESS_FASTEST)
        s->may_map = gc_mapping_pays(&largest->source, s->plan.total_bytes);
    return true;
}

static bool finish_input(gc_model *model, gc_error *error) {
    if (model->is_pipe)
        return gc_finish_pipe(model, error);
    for (size_t i = 0; i < model->n_shards; i++)
        if (!gc_source_check_unchanged(&model->storage->shards[i].source, error))
            return false;
    return true;
}

bool gc_scan_run(gc_engine *engine, gc_scan *scan, gc_error *error) {
    scanner s = {
        .engine = engine,
        .scan = scan,
        .partial_bytes = gc_round_up(scan->partial_bytes, sizeof(uint64_t)),
        .may_map = engine->options.access != GC_ACCESS_COPY,
        .plan_lock = PTHREAD_MUTEX_INITIALIZER,
        .merge_lock = PTHREAD_MUTEX_INITIALIZER,
        .slot_freed = PTHREAD_COND_INITIALIZER,
        .error = error,
    };
    if (!gc_plan_start(&s.plan, scan, engine->kernels, error))
        return false;
    for (size_t side = 0; side < s.plan.n_sides; side++)
        if (!start_input(&s, side))
            return false;
    s.n_threads = gc_min(engine->options.n_threads, 1 + s.plan.total_bytes / BYTES_PER_THREAD);
    s.max_pieces = gc_min(MAX_PIECES, 1 + s.plan.n_items + s.plan.total_bytes / (GC_PIECE_BYTES / 2));
    s.n_slots = s.n_threads > 1 ? SLOTS_PER_THREAD * s.n_threads : 1;
    if (!(s.slots = gc_calloc(s.n_slots, sizeof *s.slots, error)))
        return false;

    gc_engine_report(engine, 0, s.plan.total_bytes);
    gc_pool_share(&engine->pool, s.n_threads, work, &s);
    for (size_t i = 0; i < s.n_slots; i++)
        free(s.slots[i].task.pieces);
    free(s.slots);
    bool ok = !s.failed;
    for (size_t side = 0; ok && side < s.plan.n_sides; side++)
        ok = finish_input(scan->models[side], error) || blame(scan, side, error);
    return ok;
}
