/* What a CUDA or NCCL call's arguments say about streams. */
#ifndef P2PTRACE_ANALYZE_STREAM_CALLS_H
#define P2PTRACE_ANALYZE_STREAM_CALLS_H

#include "analyze/trace/call.h"

/* The handles of the default streams, which each device has. */
enum {
    STREAM_LEGACY = 1,
    STREAM_PER_THREAD = 2,
};

/* The stream that the call names, or else the default one that its build uses. */
uint64_t call_stream(const struct call *call);

/* The event that it records, waits for or destroys; 0 for none. */
uint64_t call_event(const struct call *call);

/* The device that its work goes to, unless it names a stream of another. */
int call_device(const struct call *call);

/* Whether it is a copy between GPUs with no stream of its own, which takes turns with all work on both. */
bool call_joins_devices(const struct call *call);

/* Whether the host can see its work happen without asking CUDA. A graph may hold such work. */
bool call_signals_host(const struct call *call);

/* Whether it destroys a context or resets a device. */
bool call_ends_context(const struct call *call);

/* What has finished when a call succeeds. */
enum sync_scope {
    SYNC_NOTHING,
    SYNC_EVENT,
    SYNC_STREAM, /* its own work too, if it queues any */
    SYNC_DEVICE,
};

enum sync_scope call_sync_scope(const struct call *call);

#endif
