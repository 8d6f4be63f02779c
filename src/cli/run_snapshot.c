/* gguf-census snapshot MODEL */
#include "cli/run.h"

typedef struct snapshot {
    const gc_census *census;
    const gc_filter *filter;
} snapshot;

static void write_snapshot(void *context, FILE *out) {
    const snapshot *s = context;
    gc_snapshot_write(s->census, s->filter, out);
}

exit_status run_snapshot(const request *r, gc_engine *engine, document *d) {
    gc_error error;
    gc_model *model = open_model(r, r->operands[0]);
    (void)d;
    if (!model)
        return EXIT_TROUBLE;
    gc_census *census = gc_snapshot_take(engine, model, &r->filter, &error);
    exit_status status = census ? remark_on_model(r, model) : complain(model->path, error.message);
    if (status == EXIT_FINE)
        status = write_output(r, write_snapshot, &(snapshot){census, &r->filter});
    gc_census_free(census);
    gc_model_close(model);
    return status;
}
