/* Prints the man page or a shell's completions from the tables of commands and options. The build runs it; it is not
 * installed. */
#include "cli/request.h"
#include "report/document.h"

#include <stdlib.h>
#include <string.h>

#define EACH_OPTION(o, id)                                                                                             \
    for (const option *o = options; (o) < options + n_options; (o)++)                                                  \
        if ((o)->commands >> (id)&1)

void *checked(void *memory) {
    if (!memory)
        abort();
    return memory;
}

/* Puts a backslash before each of `special`. */
static void print_escaped(const char *text, const char *special) {
    for (; *text; text++)
        printf(strchr(special, *text) ? "\\%c" : "%c", *text);
}

static void print_roff(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_escaped(text, "-");
    fputs(after, stdout);
}

static void print_choices(choice_function *choices) {
    for (size_t i = 0; choices(i); i++)
        printf("%s%s", i ? " " : "", choices(i));
}

static const char *command_choice(size_t i) {
    return i < N_COMMANDS ? commands[i].name : NULL;
}

static bool takes_file(const option *o) {
    return o->argument && strcmp(o->argument, "FILE") == 0;
}

static void print_man_option(const option *o) {
    gc_error choices;
    printf(o->letter ? ".TP\n\\fB\\-%c\\fR, " : ".TP\n", o->letter);
    print_roff("\\fB\\-\\-", o->name, "\\fR");
    print_roff(" \\fI", o->argument ? o->argument : "", "\\fR\n");
    print_roff("", o->help, o->choices ? ":\n" : ".\n");
    if (o->choices)
        print_roff("", list_choices(o->choices, &choices), ".\n");
    fputs("For", stdout);
    for (command_id id = 0; id < N_COMMANDS; id++)
        if (o->commands >> id & 1)
            printf(" %s%s", commands[id].name, o->commands >> id > 1 ? "," : ".\n");
}

static void print_man_page(void) {
    print_roff(".TH GGUF\\-CENSUS 1 \"\" \"" PROGRAM " " GC_VERSION "\"\n.nh\n.ad l\n.SH NAME\n", PROGRAM, "");
    puts(" \\- count the negative, zero and positive weights of GGUF models\n.SH SYNOPSIS");
    for (const command *c = commands; c < commands + N_COMMANDS; c++) {
        print_roff("\\fB", PROGRAM, "\\fR ");
        printf(c == commands ? "[\\fB%s\\fR]" : "\\fB%s\\fR", c->name);
        printf(" [\\fIOPTION\\fR...] \\fI%s\\fR\n.br\n", c->operands);
    }
    puts(".SH COMMANDS");
    for (const command *c = commands; c < commands + N_COMMANDS; c++) {
        printf(".TP\n.B %s\n", c->name);
        print_roff("", c->description, "\n");
    }
    puts(".SH OPTIONS");
    for (const option *o = options; o < options + n_options; o++)
        print_man_option(o);
    puts(".SH RULES OF CHECK");
    for (gc_rule rule = 0; rule < GC_N_RULES; rule++) {
        print_roff(".TP\n\\fB", gc_rule_info_of(rule)->name,
                   gc_rule_info_of(rule)->is_error ? "\\fR (error)\n" : "\\fR (warning)\n");
        print_roff("", gc_rule_info_of(rule)->summary, ".\n");
    }
    puts(".SH SCHEMES OF SIMULATE");
    for (size_t i = 0; i < gc_scheme_count(); i++)
        printf(".TP\n.B %s\n%s.\n", gc_scheme_at(i)->name, gc_scheme_at(i)->summary);
    puts(".SH EXIT STATUS\n" EXIT_STATUSES
         "\n.SH ENVIRONMENT\n.TP\n.B NO_COLOR\nIf set, output has no colour.\n.SH EXAMPLES");
    for (const command *c = commands; c < commands + N_COMMANDS; c++)
        for (size_t i = 0; i < GC_LENGTH(c->examples) && c->examples[i][0]; i++) {
            print_roff(".TP\n\\fBgguf\\-census ", c->examples[i][0], "\\fR\n");
            print_roff("", c->examples[i][1], "\n");
        }
}

static void print_bash(void) {
    puts(
        "_gguf_census() {\n    local word=${COMP_WORDS[COMP_CWORD]} words=\n    case ${COMP_WORDS[COMP_CWORD - 1]} in");
    for (const option *o = options; o < options + n_options; o++)
        if (o->choices) {
            printf("    --%s) words='", o->name);
            print_choices(o->choices);
            puts("' ;;");
        }
    puts("    esac\n    if [[ -z $words && $word == -* ]]; then\n        case ${COMP_WORDS[1]} in");
    for (command_id id = N_COMMANDS; id-- > 0;) {
        printf("        %s) words='", id == CENSUS ? "*" : commands[id].name);
        EACH_OPTION(o, id) printf(" --%s", o->name);
        puts("' ;;");
    }
    fputs("        esac\n    elif ((COMP_CWORD == 1)); then\n        words='", stdout);
    print_choices(command_choice);
    puts("'\n    fi\n    # shellcheck disable=SC2207\n    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\n"
         "complete -o default -F _gguf_census " PROGRAM);
}

static void print_zsh(void) {
    puts("#compdef " PROGRAM "\n\nlocal -a specs\ncase $words[2] in");
    for (command_id id = N_COMMANDS; id-- > 0;) {
        printf("%s) specs=(\n", id == CENSUS ? "*" : commands[id].name);
        EACH_OPTION(o, id) {
            printf("    \"*--%s[", o->name);
            print_escaped(o->help, "[]:\"$`");
            fputs(!o->argument    ? "]"
                  : takes_file(o) ? "]:file:_files"
                  : o->choices    ? "]:value:("
                                  : "]:value: ",
                  stdout);
            if (o->choices)
                print_choices(o->choices);
            puts(o->choices ? ")\"" : "\"");
        }
        puts(") ;;");
    }
    fputs("esac\n_arguments $specs '1: :{_alternative \"commands:command:(", stdout);
    print_choices(command_choice);
    puts(")\" files:model:_files}' '*:model:_files'");
}

static void print_fish(void) {
    for (const command *c = commands; c < commands + N_COMMANDS; c++)
        printf("complete -c " PROGRAM " -n __fish_use_subcommand -a %s -d \"%s\"\n", c->name, c->summary);
    for (const option *o = options; o < options + n_options; o++) {
        bool is_for_census = o->commands & 1; /* which needs no word of its own */
        printf("complete -c " PROGRAM " -n '%s__fish_seen_subcommand_from", is_for_census ? "not " : "");
        for (command_id id = 1; id < N_COMMANDS; id++)
            if ((bool)(o->commands >> id & 1) != is_for_census)
                printf(" %s", commands[id].name);
        printf(o->letter ? "' -s %c" : "'", o->letter);
        printf(" -l %s%s -d \"%s\"%s", o->name,
               takes_file(o) ? " -r"
               : o->argument ? " -x"
                             : "",
               o->help, o->choices ? " -a '" : "");
        if (o->choices)
            print_choices(o->choices);
        puts(o->choices ? "'" : "");
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*print)(void);
    } outputs[] = {{"man", print_man_page}, {"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    for (size_t i = 0; argc == 2 && i < GC_LENGTH(outputs); i++)
        if (strcmp(argv[1], outputs[i].name) == 0) {
            outputs[i].print();
            return fclose(stdout) != 0;
        }
    fputs("usage: make-manual man|bash|zsh|fish\n", stderr);
    return EXIT_TROUBLE;
}
