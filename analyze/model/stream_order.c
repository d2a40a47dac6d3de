#include "analyze/model/stream_order.h"

#include "analyze/base/table.h"
#include "analyze/model/stream_calls.h"

/* Sets of the last work on a device's streams, so that no call has to look at all work or all streams. */
struct front {
    GHashTable *all;
    GHashTable *blocking; /* on those that take turns with the legacy stream, since its own last */
};

void front_free(void *front)
{
    g_hash_table_unref(((struct front *)front)->all);
    g_hash_table_unref(((struct front *)front)->blocking);
    g_free(front);
}

static struct front *front_of(const struct streams *streams, int device)
{
    struct front *front = table_claim(streams->fronts, device, sizeof *front);
    if (!front->all) {
        front->all = g_hash_table_new_full(NULL, NULL, g_rc_box_release, NULL);
        front->blocking = g_hash_table_new_full(NULL, NULL, g_rc_box_release, NULL);
    }
    return front;
}

static struct stream *find_stream(const struct streams *streams, uint64_t handle, int device, int64_t thread)
{
    bool is_default = handle == STREAM_LEGACY || handle == STREAM_PER_THREAD;
    GHashTable *table = is_default ? streams->defaults : streams->streams;
    int64_t key = is_default ? table_pair(device, handle == STREAM_LEGACY ? 0 : thread) : (int64_t)handle;
    struct stream *stream = table_get(table, key);
    if (!stream) {
        stream = table_claim(table, key, sizeof *stream);
        *stream = (struct stream){.device = device, .legacy = handle == STREAM_LEGACY};
    }
    return stream;
}

struct stream *stream_of_call(const struct streams *streams, const struct call *call)
{
    return find_stream(streams, call_stream(call), call_device(call), call->thread);
}

struct stream *stream_legacy(const struct streams *streams, int device)
{
    return find_stream(streams, STREAM_LEGACY, device, 0);
}

/* Returns whether the work is done with. */
static gboolean add_if_pending(void *work, void *value __attribute__((unused)), void *ahead)
{
    if (work_is_pending(work)) {
        g_ptr_array_add(ahead, work);
    }
    return !work_is_pending(work);
}

void stream_add_ahead(const struct streams *streams, const struct stream *stream, GPtrArray *ahead)
{
    add_if_pending(stream->last, NULL, ahead);
    if (stream->legacy) {
        g_hash_table_foreach_remove(front_of(streams, stream->device)->blocking, add_if_pending, ahead);
    } else if (!stream->non_blocking) {
        add_if_pending(stream_legacy(streams, stream->device)->last, NULL, ahead);
    }
}

void stream_add_all(const struct streams *streams, int device, GPtrArray *ahead)
{
    g_hash_table_foreach_remove(front_of(streams, device)->all, add_if_pending, ahead);
}

static void advance(GHashTable *set, const struct work *last, struct work *next)
{
    g_hash_table_remove(set, last);
    g_hash_table_add(set, g_rc_box_acquire(next));
}

struct work *stream_queue(struct streams *streams, struct stream *stream, const struct call *call,
                          enum work_kind kind)
{
    g_autoptr(GPtrArray) ahead = g_ptr_array_new();
    stream_add_ahead(streams, stream, ahead);
    struct work *work = work_queue(&streams->pending, call, kind, stream->device);
    work_follow_all(work, ahead);
    const struct front *front = front_of(streams, stream->device);
    advance(front->all, stream->last, work);
    if (stream->legacy) {
        g_hash_table_remove_all(front->blocking);
    } else if (!stream->non_blocking) {
        advance(front->blocking, stream->last, work);
    }
    work_hold(&stream->last, work);
    return work;
}

bool stream_is_captured(const struct streams *streams, const struct stream *stream)
{
    return g_hash_table_contains(streams->captures, (void *)stream->capture);
}

bool streams_capture_call(const struct streams *streams, const struct call *call)
{
    return g_hash_table_size(streams->captures) > 0 &&
           stream_is_captured(streams, stream_of_call(streams, call));
}

GPtrArray *streams_awaited(const struct streams *streams, const struct call *call)
{
    GPtrArray *awaited = g_ptr_array_new();
    enum sync_scope scope = call_sync_scope(call);
    if (scope == SYNC_EVENT) {
        const struct event *event = table_get(streams->events, (int64_t)call_event(call));
        add_if_pending(event ? event->work : NULL, NULL, awaited);
    } else if (scope == SYNC_STREAM) {
        stream_add_ahead(streams, stream_of_call(streams, call), awaited);
    } else {
        /* The driver's calls can name a context other than the current one. */
        int named = devices_of_context(streams->devices, call_handle(call, "ctx"));
        stream_add_all(streams, call_int(call, "dev", named == NO_DEVICE ? call_device(call) : named),
                       awaited);
    }
    return awaited;
}
