/* Which ranks use which GPUs, and what passes between those. */
#include "analyze/base/table.h"
#include "analyze/model/topology.h"
#include "analyze/summary/gather.h"

enum {
    MOST_GPUS = 64 /* of one process */
};

static void free_gpu(void *data)
{
    struct node_gpu *gpu = data;
    g_hash_table_unref(gpu->pairs);
    ranks_clear(&gpu->ranks);
    ranks_clear(&gpu->ordinals);
    g_free(gpu);
}

struct host_node *nodes_claim(struct summary *summary, const char *host)
{
    struct host_node *node = rows_claim(&summary->nodes, sizeof *node, "%s", host);
    if (!node->host) {
        *node = (struct host_node){
            .host = host, .gpus = rows_new(free_gpu), .pairs = g_ptr_array_new_with_free_func(g_free)};
    }
    return node;
}

void nodes_free(void *node)
{
    struct host_node *self = node;
    ranks_clear(&self->without_gpu);
    g_ptr_array_unref(self->pairs);
    rows_clear(&self->gpus);
    g_free(self);
}

/* Null if the process has no such device. */
static struct node_gpu *claim_gpu(const struct gathering *gathering, int device)
{
    const struct gpu *gpu = device < MOST_GPUS ? table_get(gathering->model->reader->gpus, device) : NULL;
    if (!gpu || device < 0) {
        return NULL;
    }
    struct node_gpu *row = rows_claim(&gathering->node->gpus, sizeof *row, "%s %s", gpu->uuid, gpu->pci);
    if (!row->pairs) {
        *row = (struct node_gpu){.gpu = *gpu, .pairs = g_hash_table_new(NULL, NULL)};
    }
    return row;
}

static struct gpu_pair *claim_pair(const struct gathering *gathering, int from, int to)
{
    const struct node_gpu *first = claim_gpu(gathering, from);
    const struct node_gpu *second = claim_gpu(gathering, to);
    if (!first || !second || first == second) {
        return NULL;
    }
    struct gpu_pair *pair = g_hash_table_lookup(first->pairs, second);
    if (!pair) {
        pair = g_memdup2(&(struct gpu_pair){.from = first, .to = second}, sizeof *pair);
        g_hash_table_insert(first->pairs, (void *)second, pair);
        g_ptr_array_add(gathering->node->pairs, pair);
    }
    return pair;
}

/* What a process's calls showed of two of its devices. */
struct crossing {
    int from;
    int to;
    bool enabled;
    int64_t bytes;
};

static struct crossing *claim_crossing(struct gathering *gathering, int from, int to)
{
    struct crossing *crossing = rows_claim(&gathering->crossings, sizeof *crossing, "%d %d", from, to);
    crossing->from = from;
    crossing->to = to;
    return crossing;
}

/* The model has only the last state, and programs disable access before they end. */
void nodes_observe(struct gathering *gathering, const struct call *call)
{
    if (!call_has_class(call, CLASS_PEER) || !call_enables_peer(call) || !call_succeeded(call)) {
        return;
    }
    struct peer_enable enable =
        peers_describe_enable(&gathering->model->peers, &gathering->model->devices, call);
    claim_crossing(gathering, enable.current, enable.peer)->enabled = true;
}

void nodes_add_copy(struct gathering *gathering, int from, int to, int64_t bytes)
{
    if (from != to) {
        total_add(&claim_crossing(gathering, from, to)->bytes, bytes);
    }
}

static void add_crossings(const struct gathering *gathering)
{
    for (guint i = 0; i < gathering->crossings.all->len; i++) {
        const struct crossing *crossing = gathering->crossings.all->pdata[i];
        struct gpu_pair *pair = claim_pair(gathering, crossing->from, crossing->to);
        if (pair) {
            pair->enabled |= crossing->enabled;
            total_add(&pair->bytes, crossing->bytes);
        }
    }
}

static void describe_pair(const struct gathering *gathering, int from, int to)
{
    struct gpu_pair *pair = claim_pair(gathering, from, to);
    if (!pair) {
        return;
    }
    struct peer_link link = peers_link(&gathering->model->peers, from, to);
    pair->asked |= link.query.site != NULL;
    pair->can |= link.possible;
    pair->attempted |= link.attempted;
    pair->enabled |= link.enabled;
    if (pair->link_from_nvml) {
        return;
    }
    GHashTable *facts = gathering->model->reader->properties;
    const char *kind = topology_link(facts, from, to);
    if (topology_is_known(kind)) {
        pair->link = g_intern_string(kind);
        pair->link_from_nvml = topology_has_nvml(facts);
    }
}

/* A process that did no work is counted on the GPUs that its threads chose. */
static bool is_used(const struct model *model, int device)
{
    if (usage_busiest(&model->usage)) {
        const struct device_use *use = table_get(model->usage.by_device, device);
        return use && use->work_count > 0;
    }
    for (guint i = 0; i < model->threads.all->len; i++) {
        if (devices_selection(&model->devices, ((const struct thread *)model->threads.all->pdata[i])->id)
                .device == device) {
            return true;
        }
    }
    return false;
}

static void place_on(struct placement *placement, struct node_gpu *gpu, int device, bool used)
{
    bool idle = gpu->processes == 0;
    if (used && idle) {
        ranks_clear(&gpu->ordinals);
    }
    if (used || idle) {
        ranks_add(&gpu->ordinals, device);
    }
    if (used) {
        gpu->processes++;
        ranks_add(&gpu->ranks, placement->process->rank);
        g_array_append_vals(placement->gpus, &(struct used_gpu){device, gpu->gpu}, 1);
    }
}

void nodes_end_process(const struct gathering *gathering)
{
    const struct model *model = gathering->model;
    struct placement placement = {model->process, g_array_new(FALSE, FALSE, sizeof(struct used_gpu))};
    add_crossings(gathering);
    for (int device = 0; device < MOST_GPUS; device++) {
        struct node_gpu *gpu = claim_gpu(gathering, device);
        if (!gpu) {
            continue;
        }
        place_on(&placement, gpu, device, is_used(model, device));
        for (int peer = 0; peer < device; peer++) {
            describe_pair(gathering, peer, device);
            describe_pair(gathering, device, peer);
        }
    }
    if (placement.gpus->len == 0) {
        ranks_add(&gathering->node->without_gpu, model->process->rank);
    }
    g_array_append_val(gathering->summary->placements, placement);
}
