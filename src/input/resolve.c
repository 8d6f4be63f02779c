/* Decides what each type id means from the spacing of the tensors, as docs/types.md describes, and checks that the
 * tensors fit in their files. */
#include "base/text.h"
#include "input/storage.h"

#include <stdlib.h>
#include <string.h>

enum { LAST_UNCONTESTED_ID = 30, MAX_CANDIDATES = 8 };

/* A tensor that has weights, and the bytes from its start to the next tensor's or to the end of its file. */
typedef struct extent {
    gc_tensor *tensor;
    const gc_tensor *next; /* NULL for the last of a file */
    uint64_t span;
} extent;

/* Sets of candidates, a bit for each. */
typedef struct evidence {
    unsigned fit_some, miss_some, overrun_some;
    bool is_measured;
} evidence;

typedef struct contest {
    uint32_t id;
    const gc_type *candidates[MAX_CANDIDATES], *winner;
    unsigned n_candidates, usual;
    evidence inner, last; /* a file may be cut or have bytes to spare, so its last tensor is a weaker witness */
} contest;

typedef struct resolver {
    gc_model *model;
    gc_error *error;
    extent *extents;
    size_t n_extents, n_contests;
    contest *contests;
} resolver;

int gc_compare_offsets(const gc_tensor *a, const gc_tensor *b) {
    return a->shard != b->shard ? GC_ORDER(a->shard, b->shard) : GC_ORDER(a->offset, b->offset);
}

static int compare_extents(const void *a, const void *b) {
    const gc_tensor *x = ((const extent *)a)->tensor, *y = ((const extent *)b)->tensor;
    int order = gc_compare_offsets(x, y);
    return order ? order : GC_ORDER(x, y);
}

static const gc_shard *shard_of(const resolver *r, const gc_tensor *tensor) {
    return &r->model->storage->shards[tensor->shard];
}

static bool measure_extents(resolver *r) {
    if (!(r->extents = gc_calloc(r->model->n_tensors, sizeof *r->extents, r->error)))
        return false;
    for (size_t i = 0; i < r->model->n_tensors; i++)
        if (r->model->tensors[i].n_weights > 0)
            r->extents[r->n_extents++].tensor = &r->model->tensors[i];
    gc_sort(r->extents, r->n_extents, sizeof *r->extents, compare_extents);
    for (size_t i = 0; i < r->n_extents; i++) {
        extent *e = &r->extents[i];
        e->next = i + 1 < r->n_extents && e[1].tensor->shard == e->tensor->shard ? e[1].tensor : NULL;
        uint64_t end = e->next ? e->next->offset : shard_of(r, e->tensor)->source.size;
        e->span = end == GC_SIZE_UNKNOWN ? end : end - gc_min(end, e->tensor->offset);
    }
    return true;
}

static contest *find_contest(const resolver *r, uint32_t id) {
    for (size_t i = 0; i < r->n_contests; i++)
        if (r->contests[i].id == id)
            return &r->contests[i];
    return NULL;
}

/* An id that no type has gets no contest, so there are never more contests than the table has ids. */
static bool open_contest(resolver *r, uint32_t id) {
    const gc_storage *storage = r->model->storage;
    contest c = {.id = id};
    for (size_t i = 0; i < gc_type_count(); i++)
        for (const gc_type_id *known = gc_type_at(i)->ids, *end = known + GC_MAX_IDS; known < end; known++)
            if (known->id == id && known->standing != GC_ID_NONE) {
                c.usual |= (unsigned)(known->standing == GC_ID_USUAL) << c.n_candidates;
                c.candidates[c.n_candidates++] = gc_type_at(i);
                if (id <= LAST_UNCONTESTED_ID || (gc_type_at(i)->size_rule == GC_SIZE_SLICE_SCALES &&
                                                  strcmp(storage->data_layout, "i2_s_row_scale_v1") == 0))
                    c.winner = gc_type_at(i);
            }
    for (size_t i = 0; i < storage->n_meanings; i++)
        if (storage->meanings[i].id == id)
            c.winner = storage->meanings[i].type;
    if (!c.winner && c.n_candidates == 0)
        return true;
    if (!gc_grow(&r->contests, r->n_contests, sizeof c, r->error))
        return false;
    r->contests[r->n_contests++] = c;
    return true;
}

