/* NCCL's operations as work on streams. */
#include "analyze/base/table.h"
#include "analyze/model/stream_order.h"

static void start_operations(struct streams *streams, const struct call *calls, guint count)
{
    g_autoptr(GHashTable) started = g_hash_table_new(NULL, NULL); /* a set of streams */
    for (guint i = 0; i < count; i++) {
        struct stream *stream = stream_of_call(streams, &calls[i]);
        if (stream_is_captured(streams, stream)) {
            streams->captured_nccl = true;
            continue;
        }
        if (g_hash_table_add(started, stream)) {
            stream_queue(streams, stream, &calls[i], WORK_NCCL)->operations =
                g_array_new(FALSE, FALSE, sizeof *calls);
        }
        g_array_append_val(stream->last->operations, calls[i]);
    }
}

/* A call that has not returned counts: NCCL connects to its peers inside the first that needs them. */
guint streams_nccl_started(const struct streams *streams, const struct call *call,
                           const struct call **started)
{
    const GArray *group = table_get(streams->groups, call->thread);
    *started = call;
    if (call_failed(call)) {
        return 0;
    }
    if (group && detail_int(call, "group_depth", 0) == 1 && call_is(call, "ncclGroupEnd")) {
        *started = (const struct call *)(void *)group->data;
        return group->len;
    }
    return call_has_class(call, CLASS_QUEUED) && detail_int(call, "group", 0) == 0;
}

static void finish_operations(struct streams *streams, uint64_t comm)
{
    g_autoptr(GPtrArray) flushed = g_ptr_array_new();
    for (const GList *link = streams->pending.head; link; link = link->next) {
        const struct work *work = link->data;
        if (work->kind == WORK_NCCL && call_comm_id(&work->call) == comm) {
            g_ptr_array_add(flushed, link->data);
        }
    }
    work_finish_all(&streams->pending, flushed);
}

void streams_feed_nccl(struct streams *streams, const struct call *call)
{
    bool flushes = call_is(call, "ncclCommDestroy") || call_is(call, "ncclCommFinalize");
    if (flushes && call_succeeded(call) && call_comm_id(call)) {
        finish_operations(streams, call_comm_id(call));
    }
    const struct call *started = NULL;
    guint count = streams_nccl_started(streams, call, &started);
    if (count > 0) {
        start_operations(streams, started, count);
    }
    if (detail_int(call, "group_depth", 0) == 1) {
        g_hash_table_remove(streams->groups, (void *)call->thread);
    } else if (count == 0 && call_has_class(call, CLASS_QUEUED) && !call_failed(call)) {
        GArray *group = table_get(streams->groups, call->thread);
        if (!group) {
            group = g_array_new(FALSE, FALSE, sizeof *call);
            table_set(streams->groups, call->thread, group);
        }
        g_array_append_val(group, *call);
    }
}
