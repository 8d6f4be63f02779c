/* --help, from the tables of commands, options, rules and schemes. */
#include "cli/request.h"

#include <string.h>

enum { WIDTH = 80, SECOND_COLUMN = 26 };

/* Goes on from column `x`, and ends the line. */
static void print_wrapped(FILE *out, const char *text, int x, int indent) {
    if (x > 0 && x > indent - 2) {
        fputc('\n', out);
        x = 0;
    }
    for (const char *word = text; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (x > indent && x + 1 + length > WIDTH) {
            fputc('\n', out);
            x = 0;
        }
        x += fprintf(out, "%*s%.*s", x < indent ? indent - x : x > 0, "", length, word);
        word += length;
    }
    fputc('\n', out);
}

static void print_options(FILE *out, command_id id) {
    fputs("\nOptions:\n", out);
    for (const option *o = options; o < options + n_options; o++) {
        if (!(o->commands >> id & 1))
            continue;
        int x = o->letter ? fprintf(out, "  -%c, --%s", o->letter, o->name) : fprintf(out, "  --%s", o->name);
        x += o->argument ? fprintf(out, " %s", o->argument) : 0;
        gc_error choices;
        print_wrapped(out, o->help, x, SECOND_COLUMN);
        if (o->choices)
            print_wrapped(out, list_choices(o->choices, &choices), 0, SECOND_COLUMN + 2);
    }
}

static void print_examples(FILE *out, const command *c, size_t most) {
    for (size_t i = 0; i < most && c->examples[i][0]; i++)
        fprintf(out, "  # %s\n  " PROGRAM " %s\n", c->examples[i][1], c->examples[i][0]);
}

static void print_rules(FILE *out) {
    for (gc_rule rule = 0; rule < GC_N_RULES; rule++) {
        const gc_rule_info *info = gc_rule_info_of(rule);
        if (rule == 0 || info->is_error != gc_rule_info_of(rule - 1)->is_error)
            fputs(info->is_error ? "\nErrors:\n" : "\nWarnings:\n", out);
        print_wrapped(out, info->summary, fprintf(out, "  %s", info->name), SECOND_COLUMN);
    }
}

void print_help(const request *r, FILE *out) {
    const command *c = &commands[r->command];
    if (r->has_command)
        fprintf(out, "Usage: " PROGRAM " %s [OPTION...] %s\n\n", c->name, c->operands);
    else
        fputs("Usage: " PROGRAM " [OPTION...] MODEL...\n       " PROGRAM " COMMAND [OPTION...] ARGUMENT...\n\n", out);
    print_wrapped(out, c->description, 0, 0);
    fputs(r->has_command ? "" : "\nCommands, each with a --help of its own:\n", out);
    for (const command *other = commands; !r->has_command && other < commands + N_COMMANDS; other++)
        print_wrapped(out, other->summary, fprintf(out, "  %s %s", other->name, other->operands), SECOND_COLUMN - 4);
    print_options(out, r->command);
    if (r->command == CHECK)
        print_rules(out);
    fputs(r->command == SIMULATE ? "\nSchemes, with their levels, scale and storage:\n" : "", out);
    for (size_t i = 0; r->command == SIMULATE && i < gc_scheme_count(); i++)
        print_wrapped(out, gc_scheme_at(i)->summary, fprintf(out, "  %s", gc_scheme_at(i)->name), SECOND_COLUMN / 2);
    fputs("\nExamples:\n", out);
    print_examples(out, c, GC_LENGTH(c->examples));
    for (const command *other = c + 1; !r->has_command && other < commands + TYPES; other++)
        print_examples(out, other, 1);
    fputs("\nExit status: " EXIT_STATUSES "\n", out);
}
