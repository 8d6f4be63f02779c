#include "base/arena.h"
#include "cli/run.h"

#include <signal.h>
#include <sys/resource.h>

static void write_about(void *context, FILE *out) {
    const request *r = context;
    if (r->wants_help)
        print_help(r, out);
    else
        fputs(PROGRAM " " GC_VERSION "\n", out);
}

static void prepare_process(void) {
    /* A split model keeps all its shards open. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = gc_max(files.rlim_cur, gc_min(files.rlim_max, 10240));
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* A limit on the size of files is then a failed write like any other. */
    signal(SIGXFSZ, SIG_IGN);
}

static exit_status run(request *r) {
    static command_function *const functions[N_COMMANDS] = {run_census, run_snapshot, run_diff, run_check,
                                                            run_zoo,    run_simulate, run_types};
    gc_error error;
    if (!check_output(r))
        return EXIT_TROUBLE;
    prepare_process();
    show_progress(&r->engine);
    r->engine.access = GC_ACCESS_FASTEST;
    gc_engine *engine = gc_engine_new(&r->engine, &error);
    if (!engine)
        return complain(NULL, error.message);
    document d;
    document_start(&d);
    exit_status status = functions[r->command](r, engine, &d);
    document_free(&d);
    gc_engine_free(engine);
    return status;
}

int main(int argc, char **argv) {
    gc_arena arena = {0};
    request r = {.arena = &arena};
    gc_error error;
    exit_status status;
    if (!parse_arguments(&r, argc, argv, &error)) {
        status = complain(NULL, error.message);
        fprintf(stderr, "Try '" PROGRAM " %s%s--help'.\n", r.has_command ? commands[r.command].name : "",
                r.has_command ? " " : "");
    } else if (r.wants_help || r.wants_version) {
        r.output_path = NULL;
        status = write_output(&r, write_about, &r);
    } else {
        status = run(&r);
    }
    gc_arena_free(&arena);
    return (int)status;
}
