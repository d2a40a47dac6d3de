/* Streams and events. Unless it is in the backlog, work takes effect at once, and only its completion is put
 * off. */
#include <time.h>

#include "driver.h"

static CUstream new_stream(CUcontext context, bool blocking)
{
    CUstream stream = allocate_zeroed(sizeof *stream);
    *stream = (struct CUstream_st){.kind = STREAM, .context = context, .blocking = blocking};
    return stream;
}

static bool is_default_stream(CUstream handle)
{
    return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

static CUstream default_stream(CUcontext context, bool per_thread)
{
    static _Thread_local struct {
        CUstream stream;
        unsigned context_id;
    } own[MAX_DEVICES];

    if (per_thread) {
        if (own[context->device].context_id != context->id) {
            own[context->device].context_id = context->id;
            own[context->device].stream = new_stream(context, true);
        }
        return own[context->device].stream;
    }
    if (!context->legacy_stream) {
        context->legacy_stream = new_stream(context, true);
    }
    return context->legacy_stream;
}

CUresult stream_resolve(CUstream *stream)
{
    if (is_default_stream(*stream)) {
        CUcontext context = context_current();
        TRY(context_check(context));
        *stream = default_stream(context, *stream ? *stream == CU_STREAM_PER_THREAD : per_thread_call);
    }
    TRY(handle_check(*stream, STREAM));
    return context_check((*stream)->context);
}

bool stream_is_held(CUstream stream)
{
    return !capture_is_open(stream->capture) && backlog_holds(stream->context, stream, UINT64_MAX);
}

static CUresult run_event_wait(const struct work *work, CUcontext context __attribute__((unused)))
{
    CUstream awaited = work->awaited_stream;
    return backlog_holds(awaited->context, awaited, work->awaited_ticket) ? CUDA_ERROR_NOT_READY
                                                                          : CUDA_SUCCESS;
}

CUresult stream_submit(CUstream stream, const struct work *work)
{
    TRY(stream_resolve(&stream));
    if (capture_is_open(stream->capture)) {
        return capture_add(stream->capture, work);
    }
    bool may_wait = work->state || work->run == run_event_wait || stream_is_held(stream);
    if (work->run && !may_wait) {
        TRY(work->run(work, stream->context));
    }
    stream->last_ticket = ++stream->context->last_ticket;
    stream->polls = 0;
    if (may_wait) {
        backlog_add(stream, work);
    }
    return CUDA_SUCCESS;
}

static bool is_retired(CUstream stream, uint64_t ticket)
{
    return ticket <= stream->retired || ticket <= stream->context->retired ||
           (stream->blocking && ticket <= stream->context->retired_if_blocking);
}

static CUresult retire(CUstream stream, uint64_t ticket)
{
    CUcontext context = stream->context;
    backlog_wait(context, stream, ticket);
    if (ticket > stream->retired) {
        stream->retired = ticket;
    }
    /* Work on the legacy stream starts only after what other blocking streams had queued. */
    if (stream == context->legacy_stream && ticket > context->retired_if_blocking) {
        context->retired_if_blocking = ticket;
    }
    return context_after_wait(context);
}

static CUresult poll_ticket(CUstream stream, uint64_t ticket, int *polls)
{
    if (backlog_holds(stream->context, stream, ticket)) {
        return CUDA_ERROR_NOT_READY;
    }
    if (!is_retired(stream, ticket) && *polls < settings()->pending) {
        ++*polls;
        return CUDA_ERROR_NOT_READY;
    }
    return retire(stream, ticket);
}

CUresult wait_for(CUresult queued)
{
    TRY(queued);
    return sim_cuStreamSynchronize(NULL);
}

CUresult sim_cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    REQUIRE(phStream && Flags <= CU_STREAM_NON_BLOCKING);
    *phStream = new_stream(context_current(), Flags == CU_STREAM_DEFAULT);
    return CUDA_SUCCESS;
}

CUresult sim_cuStreamCreateWithPriority(CUstream *phStream, unsigned flags,
                                        int priority __attribute__((unused)))
{
    return sim_cuStreamCreate(phStream, flags);
}

