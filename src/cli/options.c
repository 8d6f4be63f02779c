/* Every option: its declaration, and how its value is taken. */
#include "base/arena.h"
#include "base/text.h"
#include "cli/request.h"
#include "report/document.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *key_choice(size_t i) {
    return i < GC_N_KEYS ? gc_key_name((gc_key)i) : i == GC_N_KEYS ? "model" : NULL;
}

static const char *class_choice(size_t i) {
    return i < GC_N_CLASSES ? gc_class_name((gc_class)i) : NULL;
}

static const char *format_choice(size_t i) {
    static const char *const names[N_FORMATS + 1] = {"table", "csv", "json", "markdown", "html"};
    return names[i];
}

static const char *isa_choice(size_t i) {
    return GC_ISA_PORTABLE + i < GC_N_ISAS ? gc_isa_name((gc_isa)(GC_ISA_PORTABLE + i)) : NULL;
}

static const char *rule_choice(size_t i) {
    return i < GC_N_RULES ? gc_rule_info_of((gc_rule)i)->name : NULL;
}

static const char *scheme_choice(size_t i) {
    return i < gc_scheme_count() ? gc_scheme_at(i)->name : NULL;
}

static const char *sign_choice(size_t i) {
    return i < GC_N_SIGNS ? gc_sign_name((gc_sign)i) : NULL;
}

const char *list_choices(choice_function *choices, gc_error *buffer) {
    buffer->message[0] = '\0';
    for (size_t i = 0; choices(i); i++)
        gc_error_append(buffer, "%s%s", i == 0 ? "" : choices(i + 1) ? ", " : " or ", choices(i));
    return buffer->message;
}

static bool choose(choice_function *choices, const char *value, size_t *index, gc_error *error) {
    gc_error list;
    for (*index = 0; choices(*index); ++*index)
        if (strcmp(value, choices(*index)) == 0)
            return true;
    return gc_fail(error, "'%.100s' is not one of %s", value, list_choices(choices, &list));
}

/* What precedes the first `separator`, or all of the text. `rest` gets what follows it, or NULL. */
static const char *split(request *r, const char *text, const char *separator, const char **rest) {
    const char *at = strstr(text, separator);
    *rest = at ? at + strlen(separator) : NULL;
    return at ? checked(gc_arena_copy(r->arena, text, (size_t)(at - text))) : text;
}

/* Adds an element to an array in the arena. The lists of a command line are short. */
static void append(request *r, void *array, size_t *count, const void *element, size_t size) {
    char *old, *grown = checked(gc_arena_alloc(r->arena, (*count + 1) * size));
    memcpy(&old, array, sizeof old);
    if (*count > 0)
        memcpy(grown, old, *count * size);
    memcpy(grown + (*count)++ * size, element, size);
    memcpy(array, &grown, sizeof grown);
}

static bool parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *number, gc_error *error) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return (text[0] >= '0' && text[0] <= '9' && !*end && !errno && *number >= least && *number <= most) ||
           gc_fail(error, "'%.100s' is not a whole number from %s to %s", text, GC_COMMAS(least), GC_COMMAS(most));
}

static bool parse_real(const char *text, double most, double *number, gc_error *error) {
    char *end;
    *number = strtod(text, &end);
    if (end > text && !*end && *number >= 0 && *number <= most && isfinite(*number))
        return true;
    return isfinite(most) ? gc_fail(error, "'%.100s' is not a number from 0 to %g", text, most)
                          : gc_fail(error, "'%.100s' is not a number of 0 or more", text);
}

#define TAKER(name)                                                                                                    \
    static bool name(request *r, __attribute__((unused)) const option *o, __attribute__((unused)) const char *value,   \
                     __attribute__((unused)) gc_error *error)

TAKER(take_by) {
    r->keys.count = 0;
    r->has_keys = true;
    for (const char *rest = value; rest;) {
        size_t key;
        if (!choose(o->choices, split(r, rest, ",", &rest), &key, error))
            return false;
        if (key == GC_N_KEYS && strcmp(value, "model") != 0)
            return gc_fail(error, "'model' stands alone; rows of different models are never added together");
        if (key < GC_N_KEYS && !gc_keys_have(&r->keys, (gc_key)key))
            r->keys.keys[r->keys.count++] = (gc_key)key;
    }
    return true;
}

TAKER(take_include) {
    append(r, &r->filter.includes, &r->filter.n_includes, &value, sizeof value);
    return true;
}

