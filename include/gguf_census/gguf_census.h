/* The whole library. Open a model, make an engine, and hand both to a command:
 *
 *     gc_error error;
 *     gc_engine *engine = gc_engine_new(NULL, &error);
 *     gc_model *model = gc_model_open("model.gguf", NULL, &error);
 *     gc_census *census = gc_census_take(engine, model, NULL, &error);
 *
 * Each returns NULL on failure. Every free and close function accepts NULL. */
#ifndef GGUF_CENSUS_H
#define GGUF_CENSUS_H

#define GC_VERSION "0.1.0"

#include "gguf_census/census.h"
#include "gguf_census/check.h"
#include "gguf_census/diff.h"
#include "gguf_census/simulate.h"
#include "gguf_census/snapshot.h"
#include "gguf_census/zoo.h"

#endif
