#include "analyze/rules/gpu_mpi/transfers.h"

#include "analyze/base/text.h"

const struct buffer *call_device_buffer(const struct call *call)
{
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (buffer->kind == MEMORY_DEVICE && buffer->bytes != 0) {
            return buffer;
        }
    }
    return NULL;
}

bool call_failed_in_transport(const struct call *call)
{
    static const char *const errors[] = {"MPI_ERR_BUFFER",  "MPI_ERR_OTHER",     "MPI_ERR_INTERN",
                                         "MPI_ERR_UNKNOWN", "MPI_ERR_IN_STATUS", "ncclUnhandledCudaError",
                                         "ncclSystemError", "ncclInternalError", NULL};
    if (!call->finished || !call_failed(call)) {
        return false;
    }
    return text_matches_any(call_error_name(call), errors);
}

/* The call that made a request on GPU memory which this call completes, or fails on. Null for none. */
static const struct call *find_given(const struct model *model, const struct call *call)
{
    bool all_known = false;
    g_autoptr(GPtrArray) given = requests_given(&model->requests, call, &all_known);
    for (guint i = 0; i < given->len; i++) {
        const struct request *request = given->pdata[i];
        if (request && call_device_buffer(&request->made) &&
            (call_failed(call) ||
             (request->active && !request->cancelled && call_completes_request(call, i)))) {
            return &request->made;
        }
    }
    return NULL;
}

/* MPI works on all its requests inside any call. */
static const struct call *find_active(const struct model *model)
{
    for (const GList *link = model->requests.live.head; link; link = link->next) {
        const struct request *request = link->data;
        if (request->active && call_device_buffer(&request->made)) {
            return &request->made;
        }
    }
    return NULL;
}

static const struct call *find_posted(const struct model *model, const struct call *call)
{
    if (!call->finished) {
        return find_active(model);
    }
    bool takes_requests = call_has_class(call, CLASS_COMPLETE) || call_starts_requests(call);
    return takes_requests && !call_is_fruitless_poll(call) ? find_given(model, call) : NULL;
}

static bool has_moved_data(const struct call *call)
{
    if (call->site->api == API_NCCL) {
        return call_succeeded(call) && !call_failed(call) && call_class_is_progress(call->site->classes);
    }
    return call_succeeded(call) && (call_has_class(call, CLASS_COMPLETE) ||
                                    !call_has_class(call, CLASS_NONBLOCKING | CLASS_PERSISTENT));
}

void transfers_feed(struct transfers *transfers, const struct model *model, const struct call *call)
{
    const struct call *posted = NULL;
    if (call->site->api == API_NCCL) {
        posted = call;
    } else if (call_device_buffer(call)) {
        posted = call;
        transfers->first = transfers->count++ ? transfers->first : *call;
    } else if (transfers->count) {
        posted = find_posted(model, call);
    }
    if (!posted) {
        return;
    }
    if (has_moved_data(call)) {
        transfers->worked_ns = MAX(transfers->worked_ns, call->end_ns);
    } else if ((!call->finished || call_failed_in_transport(call)) &&
               (!transfers->broken.site || transfers->broken.start_ns < transfers->worked_ns)) {
        transfers->broken = *call;
        transfers->posted = *posted;
        transfers->worked_before_ns = transfers->worked_ns;
    }
}

void transfers_add_setback(struct transfers *transfers, const struct model *model, const struct call *inner)
{
    const struct call *around = inner->depth > 0 ? model_outermost(model, inner) : &(struct call){0};
    bool has_cause = transfers->around.site && transfers->around.id != around->id &&
                     call_failed_in_transport(&transfers->around);
    transfers->recovered |= transfers->setbacks > 0 && transfers->worked_ns >= transfers->setback.start_ns;
    transfers->setbacks++;
    if (!has_cause) {
        transfers->setback = *inner;
        transfers->around = *around;
    }
}

bool call_broke_down(const struct model *model, const struct call *call)
{
    return call->finished ? call_failed(call) : triage_crashed_inside(model, call);
}

bool was_explained(const struct model *model, const struct call *call)
{
    const struct failure *failure = call->finished ? failures_of_call(&model->failures, call) : NULL;
    return failure && failure->finding;
}

static const struct call *find_victim(const struct transfers *transfers, const struct process *process)
{
    const struct call *around = &transfers->around;
    const struct call *broken = &transfers->broken;
    if (around->site && (!around->finished || call_failed_in_transport(around))) {
        return around;
    }
    int64_t since_ns = transfers->setback.start_ns;
    bool follows = broken->site && (!broken->finished || broken->end_ns >= since_ns) &&
                   transfers->worked_before_ns < since_ns &&
                   !process_may_lack_calls(process, since_ns, broken->start_ns);
    return follows ? broken : NULL;
}

struct outcome transfers_outcome(const struct transfers *transfers, const struct model *model)
{
    const struct call *victim = find_victim(transfers, model->process);
    if (!victim) {
        return (struct outcome){SEVERITY_NOTE, NULL};
    }
    if (call_broke_down(model, victim)) {
        return (struct outcome){SEVERITY_ERROR, victim};
    }
    if (transfers->recovered && triage_was_cut_short(model)) {
        return (struct outcome){SEVERITY_NOTE, NULL};
    }
    /* The library may have found another way, and be waiting for a rank that is late. */
    if (triage_stalled_inside(model, victim)) {
        return (struct outcome){SEVERITY_WARNING, victim};
    }
    bool at_start = transfers->around.site && call_has_class(&transfers->around, CLASS_LIFECYCLE);
    if (process_liveness(model->process) == LIVENESS_ALIVE || triage_exited_well(model) ||
        (at_start && victim != &transfers->around)) {
        return (struct outcome){SEVERITY_NOTE, NULL};
    }
    /* MPI's default error handler ends the process without returning. */
    return (struct outcome){victim == &transfers->around ? SEVERITY_ERROR : SEVERITY_WARNING, victim};
}