TAKER(take_exclude) {
    append(r, &r->filter.excludes, &r->filter.n_excludes, &value, sizeof value);
    return true;
}

TAKER(take_class) {
    size_t index;
    bool ok = choose(o->choices, value, &index, error);
    r->filter.classes |= 1U << index;
    return ok;
}

TAKER(take_codes) {
    return r->wants_codes = true;
}

TAKER(take_format) {
    size_t index;
    bool ok = choose(o->choices, value, &index, error);
    r->format = (output_format)index;
    return ok;
}

TAKER(take_output) {
    r->output_path = strcmp(value, "-") == 0 ? NULL : value;
    return value[0] || gc_fail(error, "the file's name is empty");
}

TAKER(take_threads) {
    uint64_t number;
    bool ok = parse_whole(value, 1, GC_MAX_THREADS, &number, error);
    r->engine.n_threads = (unsigned)number;
    return ok;
}

TAKER(take_isa) {
    size_t index;
    bool ok = choose(o->choices, value, &index, error);
    r->engine.isa = (gc_isa)(GC_ISA_PORTABLE + index);
    return ok;
}

TAKER(take_as) {
    const char *name, *id_text = split(r, value, "=", &name);
    uint64_t id;
    if (!name)
        return gc_fail(error, "'%.100s' is not ID=TYPE, such as 42=Q2_0_G128", value);
    if (!parse_whole(id_text, 0, UINT32_MAX, &id, error))
        return false;
    gc_meaning meaning = {(uint32_t)id, gc_type_find(name)};
    append(r, &r->open.meanings, &r->open.n_meanings, &meaning, sizeof meaning);
    return meaning.type || gc_fail(error, "no type is named '%.100s'; `" PROGRAM " types` lists them", name);
}

TAKER(take_weights) {
    return r->diff.by_weight = true;
}

TAKER(take_tolerance) {
    const char *points;
    gc_role_tolerance for_role = {split(r, value, "=", &points), 0};
    if (!points)
        return r->diff.tolerance.is_given = parse_real(value, 100, &r->diff.tolerance.value, error);
    bool ok = parse_real(points, 100, &for_role.points, error);
    append(r, &r->diff.role_tolerances, &r->diff.n_role_tolerances, &for_role, sizeof for_role);
    return ok;
}

TAKER(take_max_drift) {
    return r->diff.max_drift.is_given = parse_real(value, INFINITY, &r->diff.max_drift.value, error);
}

TAKER(take_max_error) {
    return r->diff.max_error.is_given = parse_real(value, INFINITY, &r->diff.max_error.value, error);
}

TAKER(take_strict) {
    return r->is_strict = true;
}

TAKER(take_ignore) {
    gc_ignore ignore;
    size_t index;
    bool ok = choose(o->choices, split(r, value, "=", &ignore.glob), &index, error);
    ignore.rule = (gc_rule)index;
    append(r, &r->check.ignores, &r->check.n_ignores, &ignore, sizeof ignore);
    return ok;
}

TAKER(take_expect) {
    const char *range, *sign, *high, *subject = split(r, value, "=", &range);
    gc_expectation expected = {.role = split(r, subject, ":", &sign)};
    const char *low = split(r, range ? range : "", "..", &high);
    size_t index;
    if (!high)
        return gc_fail(error, "'%.100s' is not like zero=40..45 or attn_v:zero=35..40", value);
    if (!choose(sign_choice, sign ? sign : subject, &index, error) || !parse_real(low, 100, &expected.low, error) ||
        !parse_real(high, 100, &expected.high, error))
        return false;
    expected.role = sign ? expected.role : NULL;
    expected.sign = (gc_sign)index;
    append(r, &r->check.expectations, &r->check.n_expectations, &expected, sizeof expected);
    return expected.low <= expected.high || gc_fail(error, "the range '%.100s' runs backward", range);
}

TAKER(take_sort) {
    r->sort_column = value;
    return true;
}

TAKER(take_scheme) {
    size_t index;
    if (!choose(o->choices, value, &index, error))
        return false;
    r->simulate.scheme = gc_scheme_at(index);
    return true;
}

TAKER(take_group) {
    r->simulate.group = strcmp(value, "row") == 0 ? GC_GROUP_ROW : strcmp(value, "tensor") == 0 ? GC_GROUP_TENSOR : 0;
    return r->simulate.group || parse_whole(value, 1, INT64_MAX, &r->simulate.group, error) ||
           gc_fail(error, "'%.100s' is not row, tensor or a whole number of 1 or more", value);
}