CUresult sim_cuStreamDestroy_v2(CUstream hStream)
{
    if (is_default_stream(hStream)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    TRY(stream_resolve(&hStream));
    hStream->kind = DESTROYED;
    return CUDA_SUCCESS;
}

CUresult sim_cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    REQUIRE(pctx);
    TRY(stream_resolve(&hStream));
    *pctx = hStream->context;
    return CUDA_SUCCESS;
}

CUresult sim_cuStreamQuery(CUstream hStream)
{
    TRY(stream_resolve(&hStream));
    TRY(capture_forbid(hStream->capture));
    return poll_ticket(hStream, hStream->last_ticket, &hStream->polls);
}

CUresult sim_cuStreamSynchronize(CUstream hStream)
{
    TRY(stream_resolve(&hStream));
    TRY(capture_forbid(hStream->capture));
    return retire(hStream, hStream->context->last_ticket);
}

static CUresult event_check(CUevent event)
{
    TRY(handle_check(event, EVENT));
    return context_check(event->context);
}

CUresult sim_cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    REQUIRE(Flags <= 1);
    TRY(stream_resolve(&hStream));
    TRY(event_check(hEvent));
    if (capture_is_open(hEvent->capture)) {
        hStream->capture = hEvent->capture;
        return CUDA_SUCCESS;
    }
    bool happened = !hEvent->stream || is_retired(hEvent->stream, hEvent->ticket);
    struct work wait = {
        .run = run_event_wait, .awaited_stream = hEvent->stream, .awaited_ticket = hEvent->ticket};
    return happened ? CUDA_SUCCESS : stream_submit(hStream, &wait);
}

CUresult sim_cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    REQUIRE(phEvent && Flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS));
    REQUIRE(!(Flags & CU_EVENT_INTERPROCESS) || (Flags & CU_EVENT_DISABLE_TIMING));
    *phEvent = allocate_zeroed(sizeof **phEvent);
    **phEvent = (struct CUevent_st){.kind = EVENT, .context = context_current(), .flags = Flags};
    return CUDA_SUCCESS;
}

CUresult sim_cuEventDestroy_v2(CUevent hEvent)
{
    TRY(event_check(hEvent));
    hEvent->kind = DESTROYED;
    return CUDA_SUCCESS;
}

CUresult sim_cuEventRecord(CUevent hEvent, CUstream hStream)
{
    TRY(stream_resolve(&hStream));
    TRY(event_check(hEvent));
    if (hEvent->context != hStream->context) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    hEvent->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    hEvent->stream = hStream;
    hEvent->ticket = hStream->last_ticket;
    hEvent->capture = hStream->capture;
    hEvent->polls = 0;
    return CUDA_SUCCESS;
}

CUresult sim_cuEventRecordWithFlags(CUevent hEvent, CUstream hStream, unsigned flags)
{
    REQUIRE(flags <= 1);
    return sim_cuEventRecord(hEvent, hStream);
}

CUresult sim_cuEventQuery(CUevent hEvent)
{
    TRY(event_check(hEvent));
    return hEvent->stream ? poll_ticket(hEvent->stream, hEvent->ticket, &hEvent->polls) : CUDA_SUCCESS;
}

CUresult sim_cuEventSynchronize(CUevent hEvent)
{
    TRY(event_check(hEvent));
    return hEvent->stream ? retire(hEvent->stream, hEvent->ticket) : CUDA_SUCCESS;
}

static CUresult timed_event_check(CUevent event)
{
    TRY(event_check(event));
    if (!event->stream || (event->flags & CU_EVENT_DISABLE_TIMING)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    return sim_cuEventQuery(event);
}

CUresult sim_cuEventElapsedTime_v2(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    REQUIRE(pMilliseconds);
    TRY(timed_event_check(hStart));
    TRY(timed_event_check(hEnd));
    if (hStart->context != hEnd->context) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    *pMilliseconds = (float)(hEnd->milliseconds - hStart->milliseconds);
    return CUDA_SUCCESS;
}

SAME_AS(sim_cuEventElapsedTime, sim_cuEventElapsedTime_v2);