static void weigh(const resolver *r, contest *c, const extent *e) {
    evidence *seen = e->next ? &c->inner : &c->last;
    seen->is_measured |= e->span != GC_SIZE_UNKNOWN;
    for (unsigned i = 0; i < c->n_candidates; i++) {
        uint64_t size;
        bool holds_shape = gc_type_size(c->candidates[i], e->tensor->shape, GC_MAX_DIMS, &size);
        uint64_t padded = gc_round_up(size, shard_of(r, e->tensor)->alignment);
        bool fits =
            holds_shape && (e->span == GC_SIZE_UNKNOWN || (e->span >= (e->next ? padded : size) && e->span <= padded));
        *(fits ? &seen->fit_some : &seen->miss_some) |= 1U << i;
        seen->overrun_some |= (unsigned)(holds_shape && size > e->span) << i;
    }
}

/* Metadata only breaks ties. */
static unsigned hinted(const gc_model *model, const contest *c) {
    const char *architecture = model->architecture;
    bool is_tencent = strcmp(architecture, "hunyuan-dense") == 0 || strcmp(architecture, "hy_v4") == 0;
    unsigned set = 0;
    for (unsigned i = 0; i < c->n_candidates; i++) {
        gc_origin origin = c->candidates[i]->origin;
        bool is_hinted = (origin == GC_TENCENT && is_tencent) ||
                         (origin == GC_GGML && model->storage->has_prism_keys) ||
                         (origin == GC_BITNET_CPP && gc_starts_with(architecture, "bitnet"));
        set |= (unsigned)is_hinted << i;
    }
    return set;
}

static unsigned narrowed(unsigned set, unsigned preferred) {
    return set & preferred ? set & preferred : set;
}

static bool add_doubt(gc_model *model, uint32_t id, const char *reason, gc_error *error) {
    gc_storage *storage = model->storage;
    if (!gc_grow(&storage->doubts, storage->n_doubts, sizeof *storage->doubts, error))
        return false;
    storage->doubts[storage->n_doubts++] = (gc_doubt){id, gc_arena_string(gc_owner_arena(model), reason)};
    return storage->doubts[storage->n_doubts - 1].reason || gc_fail_memory(error);
}

static bool decide(const resolver *r, contest *c) {
    const evidence *seen = c->inner.is_measured ? &c->inner : &c->last;
    unsigned all = (1U << c->n_candidates) - 1, likely = hinted(r->model, c);
    unsigned left = narrowed(narrowed(all & ~seen->miss_some, likely), c->usual);
    /* A meaning that fits some tensors and overruns others is right, and the file wrong; so is the likeliest meaning of
     * a last tensor that is too short for every usual one. Taking it lets the checks below name the damage. */
    if (!left && seen->fit_some && !(seen->fit_some & ~seen->overrun_some))
        left = seen->fit_some & -seen->fit_some;
    if (!left && seen == &c->last && seen->overrun_some && !(c->usual & ~seen->overrun_some)) {
        left = narrowed(narrowed(seen->overrun_some, likely), c->usual);
        left &= -left;
    }
    if (left && (!(left & (left - 1)) || !seen->is_measured)) {
        c->winner = c->candidates[__builtin_ctz(left)];
        return true;
    }
    gc_error reason;
    gc_error_set(&reason, "their size fits %s of", left ? "each" : "none");
    for (unsigned i = 0, set = left ? left : all; set >> i; i++)
        if (set >> i & 1)
            gc_error_append(&reason, " %s%s", c->candidates[i]->name, set >> i > 1 ? "," : "");
    if (!left)
        gc_error_append(&reason, seen == &c->last     ? " (most likely the download is truncated)"
                                 : seen->overrun_some ? " (the type is new, or tensors overlap)"
                                                      : " (the type is new, or the file has gaps)");
    gc_error_append(&reason, "; if you know the type, say so with --as %u=TYPE", c->id);
    return add_doubt(r->model, c->id, reason.message, r->error);
}

static bool assign_types(resolver *r) {
    gc_model *model = r->model;
    for (size_t i = 0; i < model->n_tensors; i++)
        if (!find_contest(r, model->tensors[i].type_id) && !open_contest(r, model->tensors[i].type_id))
            return false;
    for (size_t i = 0; i < r->n_extents; i++) {
        contest *c = find_contest(r, r->extents[i].tensor->type_id);
        if (c && !c->winner)
            weigh(r, c, &r->extents[i]);
    }
    for (size_t i = 0; i < r->n_contests; i++)
        if (!r->contests[i].winner && !decide(r, &r->contests[i]))
            return false;
    for (size_t i = 0; i < model->n_tensors; i++) {
        const contest *c = find_contest(r, model->tensors[i].type_id);
        model->tensors[i].label.type = c && c->winner ? c->winner : gc_type_unknown();
    }
    return true;
}

