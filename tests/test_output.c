/* Where output goes, and that text from a file stays text on the way. */
#include "support/harness.h"

#include "input/json.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MODEL "fixtures/synthetic-i2_s.gguf"

static const char *const hostile[] = {
    "=HYPERLINK(\"x\",1)",  "+1",           "@SUM(A1)",         "<script>alert(1)</script>",
    "\033[2J\302\233\a",    "a|b\r\nc",     "\xFF\xC0\x80 bad", "[link](http://x.y)",
    "\xE2\x80\xAEoverride", "back\\slash\""};
static const char *const commands[] = {"--by tensor m.gguf", "check m.gguf", "diff --by tensor m.gguf other.gguf",
                                       "zoo --by tensor m.gguf", "simulate --by tensor --include '*' m.gguf"};

static const char *hostile_output(size_t command, const char *format) {
    model *m = new_model();
    add_text_key(m, "general.name", hostile[3]);
    add_text_key(m, "general.architecture", hostile[4]);
    save(m, "other.gguf");
    for (size_t i = 0; i < GC_LENGTH(hostile); i++)
        memset(add_healthy(m, text("%s.weight", hostile[i]), "F32", SHAPE(32, 32))->bytes, 0xFF, 4);
    save(m, "m.gguf");
    result r;
    assert_in_range(status_of(text("gguf-census --format %s %s", format, commands[command]), &r), 0, 1);
    for (const char *at = text("%s%s", r.out, r.err); *at; at++)
        REQUIRE(((uint8_t)*at >= ' ' || *at == '\n') && (uint8_t)*at != 0xFF && (uint8_t)*at != 0xC0 &&
                    strncmp(at, "\302\233", 2) != 0 && strncmp(at, "\xE2\x80\xAE", 3) != 0,
                "a control or a stray byte from %s", commands[command]);
    return r.out;
}

static void assert_valid_json(const char *json_text) {
    gc_source source;
    gc_error error;
    gc_json json;
    write_file("out.json", json_text, strlen(json_text));
    assert_true(gc_source_open(&source, "out.json", &error));
    gc_json_start(&json, &source, &error);
    gc_json_skip(&json);
    REQUIRE(gc_json_finish(&json), "%s", error.message);
    gc_source_close(&source);
}

TEST(text_from_a_file_stays_text) {
    for (size_t command = 0; command < GC_LENGTH(commands); command++) {
        const char *csv = hostile_output(command, "csv"), *markdown = hostile_output(command, "markdown");
        assert_non_null(cell(csv, "'=HYPERLINK(\"x\",1).weight", "tensor"));
        assert_non_null(cell(csv, "'+1.weight", "tensor"));
        assert_non_null(cell(csv, "'@SUM(A1).weight", "tensor"));
        assert_has(markdown, "a\\|b");
        assert_lacks(markdown, "<script");
        assert_lacks(markdown, "[link](");
        assert_lacks(markdown, "http://");
        assert_lacks(hostile_output(command, "html"), "<script");
        assert_has(hostile_output(command, "table"), "\\x1b[2J");
        assert_valid_json(hostile_output(command, "json"));
    }
    run(0, "gguf-census snapshot m.gguf | gguf-census diff m.gguf -");
    assert_lacks(run(2, "gguf-census \"$(printf 'a\\033b')\"").err, "\033");
}

TEST(numbers_are_never_escaped) {
    assert_has(run(0, "gguf-census --codes --format csv " MODEL).out, ",I2_S,0,-1,");
}

TEST(a_page_needs_nothing_else) {
    const char *page = run(0, "gguf-census --format html " MODEL).out;
    assert_has(page, "class=\"bar\"");
    assert_has(page, "by role and layer");
    assert_has(page, "I2_S codes");
    static const char *const outside[] = {"src=", "href=", "url(", "@import", "<script"};
    for (size_t i = 0; i < GC_LENGTH(outside); i++)
        assert_lacks(page, outside[i]);
}

static const char *on_a_terminal(const char *command, unsigned short width) {
    enum { MOST_BYTES = 1 << 20 };
    int screen = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
    int held_open = open(ptsname(screen), O_RDWR | O_NOCTTY);
    assert_int_equal(ioctl(held_open, TIOCSWINSZ, &(struct winsize){24, width}), 0);
    FILE *program = popen(text("exec > %s; TERM=xterm %s; printf '\\a'", ptsname(screen), command), "w");
    char *seen = scratch_array(MOST_BYTES, 1), *end = seen;
    for (ssize_t n_read;
         !strchr(seen, '\a') && (n_read = read(screen, end, MOST_BYTES - 1 - (size_t)(end - seen))) > 0;)
        end += n_read;
    pclose(program);
    close(held_open);
    close(screen);
    return seen;
}

