/* From the command line to a request. Options may stand anywhere. */
#include "base/arena.h"
#include "cli/request.h"
#include "report/document.h"

#include <getopt.h>
#include <string.h>

enum { OPERAND = 1, FIRST_LONG = 256 };

static void take_operand(request *r, const char *operand) {
    for (command_id id = 0; id < N_COMMANDS && r->n_operands == 0 && !r->has_command; id++)
        if (strcmp(operand, commands[id].name) == 0) {
            r->command = id;
            r->has_command = true;
            return;
        }
    r->operands[r->n_operands++] = operand;
}

static bool take_arguments(request *r, int argc, char **argv, bool *is_given, gc_error *error) {
    struct option *long_options = checked(gc_arena_alloc(r->arena, (n_options + 1) * sizeof *long_options));
    char *letters = checked(gc_arena_alloc(r->arena, 2 * n_options + 3)), *end = stpcpy(letters, "-:");
    for (size_t i = 0; i < n_options; i++) {
        const option *o = &options[i];
        long_options[i] =
            (struct option){o->name, o->argument ? required_argument : no_argument, NULL, FIRST_LONG + (int)i};
        if (o->letter) {
            *end++ = o->letter;
            end = stpcpy(end, o->argument ? ":" : "");
        }
    }
    for (int code, at = optind; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1; at = optind) {
        const option *o = options;
        if (code == '?' || code == ':')
            return gc_fail(error, code == ':' ? "%.100s needs a value" : "unknown option %.100s", argv[at]);
        if (code == OPERAND) {
            take_operand(r, optarg);
            continue;
        }
        while (code != o->letter && code != FIRST_LONG + (o - options))
            o++;
        is_given[o - options] = true;
        if (!o->take(r, o, o->argument ? optarg : NULL, error))
            return gc_error_prefix(error, checked(gc_arena_format(r->arena, "--%s", o->name))), false;
    }
    for (; optind < argc; optind++) /* after "--" */
        r->operands[r->n_operands++] = argv[optind];
    return true;
}

static bool check_request(const request *r, const bool *is_given, gc_error *error) {
    const command *c = &commands[r->command];
    for (size_t i = 0; i < n_options; i++)
        if (is_given[i] && !(options[i].commands >> r->command & 1))
            return gc_fail(error, "--%s is not an option of %s", options[i].name, c->name);
    if (r->n_operands < c->min_operands || r->n_operands > c->max_operands)
        return gc_fail(error, "%s takes %s, but %zu argument%s given", c->name,
                       c->max_operands ? c->operands : "no arguments", r->n_operands,
                       r->n_operands == 1 ? " was" : "s were");
    size_t n_dashes = 0;
    for (size_t i = 0; i < r->n_operands; i++)
        n_dashes += strcmp(r->operands[i], "-") == 0;
    if (n_dashes > 1)
        return gc_fail(error, "standard input is a pipe, and can be only one of the models");
    if (r->diff.max_error.is_given && !r->diff.by_weight)
        return gc_fail(error, "--max-error needs --weights");
    if (r->simulate.n_thresholds > 0 && !r->simulate.scheme->has_zero)
        return gc_fail(error, "--threshold: %s has no zero, and so no threshold", r->simulate.scheme->name);
    return true;
}

bool parse_arguments(request *r, int argc, char **argv, gc_error *error) {
    static const double usual_threshold = 0.5;
    bool *is_given = checked(gc_arena_alloc(r->arena, n_options * sizeof *is_given));
    r->operands = checked(gc_arena_alloc(r->arena, (size_t)argc * sizeof *r->operands));
    r->simulate = (gc_simulate_options){.scheme = gc_scheme_at(0), .n_terms = 1};
    if (!take_arguments(r, argc, argv, is_given, error) ||
        !(r->wants_help || r->wants_version || check_request(r, is_given, error)))
        return false;
    if (r->simulate.n_thresholds == 0) {
        r->simulate.thresholds = &usual_threshold;
        r->simulate.n_thresholds = 1;
    }
    r->keys = r->has_keys ? r->keys : commands[r->command].default_keys;
    r->diff.keys = r->simulate.keys = r->keys;
    r->diff.filter = r->simulate.filter = r->filter;
    return true;
}
