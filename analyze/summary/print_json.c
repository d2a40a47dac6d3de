#include "analyze/output/json.h"
#include "analyze/summary/print.h"

static json_t *gpu_json(const struct gpu *gpu)
{
    return json_pack("{so so so}", "gpu", text_or_null(gpu->uuid), "pci", text_or_null(gpu->pci), "name",
                     text_or_null(gpu->name));
}

static json_t *placement_json(const struct placement *placement)
{
    json_t *gpus = json_array();
    for (guint i = 0; i < placement->gpus->len; i++) {
        const struct used_gpu *used = &g_array_index(placement->gpus, struct used_gpu, i);
        json_t *gpu = gpu_json(&used->gpu);
        json_object_set_new(gpu, "device", json_integer(used->device));
        json_array_append_new(gpus, gpu);
    }
    const struct process *process = placement->process;
    return json_pack("{si so sI so}", "rank", process->rank, "host", text_or_null(process->host), "pid",
                     (json_int_t)process->pid, "gpus", gpus);
}

static json_t *node_gpu_json(const void *item)
{
    const struct node_gpu *gpu = item;
    json_t *object = gpu_json(&gpu->gpu);
    json_object_set_new(object, "ranks", list_of_ranks(&gpu->ranks));
    return object;
}

static json_t *pair_json(const void *item)
{
    const struct gpu_pair *pair = item;
    return json_pack("{so so so sb sb sI so}", "from", text_or_null(pair->from->gpu.uuid), "to",
                     text_or_null(pair->to->gpu.uuid), "can",
                     pair->asked ? json_boolean(pair->can) : json_null(), "enabled", pair->enabled, "failed",
                     pair->attempted && !pair->enabled, "bytes", (json_int_t)pair->bytes, "link",
                     text_or_null(pair->link));
}

static json_t *node_json(const void *item)
{
    const struct host_node *node = item;
    return json_pack("{so so so}", "host", text_or_null(node->host), "gpus",
                     list_of(node->gpus.all, node_gpu_json), "peers", list_of(node->pairs, pair_json));
}

static json_t *traffic_json(const void *item)
{
    const struct traffic *row = item;
    return json_pack("{ss ss? ss? sI sI sI}", "operation", row->operation, "from", row->from, "to", row->to,
                     "calls", (json_int_t)row->calls, "bytes", (json_int_t)row->bytes, "time_ns",
                     (json_int_t)row->time_ns);
}

static json_t *site_json(const void *item)
{
    const struct busy_site *row = item;
    return with_place(json_pack("{so so sI sI}", "name", text_or_null(row->name), "ranks",
                                list_of_ranks(&row->ranks), "calls", (json_int_t)row->calls, "time_ns",
                                (json_int_t)row->time_ns),
                      &row->place);
}

static json_t *thread_json(const void *item)
{
    const struct thread_use *use = item;
    return with_place(json_pack("{si sI sI si so sI sI sI sI sI}", "rank", use->process->rank, "pid",
                                (json_int_t)use->process->pid, "thread", (json_int_t)use->thread, "device",
                                use->device, "gpu", text_or_null(use->uuid), "work", (json_int_t)use->calls,
                                "foreign", (json_int_t)use->foreign_calls, "allocations",
                                (json_int_t)use->allocations, "bytes", (json_int_t)use->bytes, "unfreed",
                                (json_int_t)use->unfreed),
                      &use->first_allocation);
}

static json_t *gap_json(const void *item)
{
    const struct gap *gap = item;
    return json_pack("{so so so}", "reason", text_or_null(gap->text), "ranks", list_of_ranks(&gap->ranks),
                     "count", gap->count ? json_integer(gap->count) : json_null());
}

static json_t *missing_json(const void *text)
{
    return gap_json(&(struct gap){.text = text});
}

/* Takes the entries. */
static void extend(json_t *whole, const char *key, const char *job, json_t *entries)
{
    if (!json_object_get(whole, key)) {
        json_object_set_new(whole, key, json_array());
    }
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_object_set_new(json_array_get(entries, i), "job", text_or_null(job));
    }
    json_array_extend(json_object_get(whole, key), entries);
    json_decref(entries);
}

void summaries_print_json(FILE *out, const GPtrArray *summaries, const struct trace *trace)
{
    json_t *whole = json_pack("{so}", "trace", text_or_null(trace->path));
    for (guint i = 0; i < summaries->len; i++) {
        const struct summary *summary = summaries->pdata[i];
        json_t *ranks = json_array();
        for (guint position = 0; position < summary->placements->len; position++) {
            json_array_append_new(
                ranks, placement_json(&g_array_index(summary->placements, struct placement, position)));
        }
        extend(whole, "ranks", summary->job, ranks);
        extend(whole, "nodes", summary->job, list_of(summary->nodes.all, node_json));
        extend(whole, "traffic", summary->job, list_of(summary->traffic.all, traffic_json));
        extend(whole, "sites", summary->job, list_of(summary->sites.all, site_json));
        extend(whole, "threads", summary->job, list_of(summary->threads, thread_json));
        extend(whole, "not_seen", summary->job, list_of(summary->gaps.all, gap_json));
    }
    extend(whole, "not_seen", NULL, list_of(trace->missing, missing_json));
    print_json(out, whole);
}
