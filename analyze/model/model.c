#include "analyze/model/model.h"

#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"

const struct site *model_parent(const struct model *model, const struct call *call)
{
    return call->depth > 0 ? thread_parent(table_get(model->threads.by_id, call->thread), call) : NULL;
}

bool model_is_gpu_request(const struct model *model, const struct call *call)
{
    const struct site *parent = model_parent(model, call);
    return (call_is_cuda(call) || call->site->api == API_NCCL) &&
           (call->depth == 0 || (parent && parent->api == API_MPI));
}

/* What was pending may have been waited for among the dropped calls. */
static void cross_gap(struct model *model, int64_t from_ns, int64_t to_ns)
{
    const struct process *process = model->process;
    if (!process->dropped_calls) {
        return;
    }
    if (from_ns < process->gap_start_ns && to_ns >= process->gap_start_ns) {
        streams_finish_all(&model->streams);
    }
    if (from_ns <= process->gap_end_ns && to_ns > process->gap_end_ns) {
        requests_expire(&model->requests, to_ns);
    }
}

static void feed(struct model *model, const struct thread *thread, const struct call *call)
{
    devices_feed(&model->devices, thread, call);
    usage_feed(&model->usage, &model->devices, thread, call);
    /* Before the rest, so that a failure sees them as they were when the call began. */
    struct circumstances now = {thread, &model->devices, &model->peers, &model->streams,
                                process_may_lack_calls(model->process, 0, call->start_ns)};
    failures_feed(&model->failures, &now, call);
    peers_feed(&model->peers, &model->devices, call);
    const struct site *parent = model_parent(model, call);
    if (!parent || !(parent->classes & (CLASS_ALLOCATE | CLASS_FREE))) {
        memory_feed(&model->memory, &model->devices, &model->streams, call);
    }
    if (model_is_gpu_request(model, call)) {
        streams_feed(&model->streams, call, call->depth > 0);
    }
    comms_feed(&model->comms, call);
    channels_feed(&model->channels, &model->requests, call);
    requests_feed(&model->requests, call);
    history_feed(&model->history, call);
}

void model_build(struct model *model, struct reader *reader, model_observer *observe, void *data)
{
    model->reader = reader;
    model->process = reader->process;
    origins_init(&model->origins, reader);
    threads_init(&model->threads);
    devices_init(&model->devices);
    usage_init(&model->usage);
    peers_init(&model->peers);
    memory_init(&model->memory);
    streams_init(&model->streams, &model->devices,
                 g_strcmp0(reader_variable(reader, "CUDA_LAUNCH_BLOCKING"), "1") == 0);
    comms_init(&model->comms);
    requests_init(&model->requests);
    channels_init(&model->channels);
    history_init(&model->history);
    failures_init(&model->failures);
    int64_t previous_ns = 0;
    for (struct call call; reader_next_call(reader, &call); previous_ns = call.start_ns) {
        cross_gap(model, previous_ns, call.start_ns);
        /* Whatever was made of a call that has lost its name would be a false alarm. */
        if (model->process->damaged_records && call_is(&call, "?")) {
            continue;
        }
        memory_advance(&model->memory, &call);
        const struct thread *thread = threads_feed(&model->threads, &call);
        if (observe) {
            observe(model, &call, data);
        }
        feed(model, thread, &call);
    }
    memory_advance(&model->memory, NULL);
    requests_expire(&model->requests, INT64_MAX);
    channels_apply_counters(&model->channels, reader->counters);
}

void model_clear(struct model *model)
{
    failures_clear(&model->failures);
    history_clear(&model->history);
    channels_clear(&model->channels);
    requests_clear(&model->requests);
    comms_clear(&model->comms);
    streams_clear(&model->streams);
    memory_clear(&model->memory);
    peers_clear(&model->peers);
    usage_clear(&model->usage);
    devices_clear(&model->devices);
    threads_clear(&model->threads);
    origins_clear(&model->origins);
}

int64_t model_quiet_ns(const struct model *model)
{
    const struct process *process = model->process;
    const struct watch *watch = &model->reader->watch;
    int64_t since = MAX(MAX(model->threads.progress_ns, process->start_ns), watch->resumed_ns);
    since = MAX(since, process->dropped_calls ? watch->progress_ns : 0);
    return MAX(process->last_ns - since, 0);
}

struct place model_place(const struct model *model, const struct call *call)
{
    return reader_stack(model->reader, call->site)->place;
}

enum origin model_origin(const struct model *model, const struct call *call)
{
    return origins_of_site(&model->origins, call->site);
}

const struct call *model_outermost(const struct model *model, const struct call *call)
{
    return &((const struct thread *)table_get(model->threads.by_id, call->thread))->outermost;
}
