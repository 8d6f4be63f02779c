/* Counts every model that the search found, on one pool of threads. */
#include "gguf_census/zoo.h"

#include "base/text.h"
#include "census/engine.h"
#include "gguf_census/snapshot.h"
#include "input/storage.h"
#include "zoo/finding.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SNAPSHOT_SNIFF_BYTES = 16 << 10 };

typedef struct visit {
    const gc_candidate *candidate;
    const struct visit *leader; /* an earlier file whose name makes it a shard of the same model */
    bool is_model, is_whole;    /* whole: known not to be a shard */
    uint64_t identity;          /* of all the files of a split model */
    gc_zoo_entry entry;
} visit;

typedef struct survey {
    gc_engine *engine;
    const gc_zoo_options *options;
    gc_zoo *zoo;
    visit *visits;
    size_t n_visits;
    bool is_second_round;
    atomic_size_t next;
    pthread_mutex_t arena_lock;
    bool out_of_memory;
} survey;

/* Tools that sort a snapshot's keys leave "format" before or after its tensors, so it is near one end. */
static bool may_be_snapshot(gc_source *source) {
    char text[SNAPSHOT_SNIFF_BYTES + 1];
    size_t n_bytes = gc_min(source->size, SNAPSHOT_SNIFF_BYTES);
    gc_error ignored;
    text[n_bytes] = '\0';
    for (size_t end = 0; end < 2; end++)
        if (!gc_source_read(source, end * (source->size - n_bytes), text, n_bytes, &ignored) ||
            strstr(text, "\"" GC_SNAPSHOT_FORMAT "\""))
            return true;
    return false;
}

/* A file that cannot be read may be a model, and so gets its error. */
static bool may_be_model(const char *path) {
    gc_source source;
    gc_error ignored;
    gc_content content = gc_source_open(&source, path, &ignored) ? gc_sniff(&source, &ignored) : GC_CONTENT_UNREAD;
    bool may_be = content == GC_CONTENT_JSON ? may_be_snapshot(&source) : content != GC_CONTENT_OTHER;
    gc_source_close(&source);
    return may_be;
}

static const char *keep(survey *s, const char *text) {
    pthread_mutex_lock(&s->arena_lock);
    const char *copy = gc_arena_string(gc_owner_arena(s->zoo), text);
    s->out_of_memory |= !copy;
    pthread_mutex_unlock(&s->arena_lock);
    return copy;
}

static uint64_t identity_of(const gc_model *model) {
    uint64_t hash = 0;
    for (size_t i = 0; model->n_shards > 1 && i < model->n_shards; i++) {
        const struct stat *status = &model->storage->shards[i].source.status;
        hash = ((hash ^ (uint64_t)status->st_dev) * 0x100000001B3 ^ (uint64_t)status->st_ino) * 0x9E3779B97F4A7C15;
    }
    return hash;
}

static double share_of_class(const gc_model *model, gc_class type_class) {
    uint64_t of_class = 0, all = 0;
    for (size_t i = 0; i < model->n_tensors; i++) {
        const gc_tensor *tensor = &model->tensors[i];
        all += tensor->n_weights;
        of_class += tensor->selected && tensor->label.type->type_class == type_class ? tensor->n_weights : 0;
    }
    return gc_ratio((double)of_class, (double)all);
}

static gc_zoo_status count_model(const survey *s, gc_model *model, gc_zoo_entry *entry, gc_error *error) {
    const gc_zoo_options *options = s->options;
    gc_census_options wanted = {.all_codes = options->all_codes,
                                .by_expert = gc_keys_have(&options->keys, GC_BY_EXPERT)};
    gc_census *census =
        gc_model_select(model, &options->filter, error) ? gc_census_take(s->engine, model, &wanted, error) : NULL;
    if (!census)
        return GC_ZOO_ERROR;
    entry->headline = gc_model_headline(model);
    entry->headline_share = share_of_class(model, entry->headline);
    entry->rotated = model->rotated;
    unsigned classes = options->all_classes ? 0 : 1U << entry->headline;
    entry->total = gc_census_rows(census, &(gc_keys){0}, classes, error);
    entry->rows =
        entry->total && options->keys.count ? gc_census_rows(census, &options->keys, classes, error) : entry->total;
    gc_census_free(census);
    return !entry->rows ? GC_ZOO_ERROR : gc_model_has_skipped(model, error) ? GC_ZOO_PARTIAL : GC_ZOO_OK;
}

static void free_entry(const gc_zoo_entry *entry) {
    if (entry->rows != entry->total)
        gc_rows_free(entry->rows);
    gc_rows_free(entry->total);
}

