/* Sorts things that have labels into the rows of a report. */
#ifndef GC_GROUPING_H
#define GC_GROUPING_H

#include "base/arena.h"
#include "gguf_census/census.h"

typedef struct gc_member {
    const gc_label *label;
    int64_t expert; /* its slice, or else its label's expert */
    const void *item;
    const gc_keys *keys;
    size_t index;
} gc_member;

typedef struct gc_grouping {
    const gc_keys *keys;
    gc_member *members;
    size_t n_members;
} gc_grouping;

/* A member for each slice, or one for the whole if there are none. Free `members` afterwards. */
bool gc_grouping_add(gc_grouping *grouping, const gc_label *label, size_t n_slices, const void *item, gc_error *error);

/* Members of a group stay in the order they were added. Returns the number of groups. */
size_t gc_grouping_sort(gc_grouping *grouping);

/* Where the group that starts at `start` ends. */
size_t gc_group_end(const gc_grouping *grouping, size_t start);

gc_label gc_member_label(const gc_member *member);

#endif
