/* Where results and messages go. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli/request.h"
#include "report/document.h"

/* Prints "gguf-census: subject: message" to stderr. `subject` may be NULL. Returns EXIT_TROUBLE. */
exit_status complain(const char *subject, const char *message);

/* Refuses, before any work is done, an -o that cannot be written or that is a model. */
bool check_output(const request *r);

/* Refuses an -o that is the input at `path`. */
bool check_not_output(const request *r, const char *path);

/* To stdout, or to -o whole or not at all. */
exit_status write_output(const request *r, void (*write)(void *context, FILE *out), void *context);

/* In the format asked for. */
exit_status write_document(const request *r, document *d);

/* Has the engine keep a progress line on stderr, if that is a terminal. */
void show_progress(gc_engine_options *engine);

#endif
