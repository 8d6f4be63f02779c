/* The census of every model in some folders. */
#ifndef GGUF_CENSUS_ZOO_H
#define GGUF_CENSUS_ZOO_H

#include "gguf_census/census.h"

typedef struct gc_zoo_options {
    gc_open_options open;
    gc_filter filter;
    gc_keys keys;
    bool all_codes;   /* as in gc_census_options */
    bool all_classes; /* rows cover every class, not only the headline */
} gc_zoo_options;

typedef enum gc_zoo_status { GC_ZOO_OK, GC_ZOO_PARTIAL, GC_ZOO_ERROR } gc_zoo_status;

typedef struct gc_zoo_entry {
    const char *path;
    const char *store_name; /* repository and file in a Hugging Face cache, name:tag in an Ollama store, or NULL */
    const char *name;       /* that, or else the model's own name, or else the file's */
    const char *architecture;
    gc_zoo_status status;
    const char *error; /* "" if the status is ok */
    gc_class headline;
    double headline_share; /* of all the model's weights; NaN if it has none */
    bool rotated;
    gc_rows *rows, *total; /* by the keys, and as one row or none; NULL on error */
} gc_zoo_entry;

typedef struct gc_zoo {
    gc_zoo_entry *entries; /* in path order */
    size_t n_entries;
    const char **walk_errors; /* folders that could not be read, each with the cause */
    size_t n_walk_errors;
} gc_zoo;

/* Each path is a model or a folder to walk. A bad model is an entry, so this fails only for lack of memory. */
gc_zoo *gc_zoo_survey(gc_engine *engine, const char *const *paths, size_t n_paths, const gc_zoo_options *options,
                      gc_error *error);
void gc_zoo_free(gc_zoo *zoo);

#endif
