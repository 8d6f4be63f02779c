/* The names that Hugging Face and Ollama give to files whose own names are hashes. */
#include "base/text.h"
#include "zoo/finding.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { HASH_LENGTH = 64, LARGEST_MANIFEST = 1 << 16 };

typedef struct blob_name {
    char hash[HASH_LENGTH + 1];
    const char *name;
} blob_name;

/* The manifests of the store that was last asked about. */
typedef struct ollama_index {
    const char *blobs_folder;
    blob_name *names;
    size_t n_names;
} ollama_index;

/* .../models--org--repo/snapshots/REVISION/sub/file is org/repo/sub/file, and .../blobs/HASH just org/repo. */
static bool name_in_hugging_face(gc_arena *arena, gc_candidate *candidate) {
    const char *repository = strstr(candidate->folder, "/models--"),
               *after = repository ? strchr(repository + 1, '/') : NULL;
    bool is_snapshot = after && gc_starts_with(after, "/snapshots/");
    if (!is_snapshot && !(after && strcmp(after, "/blobs") == 0))
        return true;
    repository += strlen("/models--");
    const char *below = is_snapshot ? strchr(after + strlen("/snapshots/"), '/') : NULL;
    char *name = gc_arena_format(arena, "%.*s%s%s%s", (int)(after - repository), repository, below ? below : "",
                                 is_snapshot ? "/" : "", is_snapshot ? gc_base_name(candidate->path) : "");
    char *dashes = name ? strstr(name, "--") : NULL;
    if (dashes && dashes - name < after - repository) {
        *dashes = '/';
        memmove(dashes + 1, dashes + 2, strlen(dashes + 2) + 1);
    }
    candidate->store_name = name;
    return name != NULL;
}

/* registry.ollama.ai/library/llama3/latest is llama3:latest, as `ollama list` has it. */
static const char *name_of_manifest(gc_arena *arena, const char *path) {
    static const char *const implied[] = {"registry.ollama.ai/library/", "registry.ollama.ai/"};
    for (size_t i = 0; i < GC_LENGTH(implied); i++)
        path += gc_starts_with(path, implied[i]) ? strlen(implied[i]) : 0;
    char *name = gc_arena_string(arena, path), *slash = name ? strrchr(name, '/') : NULL;
    if (slash)
        *slash = ':';
    return name;
}

/* Every digest in a manifest is one of its blobs, so there is no need to parse it. */
static bool index_manifest(ollama_index *index, const char *path, const char *name, gc_error *error) {
    char text[LARGEST_MANIFEST];
    FILE *file = fopen(path, "r");
    if (!file)
        return true;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    for (const char *at = text; (at = strstr(at, "sha256:"));) {
        at += strlen("sha256:");
        if (!name || !gc_grow(&index->names, index->n_names, sizeof *index->names, error))
            return gc_fail_memory(error);
        blob_name *entry = &index->names[index->n_names++];
        snprintf(entry->hash, sizeof entry->hash, "%.*s", (int)gc_min(strcspn(at, "\""), HASH_LENGTH), at);
        entry->name = name;
    }
    return true;
}

static int compare_blob_names(const void *first, const void *second) {
    const blob_name *a = first, *b = second;
    int order = strcmp(a->hash, b->hash);
    return order || !a->name ? order : strcmp(a->name, b->name); /* a key to search for has no name */
}

static bool index_store(ollama_index *index, gc_arena *arena, const char *blobs_folder, gc_error *error) {
    char root[PATH_MAX];
    snprintf(root, sizeof root, "%.*smanifests/", (int)(gc_base_name(blobs_folder) - blobs_folder), blobs_folder);
    gc_search manifests = {.arena = arena};
    bool ok = gc_search_paths(&manifests, (const char *[]){root}, 1, error);
    index->blobs_folder = blobs_folder;
    index->n_names = 0;
    for (size_t i = 0; ok && i < manifests.n_candidates; i++) {
        const char *path = manifests.candidates[i].path;
        ok = index_manifest(index, path, name_of_manifest(arena, path + strlen(root)), error);
    }
    free(manifests.candidates);
    free(manifests.errors);
    gc_sort(index->names, index->n_names, sizeof *index->names, compare_blob_names);
    return ok;
}

static bool name_in_ollama(ollama_index *index, gc_arena *arena, gc_candidate *candidate, gc_error *error) {
    const char *file = gc_base_name(candidate->path);
    if (!gc_starts_with(file, "sha256-") && !gc_starts_with(file, "sha256:"))
        return true;
    if ((!index->blobs_folder || strcmp(index->blobs_folder, candidate->folder) != 0) &&
        !index_store(index, arena, candidate->folder, error))
        return false;
    blob_name key = {.name = NULL};
    snprintf(key.hash, sizeof key.hash, "%s", file + strlen("sha256-"));
    const blob_name *found =
        index->n_names ? bsearch(&key, index->names, index->n_names, sizeof key, compare_blob_names) : NULL;
    while (found && found > index->names && compare_blob_names(&key, found - 1) == 0)
        found--; /* of several tags, the first */
    candidate->store_name = found ? found->name : candidate->store_name;
    return true;
}

bool gc_name_candidates(gc_search *search, gc_error *error) {
    ollama_index index = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < search->n_candidates; i++) {
        gc_candidate *candidate = &search->candidates[i];
        ok = !candidate->folder || ((name_in_hugging_face(search->arena, candidate) || gc_fail_memory(error)) &&
                                    name_in_ollama(&index, search->arena, candidate, error));
    }
    free(index.names);
    return ok;
}
