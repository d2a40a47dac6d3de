#include "analyze/model/origins.h"

#include "analyze/base/table.h"

void origins_init(struct origins *origins, struct reader *reader)
{
    *origins = (struct origins){reader, table_new(g_free)};
}

void origins_clear(struct origins *origins)
{
    g_hash_table_unref(origins->by_site);
}

static enum origin find_origin(struct reader *reader, const struct site *site)
{
    if (module_is_vendors(site->module)) {
        return ORIGIN_LIBRARY;
    }
    if (site->api != API_DRIVER) {
        return ORIGIN_PROGRAM;
    }
    const struct stack *stack = reader_stack(reader, site);
    bool through_other_code =
        stack->frames->len > 0 &&
        g_array_index(stack->frames, struct frame, 0).offset != stack->place.caller.offset;
    /* In a stripped program, only the route tells a static runtime's calls from the program's. */
    bool is_stripped_runtime =
        !stack->place.caller.function && site->looked_up && reader_property(reader, "cuda.static_runtime");
    return through_other_code || is_stripped_runtime || reader_is_blind_to(reader, "cuda-runtime")
               ? ORIGIN_UNSEEN_RUNTIME
               : ORIGIN_PROGRAM;
}

enum origin origins_of_site(const struct origins *origins, const struct site *site)
{
    enum origin *origin = table_get(origins->by_site, site->id);
    if (!origin) {
        origin = table_claim(origins->by_site, site->id, sizeof *origin);
        *origin = find_origin(origins->reader, site);
    }
    return *origin;
}
