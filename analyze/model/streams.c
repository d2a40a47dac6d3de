#include "analyze/model/streams.h"

#include "analyze/base/table.h"
#include "analyze/model/stream_calls.h"
#include "analyze/model/stream_order.h"

#include <string.h>

static void free_stream(void *stream)
{
    work_hold(&((struct stream *)stream)->last, NULL);
    g_free(stream);
}

static void free_event(void *event)
{
    work_hold(&((struct event *)event)->work, NULL);
    g_free(event);
}

void streams_init(struct streams *streams, const struct devices *devices, bool launches_block)
{
    *streams = (struct streams){
        .streams = table_new(free_stream),
        .defaults = table_new(free_stream),
        .fronts = table_new(front_free),
        .captures = g_hash_table_new(NULL, NULL),
        .events = table_new(free_event),
        .groups = table_new((GDestroyNotify)g_array_unref),
        .devices = devices,
        .launches_block = launches_block,
    };
}

void streams_finish_all(struct streams *streams)
{
    while (streams->pending.tail) {
        work_finish(&streams->pending, streams->pending.tail->data);
    }
}

void streams_clear(struct streams *streams)
{
    streams_finish_all(streams);
    g_hash_table_unref(streams->groups);
    g_hash_table_unref(streams->events);
    g_hash_table_unref(streams->captures);
    g_hash_table_unref(streams->fronts);
    g_hash_table_unref(streams->defaults);
    g_hash_table_unref(streams->streams);
}

/* Makes work wait for every stream of a device. */
static void follow_device(const struct streams *streams, struct work *work, int device)
{
    g_autoptr(GPtrArray) ahead = g_ptr_array_new();
    stream_add_all(streams, device, ahead);
    work_follow_all(work, ahead);
}

static void join_devices(struct streams *streams, struct work *copy)
{
    const struct buffer *ends = copy->call.payload->buffers;
    follow_device(streams, copy, ends[0].device);
    follow_device(streams, copy, ends[1].device);
    for (int i = 0; i < 2; i++) {
        struct stream *legacy = stream_legacy(streams, ends[i].device);
        work_follow(stream_queue(streams, legacy, &copy->call, WORK_ORDER), copy);
    }
}

/* CUDA does not say whether a copy or a free waits on the current GPU or on its memory's, so both count. */
static void synchronize(struct streams *streams, const struct call *call)
{
    g_autoptr(GPtrArray) awaited = streams_awaited(streams, call);
    for (int i = 0; i < call->payload->buffer_count && call_has_class(call, CLASS_BLOCKING); i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (buffer->kind == MEMORY_DEVICE && call_has_class(call, CLASS_FREE)) {
            stream_add_all(streams, buffer->device, awaited);
        } else if (buffer->kind == MEMORY_DEVICE && call_stream(call) == STREAM_LEGACY) {
            stream_add_ahead(streams, stream_legacy(streams, buffer->device), awaited);
        }
    }
    work_finish_all(&streams->pending, awaited);
}

/* If it began among dropped calls, what went into the graph has been taken for work. */
static void end_capture(struct streams *streams, const struct call *call)
{
    const struct stream *stream = stream_of_call(streams, call);
    if (!g_hash_table_remove(streams->captures, (void *)stream->capture)) {
        work_finish(&streams->pending, stream->last);
    }
}

static void make_stream(struct streams *streams, const struct call *call, uint64_t handle)
{
    const char *flags = call_string(call, "flags") ? call_string(call, "flags") : call_string(call, "Flags");
    struct stream *stream = table_claim(streams->streams, (int64_t)handle, sizeof *stream);
    *stream = (struct stream){
        .made = *call,
        .last = stream->last, /* a destroyed stream with this handle may have left work to wait for */
        .device = call->payload->device,
        .non_blocking = flags && (strstr(flags, "NonBlocking") || strstr(flags, "NON_BLOCKING")),
    };
}

