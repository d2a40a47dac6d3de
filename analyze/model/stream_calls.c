#include "analyze/model/stream_calls.h"

#include "analyze/base/text.h"

static const json_t *stream_argument(const struct call *call)
{
    const json_t *config = call_value(call, "config");
    const json_t *holder = config ? config : call_args(call);
    const json_t *stream = json_object_get(holder, "stream");
    return stream ? stream : json_object_get(holder, "hStream");
}

uint64_t call_stream(const struct call *call)
{
    const json_t *argument = stream_argument(call);
    if (value_handle(argument)) {
        return value_handle(argument);
    }
    const char *name = json_string_value(argument);
    bool per_thread_build =
        g_str_has_suffix(call->site->symbol, "_ptsz") || g_str_has_suffix(call->site->symbol, "_ptds");
    bool per_thread = g_strcmp0(name, "cudaStreamPerThread") == 0 ||
                      (per_thread_build && g_strcmp0(name, "cudaStreamLegacy") != 0);
    return per_thread ? STREAM_PER_THREAD : STREAM_LEGACY;
}

uint64_t call_event(const struct call *call)
{
    return call_handle(call, "event") | call_handle(call, "hEvent");
}

int call_device(const struct call *call)
{
    int device = call->payload->device;
    return call->site->api == API_NCCL ? (int)detail_int(call, "comm_device", device) : device;
}

bool call_joins_devices(const struct call *call)
{
    const struct buffer *buffers = call->payload->buffers;
    return call_has_class(call, CLASS_COPY) && call_has_class(call, CLASS_BLOCKING) &&
           call->payload->buffer_count == 2 && buffers[0].kind == MEMORY_DEVICE &&
           buffers[1].kind == MEMORY_DEVICE &&
           (buffers[0].device != call_device(call) || buffers[1].device != call_device(call));
}

bool call_signals_host(const struct call *call)
{
    static const char *const names[] = {"*LaunchHostFunc",    "*StreamAddCallback", "cuStreamWriteValue*",
                                        "cuStreamBatchMemOp", "*GraphLaunch",       NULL};
    return text_matches_any(call->site->name, names);
}

/*
 * A blocking copy waits unless it stays on GPUs. One from pageable memory may leave its last bytes in
 * flight, which is ignored. An asynchronous copy waits if it ends in pageable memory or stays on the host.
 */
static bool copy_waits(const struct call *call)
{
    bool touches_host = false;
    bool writes_pageable = false;
    int host_ends = 0;
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        touches_host |= buffer->kind != MEMORY_DEVICE;
        writes_pageable |= buffer->kind == MEMORY_HOST && buffer->access == ACCESS_WRITE;
        host_ends += buffer->kind == MEMORY_HOST || buffer->kind == MEMORY_PINNED;
    }
    return call_has_class(call, CLASS_BLOCKING)
               ? touches_host
               : writes_pageable || (host_ends == 2 && call->payload->buffer_count == 2);
}

static bool fill_waits(const struct call *call)
{
    return !stream_argument(call) && call->payload->buffer_count > 0 &&
           (call->payload->buffers[0].kind == MEMORY_PINNED ||
            call->payload->buffers[0].kind == MEMORY_MANAGED);
}

bool call_ends_context(const struct call *call)
{
    static const char *const names[] = {"cudaDeviceReset", "cudaThreadExit", "cuDevicePrimaryCtxReset",
                                        "cuCtxDestroy", NULL};
    return call_has_class(call, CLASS_SELECT) && text_matches_any(call->site->name, names);
}

/* cudaFree(0) only starts the runtime. */
static bool free_waits(const struct call *call)
{
    return call_has_class(call, CLASS_BLOCKING) && call->payload->buffer_count > 0 &&
           call->payload->buffers[0].address != 0 && !call_is(call, "cuMemUnmap");
}

enum sync_scope call_sync_scope(const struct call *call)
{
    if (call_has_class(call, CLASS_SYNC)) {
        return call_event(call) ? SYNC_EVENT : stream_argument(call) ? SYNC_STREAM : SYNC_DEVICE;
    }
    if (call_has_class(call, CLASS_COPY | CLASS_SET)) {
        return (call_has_class(call, CLASS_COPY) ? copy_waits(call) : fill_waits(call)) ? SYNC_STREAM
                                                                                        : SYNC_NOTHING;
    }
    return (call_has_class(call, CLASS_FREE) && free_waits(call)) || call_ends_context(call) ? SYNC_DEVICE
                                                                                             : SYNC_NOTHING;
}
