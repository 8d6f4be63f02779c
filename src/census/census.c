/* Counts each selected tensor. */
#include "census/fingerprint.h"
#include "census/scan.h"
#include "input/storage.h"

#include <stdlib.h>
#include <string.h>

typedef struct counter {
    gc_census *census;
    gc_census_options options;
    gc_fingerprint_sums fingerprint; /* of the tensor being merged */
} counter;

typedef struct partial {
    gc_counts counts;
    gc_fingerprint_sums fingerprint;
    uint64_t codes[GC_MAX_CODES]; /* only the type's own bins are set */
} partial;

/* Where the scale comes last, the codes are counted and the signs follow from them. */
static size_t codes_wanted(const counter *c, const gc_piece *piece) {
    const gc_type *type = piece->spans[0].type;
    return c->options.all_codes || gc_class_is_low_bit(type->type_class) || piece->scale_is_late ? type->n_codes : 0;
}

static void visit(const void *context, const gc_piece *piece, void *result, void *scratch) {
    const counter *c = context;
    partial *p = result;
    size_t n_codes = codes_wanted(c, piece);
    (void)scratch;
    memset(p, 0, offsetof(partial, codes) + n_codes * sizeof *p->codes);
    if (c->options.fingerprints)
        gc_fingerprint_span(&piece->spans[0], piece->first, &p->fingerprint, &p->counts, n_codes ? p->codes : NULL);
    else
        gc_span_count(&piece->spans[0], &p->counts, n_codes ? p->codes : NULL);
}

static bool add_to_tally(counter *c, gc_tally *tally, const partial *p, size_t n_codes, gc_error *error) {
    if (n_codes && !tally->codes && !(tally->codes = gc_owner_array(c->census, n_codes, sizeof *tally->codes, error)))
        return false;
    gc_counts_add(&tally->counts, &p->counts);
    for (size_t bin = 0; bin < n_codes; bin++)
        tally->codes[bin] += p->codes[bin];
    return true;
}

static bool merge(void *context, const gc_piece *piece, const void *result, gc_error *error) {
    counter *c = context;
    const partial *p = result;
    gc_tensor_census *t = piece->item->result;
    if (!add_to_tally(c, &t->total, p, codes_wanted(c, piece), error))
        return false;
    /* The list of experts grows with the data, not with what the header claims. */
    if (piece->expert != GC_NONE &&
        !(gc_reach(&t->experts, &t->n_experts, (size_t)piece->expert, sizeof *t->experts, error) &&
          add_to_tally(c, &t->experts[piece->expert], p, codes_wanted(c, piece), error)))
        return false;
    gc_fingerprint_add(&c->fingerprint, &p->fingerprint);
    if (!piece->ends_tensor)
        return true;

    for (size_t i = 0; piece->scale_is_late && i <= t->n_experts; i++) {
        gc_tally *tally = i < t->n_experts ? &t->experts[i] : &t->total;
        tally->counts = gc_counts_of_codes(piece->spans[0].type, tally->codes, piece->spans[0].scale);
    }
    if (c->options.fingerprints)
        t->fingerprint = gc_fingerprint_finish(&c->fingerprint, &t->total.counts);
    c->fingerprint = (gc_fingerprint_sums){0};
    return true;
}

static bool count_weights(gc_engine *engine, gc_model *model, counter *c, gc_error *error) {
    gc_census *census = c->census;
    gc_scan scan = {
        .models = {model},
        .items = gc_calloc(census->n_tensors, sizeof *scan.items, error),
        .n_items = census->n_tensors,
        .by_expert = c->options.by_expert,
        .whole_runs = c->options.fingerprints,
        .takes_late_scale = !c->options.fingerprints,
        .partial_bytes = sizeof(partial),
        .visit = visit,
        .merge = merge,
        .context = c,
    };
    for (size_t i = 0; scan.items && i < census->n_tensors; i++)
        scan.items[i] = (gc_scan_item){{census->tensors[i].tensor}, &census->tensors[i]};
    bool ok = scan.items && gc_scan_run(engine, &scan, error);
    free(scan.items);
    for (gc_tensor_census *t = census->tensors; t < census->tensors + census->n_tensors; t++)
        if (!gc_type_is_decoded(t->tensor->label.type)) {
            free(t->experts);
            *t = (gc_tensor_census){t->tensor, .total.counts.skipped = t->tensor->n_weights};
        }
    return ok;
}

static bool copy_stored(gc_census *census, const gc_census_options *options, gc_error *error) {
    for (gc_tensor_census *t = census->tensors; t < census->tensors + census->n_tensors; t++) {
        const gc_tensor_census *stored = &census->model->storage->stored[t->tensor->offset];
        if (options->by_expert && gc_tensor_experts(t->tensor) > 0)
            return gc_fail(error, "a snapshot does not count the experts of %.200s apart; --by expert needs the model",
                           t->tensor->label.name);
        t->total = stored->total;
        t->fingerprint = stored->fingerprint;
    }
    return true;
}

static bool fill_census(gc_engine *engine, gc_model *model, counter *c, gc_error *error) {
    gc_census *census = c->census;
    if (!(census->tensors = gc_owner_array(census, model->n_tensors, sizeof *census->tensors, error)))
        return false;
    census->model = model;
    for (size_t i = 0; i < model->n_tensors; i++)
        if (model->tensors[i].selected)
            census->tensors[census->n_tensors++].tensor = &model->tensors[i];
    bool ok = model->is_snapshot ? copy_stored(census, &c->options, error) : count_weights(engine, model, c, error);
    for (size_t i = 0; i < census->n_tensors; i++)
        gc_counts_add(&census->total, &census->tensors[i].total.counts);
    return ok;
}

gc_census *gc_census_take(gc_engine *engine, gc_model *model, const gc_census_options *options, gc_error *error) {
    counter c = {.census = gc_owner_new(sizeof *c.census, error),
                 .options = options ? *options : (gc_census_options){0}};
    if (c.census && fill_census(engine, model, &c, error))
        return c.census;
    gc_census_free(c.census);
    return NULL;
}

void gc_census_free(gc_census *census) {
    for (size_t i = 0; census && i < census->n_tensors; i++)
        free(census->tensors[i].experts);
    gc_owner_free(census);
}
