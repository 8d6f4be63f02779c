/* gguf-census types */
#include "cli/run.h"

static void put_type(table *t, const gc_type *type, uint16_t id, bool for_people) {
    static const char *const zeros[] = {"", "yes", "no", "yes"};
    add_row(t);
    put_integer(t, "id", id);
    put_text(t, "name", type->name);
    put_text(t, "origin", gc_origin_name(type->origin));
    put_text(t, "class", gc_class_name(type->type_class));
    put_real(t, for_people ? "bits" : "bits_per_weight", CELL_DECIMAL, gc_type_bits(type));
    put_text(t, for_people ? "has zero" : "stores_zero", zeros[type->zeros]);
    put_text(t, "decoded", gc_type_is_decoded(type) ? "yes" : "no");
}

exit_status run_types(const request *r, gc_engine *engine, document *d) {
    table *t = is_for_people(r) ? add_table(d, TABLE_PLAIN, NULL) : d->data;
    (void)engine;
    put_type(t, gc_type_unknown(), 0, is_for_people(r));
    drop_row(t);
    for (size_t i = 0; i < gc_type_count(); i++) {
        const gc_type *type = gc_type_at(i);
        for (size_t k = 0; k < GC_MAX_IDS && gc_filter_takes_class(&r->filter, type->type_class); k++)
            if (type->ids[k].standing != GC_ID_NONE)
                put_type(t, type, type->ids[k].id, is_for_people(r));
    }
    sort_rows(t, "id", false);
    return write_document(r, d);
}