TAKER(take_threshold) {
    for (const char *rest = value; rest;) {
        double threshold;
        if (r->simulate.n_thresholds == GC_MAX_THRESHOLDS)
            return gc_fail(error, "a sweep has at most %d thresholds", GC_MAX_THRESHOLDS);
        if (!parse_real(split(r, rest, ",", &rest), INFINITY, &threshold, error))
            return false;
        append(r, &r->simulate.thresholds, &r->simulate.n_thresholds, &threshold, sizeof threshold);
    }
    return true;
}

TAKER(take_terms) {
    uint64_t number;
    bool ok = parse_whole(value, 1, GC_MAX_TERMS, &number, error);
    r->simulate.n_terms = (unsigned)number;
    return ok;
}

TAKER(take_help) {
    return r->wants_help = true;
}

TAKER(take_version) {
    return r->wants_version = true;
}

#define ONLY(command) (1U << (command))
#define ALL (ONLY(N_COMMANDS) - 1)
#define READERS (ALL & ~ONLY(TYPES))

const option options[] = {
    {"codes", 0, NULL, ONLY(CENSUS), "show how often each code occurs, in every type", NULL, take_codes},
    {"weights", 0, NULL, ONLY(DIFF), "compare weight by weight", NULL, take_weights},
    {"tolerance", 0, "[ROLE=]POINTS", ONLY(DIFF),
     "let a share move by this many percentage points, or with --weights this percentage of signs change; repeatable",
     NULL, take_tolerance},
    {"max-drift", 0, "PERCENT", ONLY(DIFF), "let magnitudes move this far (default 1, or 10 with --tolerance)", NULL,
     take_max_drift},
    {"max-error", 0, "ERROR", ONLY(DIFF),
     "with --weights, allow this relative error (default 0.01, or any with --tolerance)", NULL, take_max_error},
    {"strict", 0, NULL, ONLY(CHECK), "fail on warnings too", NULL, take_strict},
    {"ignore", 0, "RULE[=GLOB]", ONLY(CHECK), "silence a rule, for all tensors or for some; repeatable", rule_choice,
     take_ignore},
    {"expect", 0, "[ROLE:]SIGN=LOW..HIGH", ONLY(CHECK),
     "hold the share of neg, zero or pos in the headline class, or in a role, to a range in percent; repeatable", NULL,
     take_expect},
    {"sort", 0, "[-]COLUMN", ONLY(ZOO), "order rows by a column of the CSV; with a minus, downward", NULL, take_sort},
    {"scheme", 0, "SCHEME", ONLY(SIMULATE), "how to round (default bitnet)", scheme_choice, take_scheme},
    {"group", 0, "N|row|tensor", ONLY(SIMULATE), "what shares a scale, in place of the scheme's own choice", NULL,
     take_group},
    {"threshold", 0, "T[,T...]", ONLY(SIMULATE), "a weight becomes zero up to T times its scale (default 0.5)", NULL,
     take_threshold},
    {"terms", 0, "K", ONLY(SIMULATE), "add up K roundings, each of what the earlier ones left (1 to 4)", NULL,
     take_terms},
    {"by", 0, "KEY[,KEY...]", READERS & ~ONLY(SNAPSHOT) & ~ONLY(CHECK), "what makes a row", key_choice, take_by},
    {"include", 0, "GLOB", READERS, "take only tensors with this name or role; repeatable", NULL, take_include},
    {"exclude", 0, "GLOB", READERS, "leave out tensors with this name or role; repeatable", NULL, take_exclude},
    {"class", 0, "CLASS", ALL, "take only this class; repeatable", class_choice, take_class},
    {"as", 0, "ID=TYPE", READERS, "say what a type id means where the file cannot; repeatable", NULL, take_as},
    {"format", 0, "FORMAT", ALL & ~ONLY(SNAPSHOT), "the form of the output (default table)", format_choice,
     take_format},
    {"output", 'o', "FILE", ALL, "write there, all or nothing, and never over a model", NULL, take_output},
    {"threads", 0, "N", ALL, "how many threads (default: the usable cores)", NULL, take_threads},
    {"isa", 0, "ISA", ALL, "the instruction set (default: the best here)", isa_choice, take_isa},
    {"help", 'h', NULL, ALL, "show the help of a command", NULL, take_help},
    {"version", 0, NULL, ALL, "show the version", NULL, take_version},
};

const size_t n_options = GC_LENGTH(options);