static void pay_visit(survey *s, visit *v) {
    const gc_candidate *candidate = v->candidate;
    if (!(v->is_model = candidate->is_demanded || may_be_model(candidate->path)))
        return;
    gc_error error;
    gc_model *model = gc_model_open(candidate->path, &s->options->open, &error);
    gc_zoo_entry *entry = &v->entry;
    *entry = (gc_zoo_entry){
        .path = candidate->path, .store_name = candidate->store_name, .headline = GC_UNKNOWN, .headline_share = NAN};
    entry->status = model ? count_model(s, model, entry, &error) : GC_ZOO_ERROR;
    entry->error = entry->status == GC_ZOO_OK ? "" : keep(s, error.message);
    entry->architecture = model ? keep(s, model->architecture) : "";
    entry->name = entry->store_name         ? entry->store_name
                  : model && model->name[0] ? keep(s, model->name)
                                            : gc_base_name(entry->path);
    v->is_whole = model && model->n_shards == 1;
    v->identity = model ? identity_of(model) : 0;
    gc_model_close(model);
}

/* Files named as shards wait for the first of their set. If that is a whole model after all, so may they be. */
static void work(void *context) {
    survey *s = context;
    for (size_t i; (i = atomic_fetch_add(&s->next, 1)) < s->n_visits;) {
        visit *v = &s->visits[i];
        if (s->is_second_round ? v->leader && v->leader->is_whole : !v->leader)
            pay_visit(s, v);
    }
}

static size_t choose_leaders(survey *s, const gc_candidate *candidates) {
    const visit *leader = NULL;
    size_t leader_stem = 0, n_followers = 0;
    unsigned leader_count = 0, number, count;
    for (size_t i = 0; i < s->n_visits; i++) {
        visit *v = &s->visits[i];
        v->candidate = &candidates[i];
        size_t stem = gc_shard_stem(v->candidate->path, &number, &count);
        if (leader && stem == leader_stem && count == leader_count &&
            memcmp(v->candidate->path, leader->candidate->path, stem) == 0) {
            v->leader = leader;
            n_followers++;
        } else if (stem) {
            leader = v;
            leader_stem = stem;
            leader_count = count;
        }
    }
    return n_followers;
}

/* Links can lead to two shards of one model under names that do not show it. */
static bool repeats_earlier(const survey *s, const visit *v) {
    for (const visit *earlier = s->visits; v->identity && earlier < v; earlier++)
        if (earlier->identity == v->identity)
            return true;
    return false;
}

static bool run_survey(survey *s, const gc_search *search, gc_error *error) {
    gc_zoo *zoo = s->zoo;
    if (!(s->visits = gc_calloc(search->n_candidates, sizeof *s->visits, error)) ||
        !(zoo->entries = gc_owner_array(zoo, search->n_candidates, sizeof *zoo->entries, error)))
        return false;
    s->n_visits = search->n_candidates;
    size_t n_followers = choose_leaders(s, search->candidates);
    gc_pool_share(&s->engine->pool, s->n_visits - n_followers, work, s);
    s->is_second_round = true;
    s->next = 0;
    gc_pool_share(&s->engine->pool, n_followers, work, s);
    for (const visit *v = s->visits; v < s->visits + s->n_visits; v++)
        if (v->is_model && !repeats_earlier(s, v))
            zoo->entries[zoo->n_entries++] = v->entry;
        else
            free_entry(&v->entry);
    return !s->out_of_memory || gc_fail_memory(error);
}

gc_zoo *gc_zoo_survey(gc_engine *engine, const char *const *paths, size_t n_paths, const gc_zoo_options *options,
                      gc_error *error) {
    gc_zoo *zoo = gc_owner_new(sizeof *zoo, error);
    if (!zoo)
        return NULL;
    survey s = {engine, options, zoo, .arena_lock = PTHREAD_MUTEX_INITIALIZER};
    gc_search search = {.arena = gc_owner_arena(zoo)};
    bool ok = gc_search_paths(&search, paths, n_paths, error) && gc_name_candidates(&search, error) &&
              run_survey(&s, &search, error);
    zoo->walk_errors = search.errors;
    zoo->n_walk_errors = search.n_errors;
    free(search.candidates);
    free(s.visits);
    if (ok)
        return zoo;
    gc_zoo_free(zoo);
    return NULL;
}

void gc_zoo_free(gc_zoo *zoo) {
    if (!zoo)
        return;
    for (size_t i = 0; i < zoo->n_entries; i++)
        free_entry(&zoo->entries[i]);
    free(zoo->walk_errors);
    gc_owner_free(zoo);
}
