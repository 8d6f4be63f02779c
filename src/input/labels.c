/* Role, layer and expert from a tensor's name, and the order in which they are listed. */
#include "base/text.h"
#include "input/storage.h"

#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define ROLE(name) {name, sizeof(name) - 1}
/* In the order that data flows through them. Any other role ranks as the empty entry. */
static const struct {
    const char *name;
    size_t length;
} flow[] = {
    ROLE("token_embd"), ROLE("token_types"), ROLE("position_embd"), ROLE("patch_embd"), ROLE("token_embd_norm"),
    ROLE("rope_freqs"),
    ROLE("attn_norm"), ROLE("attn_qkv"), ROLE("attn_q_norm_in"), ROLE("attn_q_a"), ROLE("attn_q_a_norm"),
    ROLE("attn_q_b"), ROLE("attn_q"), ROLE("attn_q_norm"), ROLE("attn_kv_a_mqa"), ROLE("attn_kv_a_norm"),
    ROLE("attn_kv_b"), ROLE("attn_k_norm_in"), ROLE("attn_k"), ROLE("attn_k_norm"), ROLE("attn_v_norm_in"),
    ROLE("attn_v"), ROLE("attn_gate"), ROLE("attn_sub_norm"), ROLE("attn_output_norm_in"), ROLE("attn_output"),
    ROLE("attn_out"), ROLE("attn_output_norm"),
    ROLE("ssm_in"), ROLE("ssm_conv1d"), ROLE("ssm_x"), ROLE("ssm_alpha"), ROLE("ssm_beta"), ROLE("ssm_dt"),
    ROLE("ssm_a"), ROLE("ssm_d"), ROLE("ssm_norm"), ROLE("ssm_out"),
    ROLE("post_attention_norm"), ROLE("ffn_norm"), ROLE("ffn_gate_inp"), ROLE("ffn_gate_norm_in"), ROLE("ffn_gate"),
    ROLE("ffn_gate_exps"), ROLE("ffn_gate_shexp"), ROLE("ffn_up_norm_in"), ROLE("ffn_up"), ROLE("ffn_up_exps"),
    ROLE("ffn_up_shexp"), ROLE("ffn_sub_norm"), ROLE("ffn_down_norm_in"), ROLE("ffn_down"), ROLE("ffn_down_exps"),
    ROLE("ffn_down_shexp"), ROLE("post_ffw_norm"), ROLE("layer_output_norm"),
    ROLE("output_norm"), ROLE("output"),
};
/* clang-format on */

/* Unknown roles come after the layers' and before the last two. */
enum { N_INPUT_ROLES = 6, UNKNOWN_RANK = GC_LENGTH(flow) - 2 };

static const char *const hugging_face_roles[][2] = {
    {"model.embed_tokens", "token_embd"},
    {"model.layers.input_layernorm", "attn_norm"},
    {"model.layers.self_attn.qkv_proj", "attn_qkv"},
    {"model.layers.self_attn.q_proj", "attn_q"},
    {"model.layers.self_attn.q_norm", "attn_q_norm"},
    {"model.layers.self_attn.k_proj", "attn_k"},
    {"model.layers.self_attn.k_norm", "attn_k_norm"},
    {"model.layers.self_attn.v_proj", "attn_v"},
    {"model.layers.self_attn.attn_sub_norm", "attn_sub_norm"},
    {"model.layers.self_attn.o_proj", "attn_output"},
    {"model.layers.post_attention_layernorm", "ffn_norm"},
    {"model.layers.mlp.gate_proj", "ffn_gate"},
    {"model.layers.mlp.up_proj", "ffn_up"},
    {"model.layers.mlp.ffn_sub_norm", "ffn_sub_norm"},
    {"model.layers.mlp.down_proj", "ffn_down"},
    {"model.norm", "output_norm"},
    {"lm_head", "output"},
};

static size_t component_length(const char *text) {
    size_t length = 0;
    while (text[length] && text[length] != '.')
        length++;
    return length;
}

static bool component_ends_with(const char *text, size_t length, const char *ending) {
    return length >= strlen(ending) && memcmp(text + length - strlen(ending), ending, strlen(ending)) == 0;
}

static bool introduces_layer(const char *text, size_t length) {
    static const char *const endings[] = {"blk", "block", "blocks", "layer", "layers"};
    for (size_t i = 0; i < GC_LENGTH(endings); i++)
        if (component_ends_with(text, length, endings[i]))
            return true;
    return length == 1 && text[0] == 'h';
}

/* The length of a component that is a number small enough to keep, or else 0. */
static size_t read_index(const char *text, int64_t *number) {
    size_t length = component_length(text);
    if (length == 0 || length > 18 || strspn(text, "0123456789") != length)
        return 0;
    *number = strtoll(text, NULL, 10);
    return length;
}

/* Takes the layer number out of `role`, with a "blk" before it. */
static bool extract_layer(gc_label *label, gc_arena *arena, char *role) {
    for (char *at = role; at[component_length(at)]; at += component_length(at) + 1) {
        size_t length = component_length(at);
        size_t n_digits = introduces_layer(at, length) ? read_index(at + length + 1, &label->layer) : 0;
        if (n_digits == 0)
            continue;
        const char *rest = at + length + 1 + n_digits;
        size_t kept = (size_t)(at - role) + length;
        if (length == 3 && memcmp(at, "blk", 3) == 0)
            kept -= gc_min(kept, 4);
        if (kept > 0 && !(kept == 12 && memcmp(role, "model.layers", kept) == 0))
            label->stack = gc_arena_copy(arena, role, kept);
        rest += kept == 0 && *rest == '.';
        memmove(role + kept, rest, strlen(rest) + 1);
        break;
    }
    return label->stack != NULL;
}

