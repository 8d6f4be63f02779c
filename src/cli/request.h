/* What the user asked for, and the tables of commands and options from which the parser, the help, the man page and the
 * completions are all made. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "base/base.h"
#include "gguf_census/gguf_census.h"

#define PROGRAM "gguf-census"

#define EXIT_STATUSES "0 fine, 1 a difference or a failed check, 2 trouble."

/* As with diff and grep. The greater outranks the lesser. */
typedef enum exit_status { EXIT_FINE, EXIT_DIFFERENT, EXIT_TROUBLE } exit_status;

typedef enum command_id { CENSUS, SNAPSHOT, DIFF, CHECK, ZOO, SIMULATE, TYPES, N_COMMANDS } command_id;

typedef enum output_format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_HTML,
    N_FORMATS
} output_format;

typedef struct request {
    command_id command;
    const char **operands;
    size_t n_operands;
    bool wants_help, wants_version, has_command;

    output_format format;
    const char *output_path;
    gc_keys keys;
    bool has_keys, wants_codes, is_strict;
    gc_filter filter;
    gc_open_options open;
    gc_engine_options engine;
    gc_diff_options diff;
    gc_check_options check;
    gc_simulate_options simulate;
    const char *sort_column;
    struct gc_arena *arena;
} request;

typedef struct command {
    const char *name, *operands;
    size_t min_operands, max_operands;
    gc_keys default_keys;
    const char *summary, *description;
    const char *examples[4][2]; /* arguments, and what they do */
} command;

/* The nth legal value of an option, or NULL after the last. */
typedef const char *choice_function(size_t index);

typedef struct option_row {
    const char *name;
    char letter;
    const char *argument; /* NULL for a flag */
    unsigned commands;    /* a bit for each that takes it */
    const char *help;
    choice_function *choices;
    /* For a flag `value` is NULL. On failure the caller puts the option's name before the message. */
    bool (*take)(request *r, const struct option_row *o, const char *value, gc_error *error);
} option;

extern const command commands[N_COMMANDS];
extern const option options[];
extern const size_t n_options;

/* "a, b or c" */
const char *list_choices(choice_function *choices, gc_error *buffer);

/* parse.c */
bool parse_arguments(request *r, int argc, char **argv, gc_error *error);

/* help.c */
void print_help(const request *r, FILE *out);

#endif
