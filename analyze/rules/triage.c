#include "analyze/rules/triage.h"

#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"

#include <signal.h>
#include <string.h>

bool triage_exited_well(const struct model *model)
{
    return model->process->exit_ns && model->process->exit_code == 0;
}

bool triage_exited_badly(const struct model *model)
{
    return model->process->exit_ns && model->process->exit_code != 0;
}

bool triage_was_cut_short(const struct model *model)
{
    const struct watch *watch = &model->reader->watch;
    if (model->failures.aborted || watch_sample(watch, SAMPLE_SIGNAL, 0)) {
        return false;
    }
    const struct sample *leaving = watch_sample(watch, SAMPLE_EXIT, 0);
    return leaving ? leaving->has_signal && (leaving->signal == SIGTERM || leaving->signal == SIGINT)
                   : !model->process->exit_ns;
}

bool triage_went_on(const struct model *model, const struct failure *failure)
{
    const struct thread *thread = table_get(model->threads.by_id, failure->latest.thread);
    bool moved_on = failure->next_work_ns || thread->last_work.id > failure->latest.id;
    return triage_exited_well(model) || (moved_on && triage_was_cut_short(model));
}

bool triage_crashed_inside(const struct model *model, const struct call *call)
{
    return !call->finished && watch_sample(&model->reader->watch, SAMPLE_SIGNAL, call->thread);
}

bool triage_stalled_inside(const struct model *model, const struct call *call)
{
    return !call->finished && model_quiet_ns(model) >= model->reader->watch.stall_ns;
}

bool triage_reaction_unknown(const struct model *model, const struct failure *failure)
{
    return process_may_lack_calls(model->process, failure->latest.start_ns,
                                  failure->next_work_ns ? failure->next_work_ns : INT64_MAX);
}

/* These calls have no other way to say "there is none" or "that is host memory". */
static bool is_an_answer(const struct call *call)
{
    static const char *const pointer_queries[] = {"cuPointerGetAttribute*", "cudaPointerGetAttributes",
                                                  "cuMemGetAddressRange", NULL};
    static const char *const context_queries[] = {"cuCtxGetDevice", "cuCtxGetCurrent", NULL};
    bool not_started = call_returned_cuda_error(call, CUDA_INVALID_CONTEXT) ||
                       call_returned_cuda_error(call, CUDA_NOT_INITIALIZED);
    return (text_matches_any(call->site->name, pointer_queries) && !call_returned_sticky_error(call)) ||
           (text_matches_any(call->site->name, context_queries) && not_started);
}

static bool is_probe(const struct model *model, const struct call *call)
{
    enum origin origin = model_origin(model, call);
    if (origin == ORIGIN_PROGRAM || !call_is_cuda(call) || call_returned_sticky_error(call)) {
        return false;
    }
    /* The runtime learns from this error that it has to set up a context, and then calls again. */
    if (origin == ORIGIN_UNSEEN_RUNTIME && (call_returned_cuda_error(call, CUDA_INVALID_CONTEXT) ||
                                            call_returned_cuda_error(call, CUDA_CONTEXT_DESTROYED))) {
        return true;
    }
    /* Libraries try to start CUDA in programs that never wanted a GPU. */
    return call_has_class(call, CLASS_QUERY | CLASS_LAST_ERROR) ||
           (origin == ORIGIN_LIBRARY && call_has_class(call, CLASS_LIFECYCLE));
}

/* PyTorch tries this to learn whether the node can share memory over a fabric. */
static bool tries_fabric(const struct call *call)
{
    return call_is(call, "cuMemCreate") && strstr(call->payload->args_text, "HANDLE_TYPE_FABRIC") &&
           (call_returned_cuda_error(call, CUDA_NOT_PERMITTED) ||
            call_returned_cuda_error(call, CUDA_NOT_SUPPORTED));
}

static bool is_healthy(const struct model *model, const struct call *call)
{
    return call_returned_cuda_error(call, CUDA_PEER_ALREADY_ENABLED) ||
           call_returned_cuda_error(call, CUDA_NOT_READY) || call_returned_cuda_error(call, CUDA_UNLOADING) ||
           is_an_answer(call) || tries_fabric(call) || is_probe(model, call) ||
           (call->finished && model_place(model, call).during_exit);
}

struct failure *triage_next(const struct model *model, guint *index)
{
    while (*index < model->failures.all->len) {
        struct failure *failure = model->failures.all->pdata[(*index)++];
        if (!failure->finding && !is_healthy(model, &failure->call)) {
            return failure;
        }
    }
    return NULL;
}

enum severity triage_severity(const struct model *model, const struct failure *failure)
{
    const struct call *call = &failure->call;
    if (model_origin(model, call) != ORIGIN_LIBRARY || call_returned_sticky_error(call) ||
        !call_is_cuda(call)) {
        return SEVERITY_ERROR;
    }
    return triage_exited_badly(model) && !failure->next_work_ns ? SEVERITY_WARNING : SEVERITY_NOTE;
}

void triage_cite_failure(const struct inquiry *inquiry, struct finding *finding,
                         const struct failure *failure)
{
    const struct call *call = &failure->call;
    enum origin origin = model_origin(inquiry->model, call);
    if (origin == ORIGIN_LIBRARY) {
        finding_cite(inquiry, finding, call, "%s made the call", path_tail(call->site->module));
    } else {
        finding_cite(inquiry, finding, call, "%s", origin == ORIGIN_PROGRAM ? "the call" : "the driver call");
    }
    if (failure->inner.site) {
        finding_cite(inquiry, finding, &failure->inner, "inside it");
    }
}

int triage_device_count(const struct model *model)
{
    return model->devices.counted.site ? model->devices.count : (int)g_hash_table_size(model->reader->gpus);
}

bool triage_find_bad_ordinal(const struct call *call, int count, int *ordinal)
{
    static const char *const parameters[] = {"device",  "dev",       "ordinal",  "peerDevice",
                                             "peerDev", "srcDevice", "dstDevice"};
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        *ordinal = call_int(call, parameters[i], 0);
        if (*ordinal < 0 || *ordinal >= count) {
            return true;
        }
    }
    return false;
}

bool triage_cite_device_count(const struct inquiry *inquiry, struct finding *finding,
                              const struct failure *failure)
{
    if (!call_returned_cuda_error(&failure->call, CUDA_INVALID_DEVICE)) {
        return false;
    }
    const struct devices *devices = &inquiry->model->devices;
    int count = triage_device_count(inquiry->model);
    int ordinal = 0;
    if (count > 0 && !triage_find_bad_ordinal(&failure->call, count, &ordinal)) {
        return false;
    }
    if (count > 0) {
        bool program_asked = devices->counted.site && devices->counted.depth == 0;
        finding_cite(inquiry, finding, program_asked ? &devices->counted : NULL,
                     "the process sees %d device%s, so the highest ordinal is %d", count, plural(count),
                     count - 1);
    }
    return true;
}
