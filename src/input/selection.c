/* Which tensors a command reads, and what can be said of them before any is read. */
#include "base/text.h"
#include "input/storage.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_LISTED_IDS = 4 };

bool gc_label_matches(const gc_label *label, const char *glob) {
    return fnmatch(glob, label->name, 0) == 0 || fnmatch(glob, label->role, 0) == 0;
}

static bool matches_any(const gc_label *label, const char *const *globs, size_t n_globs) {
    for (size_t i = 0; i < n_globs; i++)
        if (gc_label_matches(label, globs[i]))
            return true;
    return false;
}

bool gc_filter_is_empty(const gc_filter *filter) {
    return filter->n_includes == 0 && filter->n_excludes == 0 && filter->classes == 0;
}

bool gc_filter_takes_name(const gc_filter *filter, const gc_label *label) {
    return (filter->n_includes == 0 || matches_any(label, filter->includes, filter->n_includes)) &&
           !matches_any(label, filter->excludes, filter->n_excludes);
}

bool gc_filter_takes_class(const gc_filter *filter, gc_class type_class) {
    return filter->classes == 0 || filter->classes >> type_class & 1;
}

bool gc_model_select(gc_model *model, const gc_filter *filter, gc_error *error) {
    bool any = model->n_tensors == 0;
    for (size_t i = 0; i < model->n_tensors; i++) {
        gc_tensor *tensor = &model->tensors[i];
        tensor->selected = tensor->selected && gc_filter_takes_class(filter, tensor->label.type->type_class) &&
                           gc_filter_takes_name(filter, &tensor->label);
        any |= tensor->selected;
    }
    return any || gc_fail(error, GC_NOTHING_SELECTED);
}

gc_class gc_model_headline(const gc_model *model) {
    uint64_t anywhere[GC_N_CLASSES] = {0}, in_layers[GC_N_CLASSES] = {0};
    const uint64_t *weights = anywhere;
    for (size_t i = 0; i < model->n_tensors; i++) {
        const gc_tensor *tensor = &model->tensors[i];
        if (!tensor->selected || tensor->n_weights == 0)
            continue;
        anywhere[tensor->label.type->type_class] += tensor->n_weights;
        if (tensor->label.layer != GC_NONE) {
            in_layers[tensor->label.type->type_class] += tensor->n_weights;
            weights = in_layers;
        }
    }
    gc_class headline = GC_UNKNOWN;
    for (gc_class type_class = 0; type_class < GC_N_CLASSES; type_class++)
        headline = weights[type_class] > weights[headline] ? type_class : headline;
    return headline;
}

static bool is_skipped(const gc_tensor *tensor) {
    return tensor->selected && tensor->n_weights > 0 && !gc_type_is_decoded(tensor->label.type);
}

static void describe_skipped(const gc_model *model, const gc_tensor *first, gc_error *why) {
    uint64_t n_tensors = 0;
    double n_weights = 0, n_bytes = 0;
    for (const gc_tensor *tensor = first; tensor < model->tensors + model->n_tensors; tensor++)
        if (is_skipped(tensor) && tensor->type_id == first->type_id) {
            n_tensors++;
            n_weights += (double)tensor->n_weights;
            n_bytes += (double)tensor->n_bytes;
        }
    gc_error_append(why, "skipped %s tensor%s of ", GC_COMMAS(n_tensors), gc_plural(n_tensors));
    if (first->label.type != gc_type_unknown()) {
        gc_error_append(why, "type %s (id %u), which has no decoder", first->label.type->name, first->type_id);
        return;
    }
    const char *reason = "no known type has that id; if it is a known type under a new id, use --as ID=TYPE";
    for (size_t i = 0; i < model->storage->n_doubts; i++)
        if (model->storage->doubts[i].id == first->type_id)
            reason = model->storage->doubts[i].reason;
    gc_error_append(why, "unknown type id %u, at %.4g bits a weight: %s", first->type_id, 8 * n_bytes / n_weights,
                    reason);
}

bool gc_model_has_skipped(const gc_model *model, gc_error *why) {
    uint32_t listed[MAX_LISTED_IDS];
    size_t n_listed = 0;
    why->message[0] = '\0';
    for (size_t i = 0; i < model->n_tensors; i++) {
        const gc_tensor *tensor = &model->tensors[i];
        bool is_new = is_skipped(tensor);
        for (size_t j = 0; is_new && j < n_listed; j++)
            is_new = listed[j] != tensor->type_id;
        if (!is_new)
            continue;
        if (n_listed == MAX_LISTED_IDS) {
            gc_error_append(why, "; and more, which --by type lists");
            break;
        }
        gc_error_append(why, "%s", n_listed ? "; " : "");
        listed[n_listed++] = tensor->type_id;
        describe_skipped(model, tensor, why);
    }
    return n_listed > 0;
}
