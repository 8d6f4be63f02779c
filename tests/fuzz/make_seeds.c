/* Writes a tiny model of each type into the current folder. The fixtures alone are too large to mutate well. */
#include "support/builder.h"

int main(void) {
    EACH_DECODED_TYPE (type) {
        size_t index = gc_type_index(type);
        model *m = new_model();
        m->version = 1 + index % 3;
        m->big_endian = index % 7 == 0;
        m->alignment = index % 5 ? 32 : 8;
        add_text_key(m, "general.architecture", "bitnet");
        add_number_key(m, "bitnet.block_count", 1);
        start_key(m, "tokenizer.ggml.tokens", 9);
        put_number(m, 8, 4);
        put_length(m, 2);
        put_string(m, "a");
        put_string(m, "bc");
        uint64_t columns = gc_max(type->block_weights, 32);
        add_healthy(m, "blk.0.ffn_up_exps.weight", type->name, SHAPE(columns, 2, 2));
        add_healthy(m, "blk.0.attn_q.weight", type->name, SHAPE(columns, 32));
        save(m, text("%s.gguf", type->name));
    }
    scratch_free();
}
