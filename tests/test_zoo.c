#include "support/harness.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define ZOO "gguf-census zoo --format csv "

TEST(a_row_is_the_headline_of_a_model) {
    model *ternary = small_model("I2_S"), *mixed = small_model("Q4_K");
    add_healthy(ternary, "output.weight", "F16", SHAPE(512, 1024));
    add_healthy(mixed, "blk.0.ffn_up.weight", "TQ2_0", SHAPE(512, 64));
    save(ternary, "a.gguf");
    save(mixed, "b.gguf");
    const char *csv = run(0, ZOO "b.gguf a.gguf").out;
    assert_has(csv, "model,name,architecture,status,class,headline_share,types,tensors,weights,");
    assert_has(csv, ",balance,error\n");
    assert_string_equal(column_of(csv, "class"), "ternary quantized");
    assert_near(number(csv, "a.gguf", "headline_share"), 6 * 64 / (6 * 64 + 1024 + 16 + 1.0), 1e-9);
    gc_counts first = reference_counts(find_tensor(ternary, "blk.0.attn_q.weight"), NULL);
    gc_counts second = reference_counts(find_tensor(ternary, "blk.1.attn_q.weight"), NULL);
    assert_int_equal(counts_in(run(0, ZOO "--by role a.gguf").out, "attn_q").zero, first.zero + second.zero);
    assert_string_equal(column_of(run(0, ZOO "--sort zero_frac a.gguf b.gguf").out, "model"), "b.gguf a.gguf");
    assert_string_equal(column_of(run(0, ZOO "--sort -zero_frac a.gguf b.gguf").out, "model"), "a.gguf b.gguf");
    assert_refused("headline_share", ZOO "--sort size a.gguf");
}

TEST(a_heat_map_is_sorted_by_the_totals_of_its_models) {
    model *even = new_model(), *uneven = new_model();
    add_healthy(even, "blk.0.attn_q.weight", "TQ2_0", SHAPE(256, 32));
    add_healthy(uneven, "blk.0.attn_q.weight", "F32", SHAPE(256, 32)); /* no zeros */
    add_hole(uneven, "blk.0.ffn_up.weight", "F32", SHAPE(256, 320));   /* nothing else */
    save(even, "b.gguf");
    save(uneven, "a.gguf");
    const char *table = run(0, "gguf-census zoo --by role --sort zero_frac a.gguf b.gguf").out;
    assert_true(strstr(table, "b.gguf") < strstr(table, "a.gguf"));
}

TEST(a_hugging_face_cache) {
    model *m = small_model("TQ2_0");
    save_shards(m, "m", 2);
    save(m, "whole");
    run(0, "r=hub/models--org--re-po; mkdir -p $r/blobs $r/snapshots/rev1/sub $r/snapshots/rev2 $r/.no_exist/rev1\n"
           "for n in 1 2; do mv m-0000$n* $r/blobs/a$n; ln -s ../../../blobs/a$n "
           "$r/snapshots/rev1/sub/m-0000$n-of-00002.gguf; done\n"
           "mv whole $r/blobs/b; for v in 1 2; do ln -s ../../blobs/b $r/snapshots/rev$v/whole.gguf; done\n"
           "echo '{}' > $r/blobs/c; ln -s ../../blobs/c $r/snapshots/rev1/config.json; : > $r/.no_exist/rev1/no.gguf");
    const char *csv = run(0, ZOO "hub").out;
    assert_string_equal(column_of(csv, "name"), "org/re-po/sub/m-00001-of-00002.gguf org/re-po/whole.gguf");
    assert_string_equal(column_of(csv, "tensors"), "6 6");
}