/* Early files have a tensor for each expert: blk.2.ffn_gate.7.weight. */
static void extract_expert(gc_label *label, char *role) {
    char *dot = strrchr(role, '.');
    size_t length = dot ? (size_t)(dot - role) : 0;
    if ((component_ends_with(role, length, "ffn_gate") || component_ends_with(role, length, "ffn_up") ||
         component_ends_with(role, length, "ffn_down")) &&
        read_index(role + length + 1, &label->expert))
        role[length] = '\0';
}

/* Each GGUF role is shorter than what it replaces. */
static void rename_hugging_face_role(char *role) {
    for (size_t i = 0; i < GC_LENGTH(hugging_face_roles); i++) {
        const char *theirs = hugging_face_roles[i][0], *ours = hugging_face_roles[i][1];
        if (*role != *theirs || !gc_starts_with(role, theirs))
            continue;
        const char *rest = role + strlen(theirs);
        if (*rest == '\0' || *rest == '.') {
            memmove(stpcpy(role, ours), rest, strlen(rest) + 1);
            return;
        }
    }
}

static void rank_role(gc_label *label) {
    label->role_rank = UNKNOWN_RANK;
    for (const char *at = label->role; *at; at += at[component_length(at)] ? component_length(at) + 1 : strlen(at)) {
        size_t length = component_length(at);
        for (uint32_t rank = 0; rank < GC_LENGTH(flow); rank++)
            if (flow[rank].length == length && memcmp(at, flow[rank].name, length) == 0) {
                label->role_rank = rank + (rank >= UNKNOWN_RANK);
                label->role_prefix_bytes = (uint32_t)(at - label->role);
                return;
            }
    }
}

bool gc_label_from_name(gc_label *label, gc_arena *arena, const char *name) {
    char *role = gc_arena_string(arena, name);
    *label = (gc_label){.name = name, .role = role, .stack = "", .layer = GC_NONE, .expert = GC_NONE};
    if (!role || !extract_layer(label, arena, role))
        return false;
    if (gc_ends_with(role, ".weight"))
        role[strlen(role) - strlen(".weight")] = '\0';
    if (label->layer != GC_NONE)
        extract_expert(label, role);
    rename_hugging_face_role(role);
    rank_role(label);
    return true;
}

/* Roles with one prefix, such as a vision tower's, stay together. */
static int compare_roles(const gc_label *a, const gc_label *b) {
    int order = memcmp(a->role, b->role, gc_min(a->role_prefix_bytes, b->role_prefix_bytes));
    order = order ? order : GC_ORDER(a->role_prefix_bytes, b->role_prefix_bytes);
    order = order ? order : GC_ORDER(a->role_rank, b->role_rank);
    return order ? order : gc_compare_naturally(a->role, b->role);
}

static int compare_layers(const gc_label *a, const gc_label *b) {
    int order = GC_ORDER(a->layer == GC_NONE, b->layer == GC_NONE);
    order = order || a->stack == b->stack ? order : gc_compare_naturally(a->stack, b->stack);
    return order ? order : GC_ORDER(a->layer, b->layer);
}

static bool is_input(const gc_label *label) {
    return label->layer == GC_NONE && label->role_rank < N_INPUT_ROLES;
}

int gc_compare_tensors(const gc_label *a, const gc_label *b) {
    int order = GC_ORDER(is_input(b), is_input(a));
    order = order ? order : compare_layers(a, b);
    order = order ? order : compare_roles(a, b);
    return order ? order : gc_compare_naturally(a->name, b->name);
}

int gc_compare_by(gc_key key, const gc_label *a, const gc_label *b) {
    switch (key) {
    case GC_BY_CLASS:
        return GC_ORDER(a->type->type_class, b->type->type_class);
    case GC_BY_ROLE:
        return compare_roles(a, b);
    case GC_BY_LAYER:
        return compare_layers(a, b);
    case GC_BY_EXPERT:
        return GC_ORDER((uint64_t)a->expert, (uint64_t)b->expert); /* none comes last */
    case GC_BY_TYPE:
        return GC_ORDER(a->type, b->type);
    default:
        return gc_compare_tensors(a, b);
    }
}

bool gc_tensor_is_matrix(const gc_tensor *tensor) {
    const gc_label *label = &tensor->label;
    return gc_ends_with(label->name, ".weight") && label->type->type_class != GC_INTEGER && tensor->shape[0] >= 32 &&
           tensor->shape[1] >= 32 && !strstr(label->role, "norm") && !strstr(label->role, "lerp");
}

uint64_t gc_tensor_experts(const gc_tensor *tensor) {
    const uint64_t *shape = tensor->shape;
    bool has_slices =
        tensor->n_dims >= 3 && tensor->n_weights > 0 && tensor->n_weights == shape[0] * shape[1] * shape[2];
    return has_slices && (gc_ends_with(tensor->label.role, "_exps") || strstr(tensor->label.role, "_exps.")) ? shape[2]
                                                                                                             : 0;
}
