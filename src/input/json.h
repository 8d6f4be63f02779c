/* A JSON reader that the caller steers, over a source of any length. Every failure names its line and column. */
#ifndef GC_JSON_H
#define GC_JSON_H

#include "input/source.h"

typedef struct gc_json {
    gc_source *source;
    gc_error *error;
    uint64_t line, line_start;
    unsigned depth;
    bool failed;
    bool is_broken; /* the failure was in the JSON itself, or in reading it, and not one of gc_json_fail */
    bool opened;    /* the last thing read was the start of an object or an array */
    char *text;     /* the last string or key */
    size_t n_text;
} gc_json;

/* Once one call has failed, the others do nothing and return false or zero. */
void gc_json_start(gc_json *json, gc_source *source, gc_error *error);
bool gc_json_finish(gc_json *json);
bool gc_json_fail(gc_json *json, const char *format, ...) GC_PRINTF(2, 3);

/* `bracket` is '{' or '['. Then call next until it is false; in an object it leaves the key in `text`. */
bool gc_json_open(gc_json *json, char bracket);
bool gc_json_next(gc_json *json, char bracket);

const char *gc_json_string(gc_json *json); /* valid until the next string; "" on failure */
double gc_json_number(gc_json *json);
uint64_t gc_json_count(gc_json *json); /* a whole number from 0 to 2^63, however it is spelled */
bool gc_json_boolean(gc_json *json);
void gc_json_skip(gc_json *json);

/* After gc_json_fail, goes on from the next member of the outermost object. */
void gc_json_recover(gc_json *json);

#endif
