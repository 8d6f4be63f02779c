/* Finds the files that may be models, and the names that people know them by. */
#ifndef GC_ZOO_FINDING_H
#define GC_ZOO_FINDING_H

#include "base/arena.h"

#include <sys/types.h>

typedef struct gc_candidate {
    const char *path, *store_name;
    const char *folder; /* with links resolved, or NULL */
    dev_t device;
    ino_t inode;      /* 0 if the file cannot be reached */
    bool is_demanded; /* given as a path or named *.gguf, so that anything but a model is an error */
} gc_candidate;

typedef struct gc_search {
    gc_arena *arena;
    gc_candidate *candidates; /* each file once, in path order */
    size_t n_candidates;
    const char **errors;
    size_t n_errors;
} gc_search;

/* walk.c. Set `arena` first, and free both arrays afterwards. Fails only for lack of memory. */
bool gc_search_paths(gc_search *search, const char *const *paths, size_t n_paths, gc_error *error);

/* stores.c: sets store_name for the candidates in a Hugging Face cache or an Ollama store. */
bool gc_name_candidates(gc_search *search, gc_error *error);

#endif
