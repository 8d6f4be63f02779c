/* Writes a census as a baseline. gc_model_open reads it back. */
#ifndef GGUF_CENSUS_SNAPSHOT_H
#define GGUF_CENSUS_SNAPSHOT_H

#include "gguf_census/census.h"

#include <stdio.h>

#define GC_SNAPSHOT_FORMAT "gguf-census-snapshot"
enum { GC_SNAPSHOT_VERSION = 1 };

/* Selects with `filter` and takes the census that a snapshot needs. Fails if a selected tensor has no decoder. */
gc_census *gc_snapshot_take(gc_engine *engine, gc_model *model, const gc_filter *filter, gc_error *error);

/* The same census and filter always give the same bytes. Errors show in ferror(out). Like the reading of snapshots, it
 * needs LC_NUMERIC to be "C". */
void gc_snapshot_write(const gc_census *census, const gc_filter *filter, FILE *out);

#endif
