/* The program's lines, by the time spent in their calls. */
#include "analyze/base/table.h"
#include "analyze/summary/gather.h"
#include "analyze/symbols/frame_text.h"

void sites_observe(const struct gathering *gathering, const struct call *call)
{
    if (!table_get(gathering->sites_seen, call->site->id)) {
        table_set(gathering->sites_seen, call->site->id, call->depth == 0 ? (void *)call->site : NULL);
    }
}

static bool has_runtime_calls(GHashTable *sites)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sites);
    for (void *site; g_hash_table_iter_next(&iterator, NULL, &site);) {
        if (((const struct site *)site)->api == API_RUNTIME) {
            return true;
        }
    }
    return false;
}

/* A site whose calls were all dropped has no depth on record, so it counts only if it cannot be a child's. */
static bool is_outermost(const struct gathering *gathering, const struct site *site, bool runtime_seen)
{
    void *outermost = NULL;
    if (g_hash_table_lookup_extended(gathering->sites_seen, (void *)site->id, NULL, &outermost)) {
        return outermost != NULL;
    }
    return site->calls > 0 && !module_is_vendors(site->module) && !(site->api == API_DRIVER && runtime_seen);
}

void sites_end_process(const struct gathering *gathering)
{
    struct reader *reader = gathering->model->reader;
    bool runtime_seen = has_runtime_calls(reader->sites);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, reader->sites);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct site *site = value;
        if (!is_outermost(gathering, site, runtime_seen)) {
            continue;
        }
        const struct place *place = &reader_stack(reader, site)->place;
        g_autofree char *where = place_key(place);
        struct busy_site *row =
            rows_claim(&gathering->summary->sites, sizeof *row, "%s %s", site->name, where);
        row->name = site->name;
        row->place = *place;
        ranks_add(&row->ranks, reader->process->rank);
        total_add(&row->calls, site->calls);
        total_add(&row->time_ns, site->total_ns);
    }
}