static bool assign_size(const resolver *r, const extent *e) {
    gc_tensor *tensor = e->tensor;
    const gc_type *type = tensor->label.type;
    if (type == gc_type_unknown())
        tensor->n_bytes = e->span == GC_SIZE_UNKNOWN ? 0 : e->span;
    else if (!gc_type_size(type, tensor->shape, GC_MAX_DIMS, &tensor->n_bytes))
        return gc_fail(r->error,
                       "damaged header: tensor %.200s has %s weights in rows of %s, which %s (id %u, blocks of %u) "
                       "cannot hold",
                       tensor->label.name, GC_COMMAS(tensor->n_weights), GC_COMMAS(tensor->shape[0]), type->name,
                       tensor->type_id, type->block_weights);
    if (e->next && (tensor->n_bytes > e->span || e->span == 0))
        return gc_fail(r->error,
                       "tensors overlap: %.200s (%s, %s bytes) runs into %.200s, which starts %s bytes after it; "
                       "convert the model again",
                       tensor->label.name, type->name, GC_COMMAS(tensor->n_bytes), e->next->label.name,
                       GC_COMMAS(e->span));
    return true;
}

static uint64_t end_of(const gc_tensor *tensor) {
    return tensor->offset + gc_max(tensor->n_bytes, 1);
}

static bool check_place(const resolver *r, const extent *e) {
    const gc_tensor *tensor = e->tensor;
    const gc_shard *shard = shard_of(r, tensor);
    if (end_of(tensor) > shard->source.size) {
        while (e->next)
            e++;
        return gc_fail(r->error,
                       "truncated: %s%s bytes are missing after the %s that are there, from tensor %.200s on; "
                       "resume or repeat the download",
                       e->tensor->label.type == gc_type_unknown() ? "at least " : "",
                       GC_COMMAS(end_of(e->tensor) - shard->source.size), GC_COMMAS(shard->source.size),
                       tensor->label.name);
    }
    return tensor->offset % shard->alignment == 0 ||
           gc_fail(r->error,
                   "damaged header: tensor %.200s does not start at a multiple of the alignment, %s; convert the "
                   "model again",
                   tensor->label.name, GC_COMMAS(shard->alignment));
}

static bool check_each(const resolver *r, bool (*check)(const resolver *, const extent *)) {
    for (size_t i = 0; i < r->n_extents; i++)
        if (!check(r, &r->extents[i])) {
            if (r->model->n_shards > 1)
                gc_error_prefix(r->error, gc_base_name(shard_of(r, r->extents[i].tensor)->path));
            return false;
        }
    return true;
}

bool gc_resolve_types(gc_model *model, gc_error *error) {
    resolver r = {.model = model, .error = error};
    model->storage->n_doubts = 0;
    bool ok = measure_extents(&r) && assign_types(&r) && check_each(&r, assign_size) && check_each(&r, check_place);
    free(r.extents);
    free(r.contests);
    return ok;
}

bool gc_finish_pipe(gc_model *model, gc_error *error) {
    gc_source *source = &model->storage->shards[0].source;
    if (source->size == GC_SIZE_UNKNOWN && !gc_source_skip_to(source, GC_SIZE_UNKNOWN, error))
        return false;
    gc_tensor *last = NULL;
    for (size_t i = 0; i < model->n_tensors; i++)
        if (model->tensors[i].n_weights > 0 && (!last || model->tensors[i].offset > last->offset))
            last = &model->tensors[i];
    const gc_type *guess = last ? last->label.type : NULL;
    if (!gc_resolve_types(model, error))
        return false;
    if (!last || last->label.type == guess || !gc_type_is_decoded(last->label.type))
        return true;
    gc_error reason;
    gc_error_set(&reason,
                 "only the end of the pipe showed that id %u means %s here; give --as %u=%s, or the file's path",
                 last->type_id, last->label.type->name, last->type_id, last->label.type->name);
    if (!last->selected && last->label.type->type_class != guess->type_class) /* --class may have left it out wrongly */
        return gc_fail(error, "%s", reason.message);
    last->label.type = gc_type_unknown();
    return add_doubt(model, last->type_id, reason.message, error);
}
