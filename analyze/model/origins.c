#include "analyze/model/origins.h"

#include "analyze/base/table.h"

static void read_looked_up(sqlite3_stmt *row, void *sites)
{
    table_set(sites, sqlite3_column_int64(row, 0), sites);
}

void origins_init(struct origins *origins, struct reader *reader)
{
    *origins = (struct origins){reader, table_new(NULL)};
    if (reader_property(reader, "cuda.static_runtime")) {
        database_each_row(reader->db, "SELECT id FROM site WHERE process = ?1 AND route = 'lookup'",
                          reader->process->id, read_looked_up, origins->looked_up, &reader->error);
    }
}

void origins_clear(struct origins *origins)
{
    g_hash_table_unref(origins->looked_up);
}

enum origin origins_of_site(const struct origins *origins, const struct site *site)
{
    if (module_is_vendors(site->module)) {
        return ORIGIN_LIBRARY;
    }
    if (site->api != API_DRIVER) {
        return ORIGIN_PROGRAM;
    }
    const struct stack *stack = reader_stack(origins->reader, site);
    bool through_other_code =
        stack->frames->len > 0 &&
        g_array_index(stack->frames, struct frame, 0).offset != stack->place.caller.offset;
    /* In a stripped program, only the route tells a static runtime's calls from the program's. */
    bool is_stripped_runtime = !stack->place.caller.function && table_get(origins->looked_up, site->id);
    return through_other_code || is_stripped_runtime || reader_is_blind_to(origins->reader, "cuda-runtime")
               ? ORIGIN_UNSEEN_RUNTIME
               : ORIGIN_PROGRAM;
}
