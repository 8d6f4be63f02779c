/* gguf-census check MODEL... */
#include "base/text.h"
#include "cli/run.h"

#include <inttypes.h>

static const char *severity_of(const gc_finding *finding) {
    return gc_rule_info_of(finding->rule)->is_error ? "error" : "warning";
}

static void put_optional_integer(table *t, const char *name, int64_t value) {
    if (value == GC_NONE)
        put_empty(t, name);
    else
        put_integer(t, name, value);
}

static void put_data_row(table *t, const char *path, const gc_finding *finding, const char *message) {
    add_row(t);
    put_text(t, "model", path);
    put_text(t, "rule", gc_rule_info_of(finding->rule)->name);
    put_text(t, "severity", severity_of(finding));
    put_text(t, "tensor", finding->tensor ? finding->tensor->label.name : NULL);
    put_optional_integer(t, "expert", finding->expert);
    put_optional_integer(t, "offset", finding->offset);
    put_text(t, "message", message);
}

static const char *whole_message(document *d, const gc_model *model, const gc_finding *finding) {
    const char *text = finding->message;
    if (finding->expert != GC_NONE)
        text = document_format(d, "expert %" PRId64 ": %s", finding->expert, text);
    if (finding->offset == GC_NONE || !finding->tensor)
        return text;
    const char *shard = model->n_shards > 1 ? document_format(d, " of shard %u", finding->tensor->shard + 1) : "";
    return document_format(d, "%s (offset %" PRId64 "%s)", text, finding->offset, shard);
}

static void add_findings(const request *r, document *d, const gc_model *model, const gc_check *check) {
    table *list = is_for_people(r) && check->n_findings ? add_table(d, TABLE_LIST, NULL) : NULL;
    for (const gc_finding *finding = check->findings; finding < check->findings + check->n_findings; finding++) {
        const char *message = whole_message(d, model, finding);
        if (!list) {
            put_data_row(d->data, model->path, finding, message);
            continue;
        }
        add_row(list);
        put_text(list, "severity", severity_of(finding))->tone =
            gc_rule_info_of(finding->rule)->is_error ? TONE_BAD : TONE_WARNING;
        put_text(list, "rule", gc_rule_info_of(finding->rule)->name);
        put_text(list, "tensor", finding->tensor ? finding->tensor->label.name : NULL)->tone = TONE_STRONG;
        put_text(list, "finding", message);
    }
}

static void add_verdict(document *d, exit_status status, const char *text) {
    static const char *const words[] = {"PASS", "FAIL", "INCOMPLETE"};
    add_text(d, status == EXIT_FINE ? TONE_GOOD : TONE_BAD, "%s: %s", words[status], text)->is_verdict = true;
}

static exit_status check_one(const request *r, gc_engine *engine, document *d, const char *path) {
    gc_error error;
    gc_model *model = open_and_select(r, path);
    gc_check *check = model ? gc_check_model(engine, model, &r->check, &error) : NULL;
    exit_status status = check ? remark_on_model(r, model) : model ? complain(path, error.message) : EXIT_TROUBLE;
    if (check) {
        size_t n_warnings = check->n_findings - check->n_errors;
        const char *remark = status == EXIT_TROUBLE       ? ", but some tensors have no decoder and were not checked"
                             : r->is_strict && n_warnings ? ", and --strict counts warnings"
                                                          : "";
        status = worse(status, check->n_errors || (r->is_strict && n_warnings) ? EXIT_DIFFERENT : EXIT_FINE);
        add_findings(r, d, model, check);
        add_verdict(d, status,
                    document_format(d, "%s: %s error%s and %s warning%s in %s tensor%s%s", path,
                                    GC_COMMAS(check->n_errors), gc_plural(check->n_errors), GC_COMMAS(n_warnings),
                                    gc_plural(n_warnings), GC_COMMAS(check->n_tensors), gc_plural(check->n_tensors),
                                    remark));
    } else {
        add_verdict(d, status, document_format(d, "%s could not be checked", path));
    }
    gc_check_free(check);
    gc_model_close(model);
    return status;
}

exit_status run_check(const request *r, gc_engine *engine, document *d) {
    static const char *const verdicts[] = {"pass", "fail", "incomplete"};
    exit_status status = EXIT_FINE;
    size_t n_passed = 0;
    put_data_row(d->data, NULL, &(gc_finding){0}, NULL);
    drop_row(d->data);
    for (size_t i = 0; i < r->n_operands; i++) {
        exit_status of_model = check_one(r, engine, d, r->operands[i]);
        n_passed += of_model == EXIT_FINE;
        status = worse(status, of_model);
    }
    if (r->n_operands > 1)
        add_verdict(d, status, document_format(d, "%zu of %zu models are sound", n_passed, r->n_operands));
    d->verdict = verdicts[status];
    return worse(status, write_document(r, d));
}
