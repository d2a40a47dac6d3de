/* Pending GPU work as nodes, and what a CUDA or NCCL call needs of it. */
#include "analyze/base/text.h"
#include "analyze/hang/snapshot.h"
#include "analyze/model/kernels.h"
#include "analyze/model/stream_calls.h"

enum {
    MOST_WORK_KEPT = 32
};

/* One node for all of them, or null. Runs of plain kernels thus share the party's one end. */
static struct node *join(const struct snapshot *snapshot, const GPtrArray *works, struct node *also)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    for (guint i = 0; i <= works->len; i++) {
        struct node *node =
            i < works->len ? g_hash_table_lookup(snapshot->work_nodes, works->pdata[i]) : also;
        if (node && (nodes->len == 0 || nodes->pdata[nodes->len - 1] != node)) {
            g_ptr_array_add(nodes, node);
        }
    }
    if (nodes->len <= 1) {
        return nodes->len ? nodes->pdata[0] : NULL;
    }
    struct node *all = graph_add(snapshot->graph, NODE_ALL, snapshot->party);
    for (guint i = 0; i < nodes->len; i++) {
        graph_link(all, nodes->pdata[i]);
    }
    return all;
}

static struct node *nccl_node(const struct snapshot *snapshot, const struct work *work)
{
    struct node *start = join(snapshot, work->after, NULL);
    struct node *node = graph_add(snapshot->graph, NODE_ALL, snapshot->party);
    node->proof = PROOF_SETTLED;
    if (start) {
        graph_link(node, start);
    }
    for (guint i = 0; i < work->operations->len; i++) {
        const struct call *call = &g_array_index(work->operations, struct call, i);
        struct operation operations[MOST_OPERATIONS];
        if (!operations_of_call(call, operations)) {
            graph_link(node, unknown_end(snapshot->graph, "the communicator of %s is not on record",
                                         call->site->name));
            continue;
        }
        struct recent *recent = snapshot_recent(snapshot, &operations[0]);
        recent->pending = true;
        recent->start = start;
        recent->peers = node;
        recent->size = nccl_comm_size(call);
    }
    return node;
}

static struct node *own_end(const struct snapshot *snapshot, const struct work *work)
{
    if (work->kind == WORK_ORDER || work->inside_mpi) {
        return NULL;
    }
    if (work->kind == WORK_GRAPH && snapshot->model->streams.captured_nccl) {
        return unknown_end(
            snapshot->graph,
            "a CUDA graph that may hold NCCL operations is pending, and those are not followed");
    }
    if (work->kind == WORK_KERNEL &&
        text_matches_any(work_name(work), (const char *const[]){"*ncclDevKernel*", "*ncclKernel*", NULL})) {
        return unknown_end(
            snapshot->graph,
            "a kernel of an NCCL that is linked statically is pending, and its calls are not seen");
    }
    return snapshot->party->gpu;
}

static void keep_work(const struct snapshot *snapshot)
{
    const struct model *model = snapshot->model;
    GArray *kept = snapshot->party->work;
    g_autoptr(GArray) kernels = kernels_pending(&model->streams);
    for (guint i = 0; i < kernels->len && kept->len < MOST_WORK_KEPT; i++) {
        const struct queued_kernel *kernel = &g_array_index(kernels, struct queued_kernel, i);
        struct pending_work work = {quote_call(model, &kernel->launch), kernel->name, kernel->count,
                                    kernel->launch.site->api != API_NCCL};
        g_array_append_val(kept, work);
    }
    for (const GList *link = model->streams.pending.tail; link && kept->len == 0; link = link->prev) {
        const struct work *other = link->data;
        if (other->kind != WORK_ORDER && !other->inside_mpi) {
            struct pending_work work = {quote_call(model, &other->call), work_name(other), 1, false};
            g_array_append_val(kept, work);
        }
    }
}

void snapshot_gpu_work(const struct snapshot *snapshot)
{
    for (const GList *link = snapshot->model->streams.pending.head; link; link = link->next) {
        const struct work *work = link->data;
        g_hash_table_insert(snapshot->work_nodes, link->data,
                            work->kind == WORK_NCCL ? nccl_node(snapshot, work)
                                                    : join(snapshot, work->after, own_end(snapshot, work)));
    }
    if (!snapshot->party->process.exit_ns) {
        keep_work(snapshot);
    }
}

struct node *snapshot_awaited_work(const struct snapshot *snapshot, const struct call *call)
{
    g_autoptr(GPtrArray) awaited = streams_awaited(&snapshot->model->streams, call);
    return join(snapshot, awaited, NULL);
}

static void add(struct activity *activity, struct need need, int alternative)
{
    need.alternative = alternative;
    g_array_append_val(activity->needs, need);
}

/* The end of a group has no communicator, and may be waiting on any. */
static bool concerns(const struct call *call, uint64_t comm)
{
    return call_is(call, "ncclGroupEnd") || call_comm_id(call) == comm;
}

static void add_nccl_needs(const struct snapshot *snapshot, struct activity *activity,
                           const struct call *call, int alternative)
{
    const GArray *members = snapshot->party->nccl_members;
    for (guint i = 0; i < members->len; i++) {
        const struct nccl_member *member = &g_array_index(members, struct nccl_member, i);
        if (concerns(call, member->comm) && member->rank >= 0 && !member->destroyed && member->joining) {
            add(activity,
                (struct need){.kind = NEED_NCCL,
                              .size = member->size,
                              .channel = {member->comm, CHANNEL_NCCL_COLLECTIVE, CHANNEL_NONE, member->rank}},
                alternative);
        }
    }
    struct operation operations[MOST_OPERATIONS];
    if (!call_has_class(call, CLASS_QUEUED) && operations_of_call(call, operations)) {
        add(activity,
            (struct need){.kind = NEED_NCCL,
                          .size = nccl_comm_size(call),
                          .channel = operations[0].channel,
                          .number = operations[0].number,
                          .collective = collective_of(&snapshot->model->comms, call)},
            alternative);
    }
    g_autoptr(GPtrArray) works = g_ptr_array_new();
    for (const GList *link = snapshot->model->streams.pending.head; link; link = link->next) {
        const struct work *work = link->data;
        if (work->kind == WORK_NCCL && concerns(call, call_comm_id(&work->call))) {
            g_ptr_array_add(works, link->data);
        }
    }
    struct node *work = join(snapshot, works, NULL);
    if (work) {
        add(activity, (struct need){.kind = NEED_NODE, .node = work}, alternative);
    }
}

void snapshot_gpu_needs(const struct snapshot *snapshot, struct activity *activity, const struct call *call,
                        int *alternative)
{
    if (call->site->api == API_NCCL) {
        add_nccl_needs(snapshot, activity, call, (*alternative)++);
        return;
    }
    struct node *work = snapshot_awaited_work(snapshot, call);
    if (work) {
        add(activity, (struct need){.kind = NEED_NODE, .node = work}, (*alternative)++);
    }
    activity->waits_for_gpu |= call_has_class(call, CLASS_SYNC);
    activity->may_just_be_slow |= call_sync_scope(call) == SYNC_NOTHING;
}
