/* Tells a model from the things that arrive in place of one. */
#include "input/storage.h"

#include <string.h>

enum { SNIFFED_BYTES = 256 };

static const struct {
    const char *first_bytes, *explanation;
} impostors[] = {
#define BEFORE_GGUF(name)                                                                                              \
    "this is a " name " file, a llama.cpp format from before GGUF; convert the original model again, or download a "   \
    "GGUF of it"
#define UTF_16 "this is UTF-16 text; if it is a snapshot, save it as UTF-8, or write it with -o in place of >"
    {"version https://git-lfs", "this is a Git LFS pointer, not the model; fetch it with `git lfs pull`"},
    {"<", "this is an HTML page, not a model; log in first, or download from the address with resolve/ in place of "
          "blob/"},
    {"lmgg", BEFORE_GGUF("GGML")},
    {"fmgg", BEFORE_GGUF("GGMF")},
    {"tjgg", BEFORE_GGUF("GGJT")},
    {"algg", BEFORE_GGUF("GGLA")},
    {"PK\3\4",
     "this is a zip archive, such as a PyTorch checkpoint; convert it with llama.cpp's convert_hf_to_gguf.py"},
    {"\x1F\x8B", "this is gzip data; unpack it, or pipe it in: zcat FILE | gguf-census -"},
    {"\x28\xB5\x2F\xFD", "this is zstd data; unpack it, or pipe it in: zstdcat FILE | gguf-census -"},
    {"\xFF\xFE", UTF_16},
    {"\xFE\xFF", UTF_16},
};

static bool has_prefix(const uint8_t *bytes, const uint8_t *end, const char *prefix) {
    return (size_t)(end - bytes) >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static const char *explain(const uint8_t *bytes, const uint8_t *text, const uint8_t *end) {
    static const uint8_t zeros[4];
    if (end - bytes > 8 && memcmp(bytes + 4, zeros, 4) == 0 && bytes[8] == '{')
        return "this is a safetensors file; convert it with llama.cpp's convert_hf_to_gguf.py";
    if (end - bytes >= 4 && memcmp(bytes, zeros, 4) == 0)
        return "the file starts with zero bytes: a download or conversion reserved it and did not finish; make it "
               "again";
    if (end - bytes < 4 && memcmp(bytes, "GGUF", (size_t)(end - bytes)) == 0)
        return "truncated within its first four bytes; download it again";
    for (size_t i = 0; i < GC_LENGTH(impostors); i++)
        if (has_prefix(text, end, impostors[i].first_bytes))
            return impostors[i].explanation;
    return NULL;
}

gc_content gc_sniff(gc_source *source, gc_error *error) {
    if (!gc_source_fill(source, SNIFFED_BYTES, error))
        return GC_CONTENT_UNREAD;
    if (gc_source_buffered(source) == 0) {
        gc_error_set(error, "the file is empty; download it again");
        return GC_CONTENT_OTHER;
    }
    const uint8_t *bytes = source->next, *end = source->end;
    if (has_prefix(bytes, end, "GGUF"))
        return GC_CONTENT_GGUF;
    const uint8_t *text = bytes + (has_prefix(bytes, end, "\xEF\xBB\xBF") ? 3 : 0);
    while (text < end && *text && strchr(" \t\r\n", *text))
        text++;
    const char *explanation = explain(bytes, text, end);
    if (!explanation && (text == end || *text == '{' || *text == '['))
        return GC_CONTENT_JSON;
    gc_error_set(error, "%s",
                 explanation ? explanation : "not a GGUF file or a snapshot: it does not start with \"GGUF\" or \"{\"");
    return GC_CONTENT_OTHER;
}
