#include "analyze/model/cuda_errors.h"
#include "analyze/rules/gpu_mpi/job_finding.h"
#include "analyze/rules/gpu_mpi/transfers.h"

#include <string.h>

struct state {
    struct transfers transfers;
    bool copes; /* MPI copied or shared memory through CUDA inside the call that broke */
};

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct state *state = inquiry->process_state;
    if (call->depth == 0 && call->site->api == API_MPI) {
        transfers_feed(&state->transfers, inquiry->model, call);
    } else if (state->transfers.broken.site && call_is_cuda(call) &&
               call_has_class(call, CLASS_COPY | CLASS_IPC)) {
        state->copes |= model_outermost(inquiry->model, call)->id == state->transfers.broken.id;
    }
}

static enum severity judge(const struct model *model, const struct state *state)
{
    const struct transfers *transfers = &state->transfers;
    if (!transfers->broken.site || state->copes || was_explained(model, &transfers->broken)) {
        return SEVERITY_NOTE;
    }
    if (call_broke_down(model, &transfers->broken)) {
        return SEVERITY_ERROR;
    }
    bool under_way = process_liveness(model->process) == LIVENESS_ALIVE &&
                     !triage_stalled_inside(model, &transfers->broken);
    bool may_have_worked =
        transfers->worked_ns || process_may_lack_calls(model->process, 0, transfers->broken.start_ns);
    return under_way || may_have_worked ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct call *posted)
{
    const struct transfers *transfers = &((const struct state *)inquiry->process_state)->transfers;
    const struct buffer *buffer = call_device_buffer(posted);
    const struct allocation *allocation = memory_find(&inquiry->model->memory, buffer->address);
    const char *version = reader_property(inquiry->model->reader, "mpi.version");
    bool is_note = finding->severity == SEVERITY_NOTE;
    finding_say(finding, "%s was given GPU memory, but this MPI says that it has no CUDA support%s",
                posted->site->name, is_note && transfers->worked_ns ? "; it worked all the same" : "");
    if (is_note || posted->id != transfers->broken.id) {
        finding_cite(inquiry, finding, posted, "the call");
    }
    if (!is_note) {
        cite_victim(inquiry, finding, &transfers->broken);
    }
    bool is_known = allocation && allocation->made.start_ns <= posted->start_ns;
    finding_cite(inquiry, finding, is_known ? &allocation->made : NULL, "%s is memory of device %d",
                 buffer->role, buffer->device);
    finding_cite(inquiry, finding, NULL, "MPIX_Query_cuda_support says no, in %.*s",
                 version ? (int)strcspn(version, ",\n") : 8, version ? version : "this MPI");
    finding_advise(
        finding, "%s",
        is_note ? "nothing, if a transport such as UCX handles GPU memory; other calls, above all "
                  "reductions, may still touch it from the host"
                : "use a CUDA-aware MPI and switch its support on (OMPI_MCA_opal_cuda_support=1, "
                  "MPIR_CVAR_ENABLE_GPU=1 or MPICH_GPU_SUPPORT_ENABLED=1), or copy through host memory");
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const struct state *state = inquiry->process_state;
    const struct transfers *transfers = &state->transfers;
    const char *answer = reader_property(model->reader, "mpi.cuda_aware");
    if (transfers->count == 0 || g_strcmp0(answer, "yes") == 0) {
        return;
    }
    enum severity severity = judge(model, state);
    if (g_strcmp0(answer, "no") != 0) {
        if (severity != SEVERITY_NOTE) {
            inquiry_omit(
                inquiry,
                "a call on GPU memory went wrong, and this MPI does not say whether it supports CUDA");
        }
        return;
    }
    struct finding **only = inquiry->job_state;
    const struct call *posted = severity == SEVERITY_NOTE ? &transfers->first : &transfers->posted;
    if (flag_once(inquiry, only, posted, severity, transfers->count)) {
        explain(inquiry, *only, posted);
    }
    if (severity == SEVERITY_ERROR) {
        claim_consequences(model, *only, &transfers->broken);
    }
}

static void conclude(const struct inquiry *inquiry)
{
    claim_stall(inquiry, *(struct finding **)inquiry->job_state);
}

const struct rule device_buffer_unsupported_rule = {
    .name = "device-buffer-unsupported",
    .summary = "GPU memory reaches an MPI that says it has no CUDA support",
    .explanation =
        "An MPI call was given memory of a GPU, and `MPIX_Query_cuda_support` had answered no. Such an\n"
        "MPI reads the address from the host, which usually ends in a segmentation fault. A job gets one\n"
        "finding, however many lines do this.\n"
        "\n"
        "Severity: error if the process crashed inside MPI with such a buffer in use, or the call failed\n"
        "for a reason other than its arguments. Warning if the process stalled or ended there before any\n"
        "such call had worked. Otherwise a note, since the answer can be no while UCX copes. An MPI\n"
        "that cannot be asked is listed as not checked when such a call goes wrong.\n"
        "\n"
        "Stays quiet for pinned and managed memory, counts of zero, `MPI_PROC_NULL`, and arguments that\n"
        "the call ignores on that rank.\n"
        "\n"
        "Use a CUDA-aware MPI and switch its support on, or copy the data through host memory.\n",
    .layers = LAYER_MPI,
    .per_process = {sizeof(struct state)},
    .per_job = {sizeof(struct finding *)},
    .observe = observe,
    .check = check,
    .conclude = conclude,
};
