#include "analyze/rules/setup/nccl_duplicates.h"

#include "analyze/model/stream_calls.h"
#include "analyze/rules/setup/circumstances.h"

#include <inttypes.h>

static bool creates_communicator(const struct call *call)
{
    return call->site->api == API_NCCL && g_str_has_prefix(call->site->name, "ncclCommInit");
}

void nccl_duplicates_observe(GArray *creations, const struct call *call)
{
    if (call->depth == 0 && creates_communicator(call)) {
        g_array_append_vals(creations, call, 1);
    }
}

GHashTable *nccl_duplicates_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

static bool is_refusal_of(const struct call *call, const struct call *creation)
{
    return g_strcmp0(call_error_name(call), "ncclInvalidUsage") == 0 && call->id >= creation->id &&
           (call_is(call, "ncclGroupEnd") || call_comm_id(call) == call_comm_id(creation));
}

/* The refusal comes from the call itself, from the end of its group, or from a poll. */
static const struct failure *find_refusal(const struct model *model, const struct call *creation)
{
    for (guint i = 0; i < model->failures.all->len; i++) {
        const struct failure *failure = model->failures.all->pdata[i];
        if (is_refusal_of(&failure->call, creation) || is_refusal_of(&failure->latest, creation)) {
            return failure;
        }
    }
    return NULL;
}

static void add_joiner(GHashTable *table, const struct model *model, const struct call *creation, int device,
                       struct joiner joiner)
{
    const struct gpu *gpu = identified_gpu(model, device);
    uint64_t comm = call_comm_id(creation);
    if (!gpu || !comm) {
        return;
    }
    joiner.uuid = gpu->uuid;
    /* NCCL takes ranks with different host ids to be on different GPUs. */
    const char *host_id = reader_variable(model->reader, "NCCL_HOSTID");
    char *key = g_strdup_printf("%" PRIx64 " %s %s", comm, gpu->uuid, host_id ? host_id : "");
    GArray *joiners = g_hash_table_lookup(table, key);
    if (joiners) {
        g_free(key);
    } else {
        joiners = g_array_new(FALSE, FALSE, sizeof joiner);
        g_hash_table_insert(table, key, joiners);
    }
    g_array_append_val(joiners, joiner);
}

static void add_creation(GHashTable *table, const struct model *model, const struct call *creation,
                         struct joiner joiner)
{
    if (!call_is(creation, "ncclCommInitAll")) {
        joiner.rank = (int)detail_int(creation, "comm_rank", -1);
        /* A thread that has no context yet is on device 0. */
        add_joiner(table, model, creation, MAX(call_device(creation), 0), joiner);
        return;
    }
    const json_t *devices = call_value(creation, "devlist");
    for (size_t rank = 0; json_is_integer(json_array_get(devices, rank)); rank++) {
        joiner.rank = (int)rank;
        add_joiner(table, model, creation, (int)json_integer_value(json_array_get(devices, rank)), joiner);
    }
}

void nccl_duplicates_add(GHashTable *table, const struct model *model, const GArray *creations)
{
    for (guint i = 0; i < creations->len; i++) {
        const struct call *creation = &g_array_index(creations, struct call, i);
        const struct failure *refusal = find_refusal(model, creation);
        /* The launcher may kill a rank for its neighbour's failure before it has seen its own. */
        if (!refusal && model->process->exit_ns) {
            continue;
        }
        struct joiner joiner = {.call = quote_call(model, creation)};
        if (refusal) {
            joiner.failure = quote_call(model, &refusal->call);
            joiner.gave_up = !triage_exited_well(model) && !refusal->next_work_ns;
        }
        add_creation(table, model, creation, joiner);
    }
}
