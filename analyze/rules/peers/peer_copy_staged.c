#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/model/blocks.h"
#include "analyze/model/topology.h"
#include "analyze/rules/peers/grants.h"
#include "analyze/rules/peers/peer_link.h"

#include <inttypes.h>

/* The staged copies from one device to another. */
struct flow {
    struct call first;
    int from;
    int to;
    enum allocation_source source; /* of the first one's target */
    uint64_t bytes;
    int64_t copies;
};

struct staging {
    struct grants grants;
    GPtrArray *flows;
    GHashTable *by_pair;
};

static void init(void *state)
{
    struct staging *staging = state;
    grants_init(&staging->grants);
    staging->flows = g_ptr_array_new_with_free_func(g_free);
    staging->by_pair = table_new(NULL);
}

static void clear(void *state)
{
    struct staging *staging = state;
    grants_clear(&staging->grants);
    g_hash_table_unref(staging->by_pair);
    g_ptr_array_unref(staging->flows);
}

static void observe_copy(const struct inquiry *inquiry, const struct call *call, const struct buffer *target,
                         const struct buffer *source)
{
    struct staging *staging = inquiry->process_state;
    const struct allocation *barred =
        grants_find_barred(&staging->grants, inquiry->model, call, source->device, target);
    if (!barred || target->bytes == 0 ||
        !grants_find_barred(&staging->grants, inquiry->model, call, target->device, source)) {
        return;
    }
    struct flow *flow = table_get(staging->by_pair, table_pair(source->device, target->device));
    if (!flow) {
        flow = g_new(struct flow, 1);
        *flow = (struct flow){*call, source->device, target->device, barred->source, 0, 0};
        g_ptr_array_add(staging->flows, flow);
        table_set(staging->by_pair, table_pair(flow->from, flow->to), flow);
    }
    flow->bytes += (uint64_t)block_copied_bytes(call, MIN(target->bytes, source->bytes));
    flow->copies++;
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    grants_feed(&((struct staging *)inquiry->process_state)->grants, inquiry->model, call);
    if (!call_has_class(call, CLASS_COPY) || !call_succeeded(call) ||
        !model_is_gpu_request(inquiry->model, call)) {
        return;
    }
    const struct buffer *buffers = call->payload->buffers;
    for (int i = 1; i < call->payload->buffer_count; i++) {
        if (buffers[i - 1].access == ACCESS_WRITE && buffers[i].access == ACCESS_READ) {
            observe_copy(inquiry, call, &buffers[i - 1], &buffers[i]);
        }
    }
}

/* By the program's query, or else by the one that the library makes at such a copy. */
static const char *could_access(const struct model *model, int device, int peer)
{
    struct peer_link link = peers_link(&model->peers, device, peer);
    if (link.query.site) {
        return link.possible ? "yes" : "no";
    }
    return topology_pair(model->reader->properties, device, peer, "can_access");
}

static bool is_avoidable(const struct inquiry *inquiry, const struct flow *flow)
{
    const char *answer = could_access(inquiry->model, flow->from, flow->to);
    if (!topology_is_known(answer)) {
        inquiry_omit(inquiry, "the trace does not say whether two GPUs that copies cross could be peers");
    }
    return g_str_equal(answer, "yes") && !peer_link_failed_enable(inquiry->model, flow->from, flow->to);
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const GPtrArray *flows)
{
    enum {
        FLOWS_LISTED = 4
    };
    uint64_t bytes = 0;
    for (guint i = 0; i < flows->len; i++) {
        const struct flow *flow = flows->pdata[i];
        bytes += flow->bytes;
        if (i < FLOWS_LISTED) {
            finding_cite(inquiry, finding, &flow->first,
                         "%" PRIu64 " bytes went from device %d to device %d in %" PRId64
                         " call%s, the first being",
                         flow->bytes, flow->from, flow->to, flow->copies, plural(flow->copies));
        }
    }
    const struct flow *first = flows->pdata[0];
    g_autofree char *link =
        topology_describe_pair(inquiry->model->reader->properties, first->from, first->to);
    finding_cite(inquiry, finding, NULL, "%s", link);
    finding_say(finding,
                "%" PRIu64
                " bytes were copied through host memory, between GPUs that could be peers but are not",
                bytes);
    finding_advise(finding,
                   "before the copies, call %s for each direction; 'p2ptrace doctor' measures the gain",
                   grants_remedy(first->source));
}

static void check(const struct inquiry *inquiry)
{
    const struct staging *staging = inquiry->process_state;
    g_autoptr(GPtrArray) flows = g_ptr_array_new();
    struct finding *finding = NULL;
    struct quote first = {0};
    for (guint i = 0; i < staging->flows->len; i++) {
        struct flow *flow = staging->flows->pdata[i];
        if (is_avoidable(inquiry, flow)) {
            g_ptr_array_add(flows, flow);
            first = first.cause ? first : quote_cause(inquiry->model, &flow->first);
            struct finding *unworded = peer_link_note(inquiry, &first, flow->from, flow->to, flow->copies);
            finding = finding ? finding : unworded;
        }
    }
    if (finding) {
        explain(inquiry, finding, flows);
    }
}

const struct rule peer_copy_staged_rule = {
    .name = "peer-copy-staged",
    .summary = "Copies cross GPUs that could be peers but are not",
    .explanation =
        "A copy between two GPUs works without peer access, but goes through host memory, which is\n"
        "slower. The driver says that these two could be peers, and neither had been given access to\n"
        "the other's memory. The finding gives the bytes that one process copied, for each direction.\n"
        "\n"
        "Call `cudaDeviceEnablePeerAccess` first. Memory from a pool needs `cudaMemPoolSetAccess`\n"
        "instead, and a mapped range `cuMemSetAccess`. `p2ptrace doctor` measures both ways.\n"
        "\n"
        "Severity: note.\n"
        "\n"
        "Stays quiet for GPUs that cannot be peers or whose enable failed, for access in either\n"
        "direction, for managed memory and another process's, and where a grant may be among dropped\n"
        "calls.\n",
    .layers = LAYER_DRIVER,
    .per_process = {sizeof(struct staging), init, clear},
    .observe = observe,
    .check = check,
};
