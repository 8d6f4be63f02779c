/* When the system fails, the result is right or there is none. support/faults.c makes it fail. */
#include "support/harness.h"

#include <signal.h>

static const char *const commands[] = {
    "--by role,expert --codes m-00002-of-00002.gguf",
    "--format html - < m.gguf",
    "snapshot m.gguf",
    "diff s.json m.gguf",
    "diff --weights --by expert m.gguf m.gguf",
    "check m.gguf",
    "simulate --threshold 0.1,0.2 m.gguf",
    "zoo --by role z",
};

static void fail_each(const char *variable, const char *words) {
    model *m = new_model();
    add_healthy(m, "blk.0.attn_q.weight", "I2_S", SHAPE(256, 32));
    add_healthy(m, "blk.0.ffn_up_exps.weight", "Q4_K", SHAPE(256, 32, 2));
    save(m, "m.gguf");
    save_shards(m, "m", 2);
    run(0, "gguf-census snapshot m.gguf -o s.json && mkdir z && cp m.gguf z/blob && cp s.json m-* z");
    for (size_t i = 0; i < GC_LENGTH(commands); i++) {
        const char *expected = run(0, "gguf-census %s", commands[i]).out;
        result r = {"", ""};
        for (int n = 1; !strstr(r.err, "no fault was due"); n += IS_NATIVE ? 1 : 1 + n / 4) {
            const char *command = text("%s=%d faulty-census --threads 1 %s", variable, n, commands[i]);
            int status = status_of(command, &r);
            REQUIRE(status == 0 ? strcmp(r.out, expected) == 0 : status == 2 && strstr(r.err, words),
                    "$ %s\n%s%s\nexit %d", command, r.out, r.err, status);
        }
    }
}

TEST(any_allocation_may_fail) {
    fail_each("FAIL_ALLOCATION", "memory");
}

TEST(any_read_may_fail) {
    fail_each("FAIL_READ", "cannot read");
}

TEST(a_file_that_shrinks_while_it_is_read) {
    for (uint64_t n_rows = 100; n_rows <= 10000; n_rows *= 100) { /* copied, then mapped */
        model *m = new_model();
        add_hole(m, "t", "F32", SHAPE(1024, n_rows));
        save(m, "m.gguf");
        assert_refused("shrank", "SHRINK=m.gguf faulty-census m.gguf");
    }
}

TEST(no_half_written_file_is_left) {
    const char *command = "faulty-census snapshot fixtures/synthetic-i2_s.gguf -o baseline";
    signal(SIGINT, SIG_DFL); /* a shell may have started the tests with it ignored */
    run(0, "echo old > baseline");
    run(128 + SIGINT, "SIGNAL=%d %s; exit $?", SIGINT, command);
    run(128 + SIGTERM, "SIGNAL=%d %s; exit $?", SIGTERM, command);
    assert_refused("No space left", "DISK_FULL=1 %s", command);
    assert_string_equal(run(0, "cat baseline; ls -A").out, "old\nbaseline\nfixtures\n");
}
