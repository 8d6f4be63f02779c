#include "support/harness.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_TESTS = 64, MAX_COLUMNS = 32 };

static struct CMUnitTest tests[MAX_TESTS];
static void (*functions[MAX_TESTS])(void);
static size_t n_tests;
static const char *folder;

static int enter_folder(void **state) {
    (void)state;
    folder = mkdtemp((char *)text("%s/gguf-census-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp"));
    return !folder || chdir(folder) || mkdir("work", 0755) || chdir("work") ||
           symlink(SOURCE_FOLDER "/fixtures", "fixtures");
}

static int leave_folder(void **state) {
    (void)state;
    int status = chdir("/") || system(text("chmod -R u+rwx '%s' && rm -rf '%s'", folder, folder));
    scratch_free();
    return status;
}

static void call_test(void **state) {
    (*(void (**)(void))(*state))();
}

void list_test(const char *name, void (*test)(void)) {
    if (n_tests == MAX_TESTS)
        abort();
    functions[n_tests] = test;
    tests[n_tests] = (struct CMUnitTest){name, call_test, enter_folder, leave_folder, (void *)&functions[n_tests]};
    n_tests++;
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    setenv("PATH", text(PROGRAM_FOLDER ":%s", getenv("PATH")), 1);
    return _cmocka_run_group_tests(argv[0], tests, n_tests, NULL, NULL) != 0;
}

void fail_at(const char *file, int line, const char *message) {
    fprintf(stderr, "%.6000s\n", message);
    _fail(file, line);
    abort();
}

const char *read_file(const char *path) {
    struct stat status;
    FILE *file = fopen(path, "r");
    REQUIRE(file && fstat(fileno(file), &status) == 0, "cannot read %s", path);
    char *contents = scratch_array((size_t)status.st_size + 1, 1);
    assert_int_equal(fread(contents, 1, (size_t)status.st_size, file), status.st_size);
    fclose(file);
    return contents;
}

void write_file(const char *path, const void *bytes, size_t n_bytes) {
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(bytes, 1, n_bytes, file) == n_bytes && fclose(file) == 0, "cannot write %s", path);
}

int status_of(const char *command, result *output) {
    int status = system(text("(%s\n) </dev/null >../out 2>../err", command));
    *output = (result){read_file("../out"), read_file("../err")};
    bool is_clean = !strstr(output->err, "Sanitizer") && !strstr(output->err, "runtime error");
    return WIFEXITED(status) && is_clean ? WEXITSTATUS(status) : -1;
}

result run_at(const char *file, int line, int status, const char *command) {
    result output;
    int found = status_of(command, &output);
    if (found != status)
        fail_at(file, line, text("$ %s\n%.2000s%s\nexit %d, not %d", command, output.out, output.err, found, status));
    return output;
}

void refused_at(const char *file, int line, const char *words, const char *command) {
    result output = run_at(file, line, 2, command);
    if (output.out[0] || !strstr(output.err, words))
        fail_at(file, line,
                text("$ %s\n%s%s\nexpected only a message with: %s", command, output.out, output.err, words));
}

void has_at(const char *file, int line, const char *whole, const char *part, bool is_wanted) {
    if ((strstr(whole, part) != NULL) != is_wanted)
        fail_at(file, line, text("\"%s\" is %s:\n%s", part, is_wanted ? "not in" : "in", whole));
}

void near_at(const char *file, int line, double value, double expected, double tolerance) {
    if (!(fabs(value - expected) <= tolerance))
        fail_at(file, line, text("%.10g is not within %g of %.10g", value, tolerance, expected));
}

size_t occurrences(const char *whole, const char *part) {
    size_t count = 0;
    for (; (whole = strstr(whole, part)); whole++)
        count++;
    return count;
}

/* Returns the start of the next row. */
static const char *split_row(const char *at, const char *cells[MAX_COLUMNS], size_t *n_cells) {
    char *out = scratch_array(strcspn(at, "\n") + 1, 1);
    bool is_quoted = false;
    cells[0] = out;
    for (*n_cells = 1; *at && *at != '\n'; at++)
        if (*at == '"' && !(is_quoted && at[1] == '"'))
            is_quoted = !is_quoted;
        else if (*at == ',' && !is_quoted && *n_cells < MAX_COLUMNS)
            cells[(*n_cells)++] = ++out;
        else
            *out++ = *(at += *at == '"');
    return at + (*at == '\n');
}

static const char *gather(const char *csv, const char *key, const char *column, bool takes_all) {
    const char *cells[MAX_COLUMNS], *found = NULL;
    size_t n_columns, n_cells, wanted = 0;
    const char *at = split_row(csv, cells, &n_columns);
    while (wanted < n_columns && strcmp(cells[wanted], column) != 0)
        wanted++;
    REQUIRE(wanted < n_columns, "no column %s in:\n%s", column, csv);
    while (*at && (takes_all || !found)) {
        at = split_row(at, cells, &n_cells);
        REQUIRE(n_cells == n_columns, "a ragged row in:\n%s", csv);
        bool matches = !key;
        for (size_t i = 0; !matches && i < n_cells; i++)
            matches = strcmp(cells[i], key) == 0;
        if (matches)
            found = found ? text("%s %s", found, cells[wanted]) : cells[wanted];
    }
    REQUIRE(found || takes_all, "no row with %s in:\n%s", key ? key : "anything", csv);
    return found ? found : "";
}

const char *cell(const char *csv, const char *key, const char *column) {
    return gather(csv, key, column, false);
}

const char *column_of(const char *csv, const char *column) {
    return gather(csv, NULL, column, true);
}

double number(const char *csv, const char *key, const char *column) {
    const char *digits = cell(csv, key, column);
    return digits[0] ? strtod(digits, NULL) : NAN;
}

gc_counts counts_in(const char *csv, const char *key) {
    static const char *const columns[] = {"neg", "zero", "pos", "invalid", "skipped"};
    uint64_t counts[GC_LENGTH(columns)];
    for (size_t i = 0; i < GC_LENGTH(columns); i++)
        counts[i] = strtoull(cell(csv, key, columns[i]), NULL, 10);
    return (gc_counts){counts[0], counts[1], counts[2], counts[3], counts[4]};
}

gc_counts total_of(const model *m) {
    gc_counts total = {0};
    for (const tensor *t = m->tensors; t; t = t->next) {
        gc_counts more = reference_counts(t, NULL);
        total = (gc_counts){total.neg + more.neg, total.zero + more.zero, total.pos + more.pos,
                            total.invalid + more.invalid, 0};
    }
    return total;
}

const char *counts_text(gc_counts counts) {
    return text("neg %" PRIu64 ", zero %" PRIu64 ", pos %" PRIu64 ", invalid %" PRIu64 ", skipped %" PRIu64, counts.neg,
                counts.zero, counts.pos, counts.invalid, counts.skipped);
}
