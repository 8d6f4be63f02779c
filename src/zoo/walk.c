/* Walks folders. nftw would end at the first link loop, and musl has no fts. */
#include "base/text.h"
#include "input/storage.h"
#include "zoo/finding.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct walker {
    gc_search *search;
    gc_error *error;
    void *visited; /* a tree of the folders seen, as candidates */
} walker;

static int compare_identities(const void *first, const void *second) {
    const gc_candidate *a = first, *b = second;
    return a->device != b->device ? GC_ORDER(a->device, b->device) : GC_ORDER(a->inode, b->inode);
}

static bool is_named_gguf(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".gguf") == 0;
}

/* Git keeps a second copy of each model; the others hold empty markers and macOS's metadata, named like models. */
static int is_worth_a_look(const struct dirent *entry) {
    const char *name = entry->d_name;
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, ".git") != 0 &&
           strcmp(name, ".no_exist") != 0 && !gc_starts_with(name, "._");
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static const char *resolved(const walker *w, const char *folder) {
    char *real = realpath(folder, NULL);
    const char *kept = real ? gc_arena_string(w->search->arena, real) : NULL;
    free(real);
    return kept;
}

static bool add_error(const walker *w, const char *path) {
    gc_search *search = w->search;
    const char *message = gc_arena_format(search->arena, "%s: cannot read: %s", path, strerror(errno));
    if (!message || !gc_grow(&search->errors, search->n_errors, sizeof *search->errors, w->error))
        return gc_fail_memory(w->error);
    search->errors[search->n_errors++] = message;
    return true;
}

static bool visit(walker *w, gc_candidate found, bool is_operand);

static bool walk_folder(walker *w, const gc_candidate *folder) {
    gc_arena *arena = w->search->arena;
    if (tfind(folder, &w->visited, compare_identities))
        return true;
    gc_candidate *kept = gc_arena_alloc(arena, sizeof *kept);
    if (!kept || !tsearch(memcpy(kept, folder, sizeof *kept), &w->visited, compare_identities))
        return gc_fail_memory(w->error);
    struct dirent **entries;
    int n_entries = scandir(folder->path, &entries, is_worth_a_look, by_name);
    if (n_entries < 0)
        return add_error(w, folder->path);
    const char *real = resolved(w, folder->path), *slash = gc_ends_with(folder->path, "/") ? "" : "/";
    bool ok = true;
    for (int i = 0; i < n_entries; i++) {
        gc_candidate inner = {gc_arena_format(arena, "%s%s%s", folder->path, slash, entries[i]->d_name),
                              .folder = real};
        ok = ok && (inner.path ? visit(w, inner, false) : gc_fail_memory(w->error));
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool visit(walker *w, gc_candidate found, bool is_operand) {
    gc_search *search = w->search;
    struct stat status;
    found.is_demanded = is_operand || is_named_gguf(found.path);
    if (!(is_operand && strcmp(found.path, "-") == 0) && stat(found.path, &status) == 0) {
        found.device = status.st_dev;
        found.inode = status.st_ino;
        if (S_ISDIR(status.st_mode))
            return walk_folder(w, &found);
        if (!S_ISREG(status.st_mode) && !is_operand)
            return true;
    } else if (!found.is_demanded) {
        return errno != EACCES || add_error(w, found.path);
    }
    if (is_operand) {
        const char *folder =
            gc_arena_format(search->arena, "%.*s.", (int)(gc_base_name(found.path) - found.path), found.path);
        found.folder = folder ? resolved(w, folder) : NULL;
    }
    if (!gc_grow(&search->candidates, search->n_candidates, sizeof found, w->error))
        return false;
    search->candidates[search->n_candidates++] = found;
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const gc_candidate *)a)->path, ((const gc_candidate *)b)->path);
}

/* Only under a shard's name can its siblings be found. */
static int merit_of_name(const char *path) {
    unsigned number, count;
    return gc_shard_stem(path, &number, &count) ? 2 : is_named_gguf(path);
}

static int compare_links(const void *first, const void *second) {
    const gc_candidate *a = first, *b = second;
    int order = compare_identities(a, b);
    order = order || a->inode == 0 ? order : GC_ORDER(merit_of_name(b->path), merit_of_name(a->path));
    return order ? order : compare_paths(a, b);
}

static void keep_one_link_each(gc_search *search) {
    gc_candidate *all = search->candidates;
    size_t n_kept = 0;
    gc_sort(all, search->n_candidates, sizeof *all, compare_links);
    for (size_t i = 0; i < search->n_candidates; i++)
        if (n_kept > 0 && (all[i].inode ? compare_identities : compare_paths)(&all[i], &all[n_kept - 1]) == 0)
            all[n_kept - 1].is_demanded |= all[i].is_demanded;
        else
            all[n_kept++] = all[i];
    search->n_candidates = n_kept;
    gc_sort(all, n_kept, sizeof *all, compare_paths);
}

bool gc_search_paths(gc_search *search, const char *const *paths, size_t n_paths, gc_error *error) {
    walker w = {.search = search, .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < n_paths; i++) {
        const char *path = gc_arena_string(search->arena, paths[i]);
        ok = path ? visit(&w, (gc_candidate){.path = path}, true) : gc_fail_memory(error);
    }
    while (w.visited) /* a node starts with its key */
        tdelete(*(void **)w.visited, &w.visited, compare_identities);
    keep_one_link_each(search);
    return ok;
}
