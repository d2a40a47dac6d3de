#include "analyze/model/model.h"

#include "analyze/model/cuda_errors.h"

/* A runtime launch and the driver launch inside it are one kernel. */
static bool is_outermost_of_cuda(const struct thread *thread, const struct call *call)
{
    return call->depth == 0 ||
           (call->depth == 1 && thread->outermost.site && !call_is_cuda(&thread->outermost));
}

static void feed(struct model *model, const struct call *call)
{
    const struct thread *thread = threads_feed(&model->threads, call);
    devices_feed(&model->devices, thread, call);
    /* Before the peers and the kernels, so that a failure sees them as they were when the call began. */
    struct circumstances now = {thread, &model->devices, &model->peers, &model->kernels,
                                process_may_lack_calls(model->process, 0, call->start_ns)};
    failures_feed(&model->failures, &now, call);
    peers_feed(&model->peers, &model->devices, call);
    if (is_outermost_of_cuda(thread, call)) {
        kernels_feed(&model->kernels, call);
    }
}

void model_build(struct model *model, struct reader *reader)
{
    model->reader = reader;
    model->process = reader->process;
    threads_init(&model->threads);
    devices_init(&model->devices);
    peers_init(&model->peers);
    kernels_init(&model->kernels);
    failures_init(&model->failures);
    for (struct call call; reader_next_call(reader, &call);) {
        feed(model, &call);
    }
}

void model_clear(struct model *model)
{
    failures_clear(&model->failures);
    kernels_clear(&model->kernels);
    peers_clear(&model->peers);
    devices_clear(&model->devices);
    threads_clear(&model->threads);
}

struct place model_place(const struct model *model, const struct call *call)
{
    return reader_stack(model->reader, call->site)->place;
}

enum origin model_origin(const struct model *model, const struct call *call)
{
    if (module_is_vendors(call->site->module)) {
        return ORIGIN_LIBRARY;
    }
    if (call->site->api != API_DRIVER) {
        return ORIGIN_PROGRAM;
    }
    const struct stack *stack = reader_stack(model->reader, call->site);
    bool through_other_code =
        stack->frames->len > 0 &&
        g_array_index(stack->frames, struct frame, 0).offset != stack->place.caller.offset;
    return through_other_code || reader_is_blind_to(model->reader, "cuda-runtime") ? ORIGIN_UNSEEN_RUNTIME
                                                                                   : ORIGIN_PROGRAM;
}
