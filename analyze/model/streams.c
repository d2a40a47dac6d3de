#include "analyze/model/streams.h"

#include "analyze/base/table.h"
#include "analyze/model/stream_calls.h"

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

void streams_init(struct streams *streams, bool launches_block)
{
    *streams = (struct streams){
        .streams = table_new(free_stream),
        .defaults = table_new(free_stream),
        .busy = g_hash_table_new(NULL, NULL),
        .events = table_new(free_event),
        .groups = table_new((GDestroyNotify)g_array_unref),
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
    g_hash_table_unref(streams->busy);
    g_hash_table_unref(streams->defaults);
    g_hash_table_unref(streams->streams);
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

static struct stream *stream_of(const struct streams *streams, const struct call *call)
{
    return find_stream(streams, call_stream(call), call_device(call), call->thread);
}

bool streams_capture_call(const struct streams *streams, const struct call *call)
{
    return stream_of(streams, call)->capture != 0;
}

/* The last pending work of the stream, and of those that it takes turns with. */
static void add_ahead(const struct streams *streams, const struct stream *stream, GPtrArray *ahead)
{
    GHashTableIter busy;
    g_hash_table_iter_init(&busy, streams->busy);
    for (void *key; g_hash_table_iter_next(&busy, &key, NULL);) {
        const struct stream *other = key;
        bool takes_turns = other->device == stream->device && (other->legacy || stream->legacy) &&
                           !other->non_blocking && !stream->non_blocking;
        if (!work_is_pending(other->last)) {
            g_hash_table_iter_remove(&busy);
        } else if (other == stream || takes_turns) {
            g_ptr_array_add(ahead, other->last);
        }
    }
}

static struct work *queue(struct streams *streams, struct stream *stream, const struct call *call,
                          enum work_kind kind)
{
    g_autoptr(GPtrArray) ahead = g_ptr_array_new();
    add_ahead(streams, stream, ahead);
    struct work *work = work_queue(&streams->pending, call, kind, stream->device);
    for (guint i = 0; i < ahead->len; i++) {
        work_follow(work, ahead->pdata[i]);
    }
    work_hold(&stream->last, work);
    g_hash_table_add(streams->busy, stream);
    return work;
}

/* Makes work wait for every stream of a device. */
static void follow_device(const struct streams *streams, struct work *work, int device)
{
    GHashTableIter busy;
    g_hash_table_iter_init(&busy, streams->busy);
    for (void *key; g_hash_table_iter_next(&busy, &key, NULL);) {
        const struct stream *stream = key;
        if (stream->device == device) {
            work_follow(work, stream->last);
        }
    }
}

static void join_devices(struct streams *streams, struct work *copy)
{
    const struct buffer *ends = copy->call.payload->buffers;
    follow_device(streams, copy, ends[0].device);
    follow_device(streams, copy, ends[1].device);
    for (int i = 0; i < 2; i++) {
        struct stream *legacy = find_stream(streams, STREAM_LEGACY, ends[i].device, 0);
        work_follow(queue(streams, legacy, &copy->call, WORK_ORDER), copy);
    }
}

/* The driver's calls can name a context other than the current one. */
static bool is_covered(const struct work *work, int device, uint64_t context)
{
    return work->device == device || (context && work->call.payload->context == context);
}

GPtrArray *streams_awaited(const struct streams *streams, const struct call *call)
{
    GPtrArray *awaited = g_ptr_array_new();
    enum sync_scope scope = call_sync_scope(call);
    if (scope == SYNC_EVENT) {
        const struct event *event = table_get(streams->events, (int64_t)call_event(call));
        if (event && work_is_pending(event->work)) {
            g_ptr_array_add(awaited, event->work);
        }
    } else if (scope == SYNC_STREAM) {
        add_ahead(streams, stream_of(streams, call), awaited);
    } else {
        int device = call_int(call, "dev", call_device(call));
        uint64_t context = call_handle(call, "ctx");
        for (const GList *link = streams->pending.head; link; link = link->next) {
            if (is_covered(link->data, device, context)) {
                g_ptr_array_add(awaited, link->data);
            }
        }
    }
    return awaited;
}

static void synchronize(struct streams *streams, const struct call *call)
{
    g_autoptr(GPtrArray) awaited = streams_awaited(streams, call);
    /* Finishing one can release another that the array still names. */
    struct work *all = work_queue(&streams->pending, call, WORK_ORDER, NO_DEVICE);
    for (guint i = 0; i < awaited->len; i++) {
        work_follow(all, awaited->pdata[i]);
    }
    work_finish(&streams->pending, all);
}

static void start_operations(struct streams *streams, const struct call *calls, guint count)
{
    g_autoptr(GHashTable) started = g_hash_table_new(NULL, NULL); /* a set of streams */
    for (guint i = 0; i < count; i++) {
        struct stream *stream = stream_of(streams, &calls[i]);
        if (stream->capture) {
            streams->captured_nccl = true;
            continue;
        }
        if (g_hash_table_add(started, stream)) {
            queue(streams, stream, &calls[i], WORK_NCCL)->operations =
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

static void feed_nccl(struct streams *streams, const struct call *call)
{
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

static void leave_capture(void *key __attribute__((unused)), void *data, void *capture)
{
    struct stream *stream = data;
    stream->capture = stream->capture == *(const int64_t *)capture ? 0 : stream->capture;
}

static void end_capture(struct streams *streams, const struct call *call)
{
    int64_t capture = stream_of(streams, call)->capture;
    g_hash_table_foreach(streams->streams, leave_capture, &capture);
    g_hash_table_foreach(streams->defaults, leave_capture, &capture);
}

static void feed_object(struct streams *streams, const struct call *call)
{
    const char *name = call->site->name;
    if (strstr(name, "StreamCreate")) {
        make_stream(streams, call, call_handle(call, "pStream") | call_handle(call, "phStream"));
    } else if (strstr(name, "StreamBeginCapture")) {
        stream_of(streams, call)->capture = call->id;
    } else if (strstr(name, "EventCreate")) {
        struct event event = {.made = *call};
        table_set(streams->events, (int64_t)(call_event(call) | call_handle(call, "phEvent")),
                  g_memdup2(&event, sizeof event));
    }
}

static void feed_event(struct streams *streams, const struct call *call)
{
    struct event *event = table_claim(streams->events, (int64_t)call_event(call), sizeof *event);
    struct stream *stream = stream_of(streams, call);
    if (strstr(call->site->name, "Record")) {
        event->capture = stream->capture;
        work_hold(&event->work, stream->capture ? NULL : queue(streams, stream, call, WORK_ORDER));
        if (event->work && strstr(call->site->name, "Ctx")) {
            follow_device(streams, event->work, stream->device);
        }
    } else if (event->capture) {
        stream->capture = event->capture;
    } else if (!stream->capture && work_is_pending(event->work)) {
        work_follow(queue(streams, stream, call, WORK_ORDER), event->work);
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
    struct stream *stream = stream_of(streams, call);
    if (stream->capture) {
        return;
    }
    struct work *work = queue(streams, stream, call, kind_of(call));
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
}

void streams_feed(struct streams *streams, const struct call *call, bool inside_mpi)
{
    if (call->site->api == API_NCCL) {
        feed_nccl(streams, call);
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