TEST(an_ollama_store) {
    save(small_model("Q4_0"), "blob");
    run(0, "m=store/manifests/registry.ollama.ai; mkdir -p store/blobs $m/library/tiny $m/someone/tuned\n"
           "for n in 1 2; do h=$(printf %%064d $n); cp blob store/blobs/sha256-$h; "
           "echo '{\"layers\":[{\"digest\":\"sha256:'$h'\"}]}' > manifest$n; done\n"
           "mv manifest1 $m/library/tiny/1b; mv manifest2 $m/someone/tuned/latest; echo MIT > store/blobs/sha256-0");
    assert_string_equal(column_of(run(0, ZOO "store").out, "name"), "tiny:1b someone/tuned:latest");
    assert_has(run(0, "gguf-census zoo store/blobs").out, "tiny:1b");
}

TEST(nothing_in_a_folder_hangs_or_ends_the_walk) {
    run(0, "mkdir -p z/sub && cp fixtures/synthetic-i2_s.gguf z/sub/blob && cd z && ln sub/blob sub/named.gguf && "
           "ln -s .. sub/up && ln -s loop loop && ln -s nowhere dangling && mkfifo fifo fifo.gguf && echo hi > README");
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "z/socket"};
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    close(listener);
    result r = run(0, ZOO "z z/sub");
    assert_string_equal(column_of(r.out, "model"), "z/sub/named.gguf");
    assert_string_equal(r.err, "");
    assert_has(run(2, "mkdir empty; " ZOO "empty").err, "no models");

    /* Root can read anything, unless it gives that up. */
    result ignored;
    const char *as_a_user = geteuid() ? "" : "setpriv --bounding-set -dac_override,-dac_read_search ";
    if (status_of(text("%strue", as_a_user), &ignored) != 0)
        skip();
    r = run(2, "mkdir -m 0 z/locked && %s" ZOO "z", as_a_user);
    assert_has(r.err, "z/locked: cannot read");
    assert_string_equal(column_of(r.out, "status"), "ok");
}

TEST(a_bad_model_gets_its_row_and_the_others_go_on) {
    model *m = small_model("TQ2_0");
    run(0, "mkdir z && cp fixtures/synthetic-i2_s.gguf z/a.gguf && head -c 9000 z/a.gguf > z/b.gguf && "
           "echo 'version https://git-lfs.github.com/spec/v1' > z/c.gguf");
    save_shards(m, "z/d", 3);
    add_healthy(m, "blk.0.ffn_up.weight", "IQ4_K", SHAPE(256, 32));
    save(m, "z/e.gguf");
    const char *csv = run(2, "rm z/d-00001*; " ZOO "z").out;
    assert_string_equal(column_of(csv, "status"), "ok error error error partial");
    assert_has(cell(csv, "z/b.gguf", "error"), "missing");
    assert_has(cell(csv, "z/c.gguf", "error"), "Git LFS");
    assert_string_equal(cell(csv, "z/c.gguf", "weights"), "");
    assert_has(run(2, "gguf-census zoo --by role --format html z").out, "Git LFS");
}

TEST(snapshots_and_any_threads_give_the_same_figures) {
    run(0, "mkdir models snapshots");
    size_t index = 0;
    EACH_DECODED_TYPE (type) {
        model *m = small_model(type->name);
        add_text_key(m, "general.name", type->name);
        add_healthy(m, "blk.0.ffn_up.weight", type->name, SHAPE(512, index % 16 ? 32 : 2000));
        save(m, text("models/%02zu", index));
        run(0, "gguf-census snapshot models/%02zu -o snapshots/%02zu.json", index, index);
        index++;
    }
    const char *expected = run(0, ZOO "--by layer --threads 1 models | cut -d, -f2-").out;
    assert_int_equal(occurrences(expected, ",ok,") >= 2 * index, true);
    assert_string_equal(run(0, ZOO "--by layer --threads 5 models | cut -d, -f2-").out, expected);
    assert_string_equal(run(0, ZOO "--by layer snapshots | cut -d, -f2-").out, expected);
}

TEST(the_heat_map_reads_without_colour) {
    const char *map = strstr(run(0, "gguf-census zoo --by role fixtures/synthetic-i2_s.gguf").out, "Zeros by role");
    assert_non_null(map);
    assert_has(map, "47.0██");
    assert_has(map, "37.2··");
}