static size_t widest_line(const char *seen) {
    size_t widest = 0;
    for (size_t width = 0; *seen; seen++) {
        width = *seen == '\n' || *seen == '\r' ? 0 : width + (((uint8_t)*seen & 0xC0) != 0x80);
        widest = gc_max(widest, width);
    }
    return widest;
}

TEST(bars_and_colour_are_for_a_terminal) {
    const char *piped = run(0, "gguf-census " MODEL).out;
    assert_lacks(piped, "░");
    assert_lacks(piped, "\033");
    assert_has(on_a_terminal("NO_COLOR= gguf-census " MODEL, 80), "\033[");
    const char *plain = on_a_terminal("NO_COLOR=1 gguf-census " MODEL, 80);
    assert_has(plain, "░");
    assert_lacks(plain, "\033");
}

TEST(tables_fit_80_columns) {
    static const char *const arguments[] = {"m.gguf",
                                            "--by tensor m.gguf",
                                            "--codes m.gguf",
                                            "zoo --by layer m.gguf",
                                            "simulate --threshold 0.2,0.5 m.gguf",
                                            "diff --weights m.gguf m.gguf"};
    model *m = small_model("I2_S");
    for (int layer = 0; layer < 40; layer++)
        add_healthy(m, text("model.diffusion_model.double_blocks.%d.img_attn.query_key.weight", layer), "TQ2_0",
                    SHAPE(256, 32));
    save(m, "m.gguf");
    for (size_t i = 0; i < GC_LENGTH(arguments); i++) {
        const char *seen = on_a_terminal(text("NO_COLOR=1 gguf-census %s", arguments[i]), 80);
        REQUIRE(widest_line(seen) > 40 && widest_line(seen) <= 80, "%s", seen);
    }
}

TEST(a_file_is_replaced_whole_or_not_at_all) {
    run(0, "echo old > kept && chmod 640 kept && ln -s kept link");
    assert_refused("truncated", "head -c 9000 " MODEL " | gguf-census snapshot - -o link");
    assert_refused("cannot write", "ulimit -f 1; gguf-census snapshot " MODEL " -o link");
    assert_string_equal(run(0, "cat kept; ls -A").out, "old\nfixtures\nkept\nlink\n");
    assert_string_equal(run(0, "gguf-census snapshot " MODEL " -o link").out, "");
    run(0, "test -L link && cmp kept fixtures/snapshot-v1.json && ls -l kept | grep -q '^-rw-r-----'");
    assert_refused("cannot write", "gguf-census " MODEL " -o absent/folder");
}

TEST(no_input_is_ever_written_to) {
    run(0, "cp " MODEL " m.gguf && ln m.gguf twin && cp m.gguf other.gguf && mkdir z && cp fixtures/*.json z/s.json");
    assert_refused("will not be overwritten", "gguf-census m.gguf -o twin");
    assert_refused("will not be overwritten", "gguf-census m.gguf -o other.gguf");
    assert_refused("will not be overwritten", "gguf-census diff z/s.json m.gguf -o z/s.json");
    assert_refused("will not be overwritten", "gguf-census - -o z/s.json < z/s.json");
    assert_refused("will not be overwritten", "gguf-census zoo z -o z/s.json");
    run(0, "cmp m.gguf " MODEL " && cmp other.gguf " MODEL " && cmp z/s.json fixtures/snapshot-v1.json");
}

TEST(a_failed_write_is_an_error_and_a_closed_pipe_is_quiet) {
    assert_refused("cannot write", "gguf-census " MODEL " >&-");
    if (access("/dev/full", W_OK) == 0)
        assert_refused("No space left", "gguf-census " MODEL " > /dev/full");
    model *m = new_model();
    for (int i = 0; i < 100; i++)
        add_healthy(m, text("t%d", i), "Q8_0", SHAPE(32));
    save(m, "m.gguf");
    assert_string_equal(run(0, "gguf-census --codes --format csv m.gguf | head -n 1").err, "");
    assert_string_equal(run(0, "trap '' PIPE; gguf-census --codes --format csv m.gguf | head -n 1").err, "");
}