static void feed_object(struct streams *streams, const struct call *call)
{
    const char *name = call->site->name;
    if (strstr(name, "StreamCreate")) {
        make_stream(streams, call, call_handle(call, "pStream") | call_handle(call, "phStream"));
    } else if (strstr(name, "StreamBeginCapture")) {
        stream_of_call(streams, call)->capture = call->id;
        g_hash_table_add(streams->captures, (void *)call->id);
    } else if (strstr(name, "EventCreate")) {
        /* Its work stays: another thread may wait for the handle's last owner while this call is under way.
         */
        int64_t handle = (int64_t)(call_event(call) | call_handle(call, "phEvent"));
        ((struct event *)table_claim(streams->events, handle, sizeof(struct event)))->made = *call;
    }
}

static void feed_event(struct streams *streams, const struct call *call)
{
    struct event *event = table_claim(streams->events, (int64_t)call_event(call), sizeof *event);
    struct stream *stream = stream_of_call(streams, call);
    bool captured = stream_is_captured(streams, stream);
    if (strstr(call->site->name, "Record")) {
        event->capture = stream->capture;
        work_hold(&event->work, captured ? NULL : stream_queue(streams, stream, call, WORK_ORDER));
        if (event->work && strstr(call->site->name, "Ctx")) {
            follow_device(streams, event->work, stream->device);
        }
    } else if (g_hash_table_contains(streams->captures, (void *)event->capture)) {
        stream->capture = event->capture;
    } else if (!captured && work_is_pending(event->work)) {
        work_follow(stream_queue(streams, stream, call, WORK_ORDER), event->work);
    }
}

/* It succeeds only when both events have happened. */
static void feed_elapsed_time(struct streams *streams, const struct call *call)
{
    static const char *const parameters[] = {"start", "end", "hStart", "hEnd"};
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        const struct event *event = table_get(streams->events, (int64_t)call_handle(call, parameters[i]));
        work_finish(&streams->pending, event ? event->work : NULL);
    }
}

static enum work_kind kind_of(const struct call *call)
{
    if (call_has_class(call, CLASS_LAUNCH)) {
        return strstr(call->site->name, "Graph") ? WORK_GRAPH : WORK_KERNEL;
    }
    if (call_has_class(call, CLASS_COPY | CLASS_SET)) {
        return WORK_TRANSFER;
    }
    return call_has_class(call, CLASS_ALLOCATE | CLASS_FREE) ? WORK_ORDER : WORK_OTHER;
}

static void feed_work(struct streams *streams, const struct call *call, bool inside_mpi)
{
    struct stream *stream = stream_of_call(streams, call);
    if (stream_is_captured(streams, stream)) {
        return;
    }
    struct work *work = stream_queue(streams, stream, call, kind_of(call));
    work->inside_mpi = inside_mpi;
    if (call_joins_devices(call)) {
        join_devices(streams, work);
    } else if ((work->kind == WORK_OTHER || work->kind == WORK_GRAPH) && call_signals_host(call)) {
        work_signal(work);
    }
    bool waits = work->kind == WORK_KERNEL ? streams->launches_block : call_sync_scope(call) == SYNC_STREAM;
    if (waits && call->finished) {
        work_finish(&streams->pending, work);
    }
    if (waits && call->finished && call_has_class(call, CLASS_BLOCKING)) {
        synchronize(streams, call);
    }
}

void streams_feed(struct streams *streams, const struct call *call, bool inside_mpi)
{
    if (call->site->api == API_NCCL) {
        streams_feed_nccl(streams, call);
    } else if (call->site->classes == 0 && strstr(call->site->name, "StreamEndCapture")) {
        end_capture(streams, call); /* also when it fails */
    } else if (call->finished && !call_succeeded(call)) {
        return;
    } else if (call->site->classes == 0) {
        feed_object(streams, call);
    } else if (call->site->classes == CLASS_QUEUED && call_event(call)) {
        feed_event(streams, call);
    } else if (call_has_class(call, CLASS_QUEUED | CLASS_COPY)) {
        feed_work(streams, call, inside_mpi);
    } else if (call_succeeded(call) && g_str_has_suffix(call->site->name, "EventElapsedTime")) {
        feed_elapsed_time(streams, call);
    } else if (call->finished && streams->pending.length > 0 && call_sync_scope(call) != SYNC_NOTHING) {
        synchronize(streams, call);
    }
}
