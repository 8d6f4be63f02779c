/* Finds the rest of a split model from any one of its files. */
#include "base/text.h"
#include "input/storage.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SHARDS = 99999, MAX_LINKS = 40, MAX_LISTED = 8 };

size_t gc_shard_stem(const char *path, unsigned *number, unsigned *count) {
    static const char pattern[] = "-00000-of-00000.gguf";
    size_t length = strlen(path), stem = length - strlen(pattern);
    if (length <= strlen(pattern))
        return 0;
    for (size_t i = 0; pattern[i]; i++)
        if (pattern[i] == '0' ? !strchr("0123456789", path[stem + i]) : path[stem + i] != pattern[i])
            return 0;
    *number = (unsigned)strtoul(path + stem + 1, NULL, 10);
    *count = (unsigned)strtoul(path + stem + 10, NULL, 10);
    return stem;
}

static void shard_path(char path[PATH_MAX], const char *sibling, size_t stem, uint64_t index, uint64_t count) {
    snprintf(path, PATH_MAX, "%.*s-%05" PRIu64 "-of-%05" PRIu64 ".gguf", (int)stem, sibling, index + 1, count);
}

static bool siblings_exist(const char *sibling, size_t stem, uint64_t count, gc_error *error) {
    uint64_t n_missing = 0;
    gc_error names = {""};
    for (uint64_t index = 0; index < count; index++) {
        char path[PATH_MAX];
        shard_path(path, sibling, stem, index, count);
        if (access(path, F_OK) != 0 && n_missing++ < MAX_LISTED)
            gc_error_append(&names, "%s%s", n_missing > 1 ? ", " : "", gc_base_name(path));
    }
    return n_missing == 0 ||
           gc_fail(error,
                   "%" PRIu64 " of this model's %" PRIu64 " shards %s missing: %s%s; download %s to the same folder",
                   n_missing, count, n_missing == 1 ? "is" : "are", names.message,
                   n_missing > MAX_LISTED ? " and more" : "", n_missing == 1 ? "it" : "them");
}

/* Siblings are beside the name given. Only if they are not is a link followed, and one step at a time: in a Hugging
 * Face cache the last step leads to a blob, whose name says nothing. */
static size_t find_siblings(const gc_shard *given, char path[PATH_MAX], gc_error *error) {
    gc_error_set(error,
                 "this is shard %" PRIu64 " of %" PRIu64 ", but its name does not end in -%05" PRIu64 "-of-%05" PRIu64
                 ".gguf, so the others cannot be found; give it by its original name",
                 given->split_index + 1, given->split_count, given->split_index + 1, given->split_count);
    snprintf(path, PATH_MAX, "%s", given->path);
    for (unsigned n_links = 0; n_links < MAX_LINKS; n_links++) {
        unsigned number, count;
        size_t stem = gc_shard_stem(path, &number, &count);
        if (stem && number == given->split_index + 1 && count == given->split_count &&
            siblings_exist(path, stem, count, error))
            return stem;
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target - 1);
        if (length <= 0)
            break;
        size_t kept = target[0] == '/' ? 0 : (size_t)(gc_base_name(path) - path);
        snprintf(path + kept, PATH_MAX - kept, "%.*s", (int)length, target);
    }
    return 0;
}

static bool read_sibling(gc_model *model, size_t index, const char *path, gc_error *error) {
    gc_shard *shard = &model->storage->shards[index];
    struct stat status;
    if (!(shard->path = gc_arena_string(gc_owner_arena(model), path)))
        return gc_fail_memory(error);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return gc_fail(error, "a shard must be a regular file");
    if (!gc_source_open(&shard->source, path, error))
        return false;
    gc_content content = gc_sniff(&shard->source, error);
    if (content != GC_CONTENT_GGUF)
        return content == GC_CONTENT_JSON && gc_fail(error, "this is not a GGUF file; download it again");
    return gc_read_header(model, shard, error) &&
           ((shard->split_index == index && shard->split_count == model->n_shards) ||
            gc_fail(error, "its header says that it is shard %" PRIu64 " of %" PRIu64 "; download the set again",
                    shard->split_index + 1, shard->split_count));
}

bool gc_read_other_shards(gc_model *model, gc_error *error) {
    const gc_shard given = model->storage->shards[0];
    if (given.split_count <= 1)
        return true;
    if (given.split_count > MAX_SHARDS || given.split_index >= given.split_count)
        return gc_fail(error, "damaged header: it claims to be shard %" PRIu64 " of %" PRIu64, given.split_index + 1,
                       given.split_count);
    if (given.source.is_pipe || strcmp(given.path, "-") == 0)
        return gc_fail(error,
                       "this is shard %" PRIu64 " of %" PRIu64 " of a split model, and a pipe cannot bring the "
                       "others; give the shard's path",
                       given.split_index + 1, given.split_count);
    char sibling[PATH_MAX], path[PATH_MAX];
    size_t stem = find_siblings(&given, sibling, error);
    gc_shard *shards = stem ? gc_owner_array(model, given.split_count, sizeof *shards, error) : NULL;
    if (!shards)
        return false;
    for (size_t index = 0; index < given.split_count; index++)
        shards[index] = index == given.split_index ? given : (gc_shard){.source.fd = -1};
    model->storage->shards = shards;
    model->n_shards = given.split_count;
    if (given.split_index > 0) /* the first shard speaks for the model */
        model->name = model->architecture = model->kind = "";

    for (size_t index = 0; index < model->n_shards; index++) {
        shard_path(path, sibling, stem, index, model->n_shards);
        if (index != given.split_index && !read_sibling(model, index, path, error))
            return gc_error_prefix(error, gc_base_name(path)), false;
    }
    for (size_t index = 0; index < model->n_shards; index++)
        if (shards[index].split_tensors && shards[index].split_tensors != model->n_tensors)
            return gc_fail(error,
                           "the shards hold %s tensors but promise %s: they are not all of one model; download the "
                           "set again",
                           GC_COMMAS(model->n_tensors), GC_COMMAS(shards[index].split_tensors));
    return true;
}
