/* The manual says what the program does. */
#include "support/harness.h"

#include "gguf_census/check.h"
#include "gguf_census/diff.h"

#include <glob.h>

static const char *source_file(const char *path) {
    return read_file(text("%s/%s", SOURCE_FOLDER, path));
}

/* The text from `start` up to `end`, or all of it. */
static const char *up_to(const char *start, const char *end) {
    const char *found = strstr(start, end);
    return found ? text("%.*s", (int)(found - start), start) : start;
}

/* The next fenced block in a language, or NULL. Each of its lines starts with a line break. */
static const char *next_block(const char **page, const char *language) {
    const char *fence = text("```%s\n", language), *found = strstr(*page, fence);
    if (!found)
        return NULL;
    *page = found + strlen(fence) - 1;
    return up_to(*page, "\n```");
}

/* The output shown below a command is its whole output, but for lines of "…". */
static void run_example(const char *example) {
    const char *command = up_to(example, "\n"), *shown = example + strlen(command);
    const char *out = text("\n%s", run(strncmp(shown, "\nFAIL", 5) == 0, "%s", command).out);
    for (bool may_skip = false; *shown; may_skip = true) {
        const char *part = up_to(shown, "\n…"), *found = strstr(out, text("%s\n", part));
        REQUIRE(found && (may_skip || found == out), "%s does not print:%s\nbut:%s", command, part, out);
        out = found + strlen(part);
        shown += strlen(part);
        REQUIRE(*shown || strcmp(out, "\n") == 0, "%s also prints:%s", command, out);
        shown += *shown ? strlen("\n…") : 0;
    }
}

static size_t run_examples(const char *page) {
    size_t n_run = 0;
    for (const char *block; (block = next_block(&page, "console"));)
        for (; (block = strstr(block, "\n$ ")); n_run++) {
            block += strlen("\n$ ");
            run_example(up_to(block, "\n$ "));
        }
    return n_run;
}

TEST(every_command_runs_and_prints_what_is_shown) {
    glob_t pages;
    size_t n_run = run_examples(source_file("README.md"));
    assert_int_equal(glob(SOURCE_FOLDER "/docs/*.md", 0, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        n_run += run_examples(read_file(pages.gl_pathv[i]));
        assert_has(source_file("README.md"), text("(docs%s)", strrchr(pages.gl_pathv[i], '/')));
    }
    globfree(&pages);
    assert_true(n_run >= 15);
}

TEST(the_job_of_the_gate_posts_both_reports_and_fails_with_either) {
    const char *page = source_file("docs/gate.md"), *job = next_block(&page, "yaml"), *step = strstr(job, "status=0");
    write_file("step", step, strlen(step));
    run(0, "cp fixtures/snapshot-v1.json baseline.json && cp fixtures/synthetic-tq2_0.gguf model.gguf");
    assert_int_equal(occurrences(run(0, "GITHUB_STEP_SUMMARY=passed sh -e step && cat passed").out, "PASS"), 2);
    run(0, "sed 's/blk.1.attn_v/blk.1.attn_w/' fixtures/snapshot-v1.json > baseline.json");
    run(1, "GITHUB_STEP_SUMMARY=failed sh -e step");
    assert_has(read_file("failed"), "FAIL");
}

TEST(every_rule_and_status_is_listed) {
    const char *page = source_file("docs/gate.md");
    for (gc_rule rule = 0; rule < GC_N_RULES; rule++) {
        const gc_rule_info *info = gc_rule_info_of(rule);
        assert_has(page, text("| `%s` | %s | %s |", info->name, info->is_error ? "error" : "warning", info->summary));
    }
    for (gc_status status = 0; status <= GC_STATUS_SKIPPED; status++)
        assert_has(page, text("`%s`", gc_status_name(status)));
}

TEST(every_type_is_listed_with_its_ids) {
    const char *page = source_file("docs/types.md");
    for (const gc_type *type = gc_type_at(0); type != gc_type_unknown(); type++) {
        bool is_decoded = gc_type_is_decoded(type);
        const char *entry =
            strstr(is_decoded ? page : strstr(page, "## Named"), text(is_decoded ? "\n| %s | " : " %s ", type->name));
        REQUIRE(entry, "%s is not listed", type->name);
        entry += strlen(type->name) + (is_decoded ? strlen("\n|  | ") : 2);
        const char *ids = text("%.*s", (int)strspn(entry, "0123456789(), "), entry);
        for (size_t i = 0; i < GC_MAX_IDS && type->ids[i].standing != GC_ID_NONE; i++)
            assert_has(ids, text("%u", type->ids[i].id));
        if (is_decoded && type->form != GC_FORM_PLAIN)
            assert_has(up_to(entry, "\n"), text("| %s | %g |", gc_origin_name(type->origin), gc_type_bits(type)));
    }
}

TEST(the_columns_are_those_of_the_csv) {
    static const char *const commands[] = {
        "--by role $m", "--by role --codes $m", "diff $m $m",  "diff --weights $m $m",
        "check $m",     "zoo --by role $m",     "simulate $m", "types"};
    const char *page = source_file("docs/columns.md");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const char *header =
            run(0, "m=fixtures/synthetic-i2_s.gguf; gguf-census %s --format csv | sed 's/role/<keys>/'", commands[i])
                .out;
        assert_string_equal(next_block(&page, "csv") + 1, up_to(header, "\n"));
    }
}

TEST(quoted_code_is_in_the_source) {
    const char *page = source_file("docs/install.md");
    assert_string_equal(text("%s\n", next_block(&page, "c") + 1), source_file("tests/system/count_zeros.c"));
    page = source_file("docs/adding-a-type.md");
    assert_has(source_file("src/decode/type_table.def"), next_block(&page, "c"));
    for (const char *block; (block = next_block(&page, "c"));)
        assert_has(source_file("src/kernels/layouts/small_blocks.h"), block);
}
