#include "census/grouping.h"

const char *gc_key_name(gc_key key) {
    static const char *const names[GC_N_KEYS] = {"class", "role", "layer", "expert", "type", "tensor"};
    return names[key];
}

bool gc_keys_have(const gc_keys *keys, gc_key key) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i] == key)
            return true;
    return false;
}

bool gc_grouping_add(gc_grouping *grouping, const gc_label *label, size_t n_slices, const void *item, gc_error *error) {
    for (size_t slice = 0; slice < gc_max(n_slices, 1); slice++) {
        size_t index = grouping->n_members;
        if (!gc_grow(&grouping->members, index, sizeof *grouping->members, error))
            return false;
        grouping->members[index] =
            (gc_member){label, n_slices ? (int64_t)slice : label->expert, item, grouping->keys, index};
        grouping->n_members++;
    }
    return true;
}

gc_label gc_member_label(const gc_member *member) {
    gc_label label = *member->label;
    label.expert = member->expert;
    return label;
}

static int compare_keys(const gc_member *a, const gc_member *b) {
    gc_label x = gc_member_label(a), y = gc_member_label(b);
    int order = 0;
    for (size_t i = 0; order == 0 && i < a->keys->count; i++)
        order = gc_compare_by(a->keys->keys[i], &x, &y);
    return order;
}

static int compare_members(const void *first, const void *second) {
    const gc_member *a = first, *b = second;
    int order = compare_keys(a, b);
    return order ? order : GC_ORDER(a->index, b->index);
}

size_t gc_group_end(const gc_grouping *grouping, size_t start) {
    size_t end = start + 1;
    while (end < grouping->n_members && compare_keys(&grouping->members[start], &grouping->members[end]) == 0)
        end++;
    return end;
}

size_t gc_grouping_sort(gc_grouping *grouping) {
    gc_sort(grouping->members, grouping->n_members, sizeof *grouping->members, compare_members);
    size_t n_groups = 0;
    for (size_t start = 0; start < grouping->n_members; start = gc_group_end(grouping, start))
        n_groups++;
    return n_groups;
}
