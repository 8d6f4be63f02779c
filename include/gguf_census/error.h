/* How the library reports trouble. It never prints and never exits. */
#ifndef GGUF_CENSUS_ERROR_H
#define GGUF_CENSUS_ERROR_H

/* Filled in by any function that returns false or NULL: the cause and, where there is one, the remedy. The caller adds
 * the path. The text may quote a file, so escape it before it reaches a terminal. */
typedef struct gc_error {
    char message[1024];
} gc_error;

#endif
