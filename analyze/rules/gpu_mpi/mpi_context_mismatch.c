#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/model/stream_calls.h"
#include "analyze/rules/gpu_mpi/context_switches.h"
#include "analyze/rules/gpu_mpi/job_finding.h"
#include "analyze/rules/gpu_mpi/transfers.h"

struct state {
    GHashTable *switches;
    GHashTable *abandoned;
    struct transfers transfers;
    struct call start; /* the MPI call in which it settled on a context, or else MPI_Init */
    bool settled;
    uint64_t context; /* MPI's; 0 while it has none */
    int device;
    struct call destroyed; /* the call that ended that context */
};

struct job {
    struct finding *only;
    GHashTable *abandoned;
};

static void init_job(void *job)
{
    ((struct job *)job)->abandoned = g_hash_table_new(NULL, NULL);
}

static void clear_job(void *job)
{
    g_hash_table_unref(((struct job *)job)->abandoned);
}

static void init(void *state)
{
    ((struct state *)state)->switches = table_new(g_free);
    ((struct state *)state)->abandoned = g_hash_table_new(NULL, NULL);
}

static void clear(void *state)
{
    g_hash_table_unref(((struct state *)state)->abandoned);
    g_hash_table_unref(((struct state *)state)->switches);
}

static void adopt(struct state *state, const struct call *mpi, const struct payload *where)
{
    state->start = *mpi;
    state->context = where->context;
    state->device = where->device;
    state->destroyed.site = NULL;
}

/* UCX finds out with these whether the thread has a context yet. */
static bool is_context_error(const struct call *call)
{
    static const char *const probes[] = {"cuCtx*", "cuPointerGetAttribute*", NULL};
    return (call_returned_cuda_error(call, CUDA_INVALID_CONTEXT) ||
            call_returned_cuda_error(call, CUDA_INVALID_HANDLE) ||
            call_returned_cuda_error(call, CUDA_CONTEXT_DESTROYED)) &&
           !text_matches_any(call->site->name, probes);
}

static bool is_astray(const struct state *state, const struct call *mpi)
{
    bool after_end = state->destroyed.site && state->destroyed.id < mpi->id;
    bool lacks_context = !mpi->payload->context && state->transfers.count > 0;
    return state->context ? after_end || mpi->payload->context != state->context : lacks_context;
}

static void observe_inner(struct state *state, const struct model *model, const struct call *call)
{
    static const char *const bound_objects[] = {"*StreamCreate*", "*EventCreate*", NULL};
    const struct call *mpi = model_outermost(model, call);
    if (is_context_error(call) && is_astray(state, mpi)) {
        transfers_add_setback(&state->transfers, model, call);
    } else if (!state->settled && call_succeeded(call) && text_matches_any(call->site->name, bound_objects)) {
        state->settled = true;
        adopt(state, mpi, call->payload);
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct state *state = inquiry->process_state;
    const struct model *model = inquiry->model;
    context_switches_observe(state->switches, state->abandoned, inquiry, call);
    if (call->depth == 0 && call->site->api == API_MPI) {
        transfers_feed(&state->transfers, model, call);
        if (!state->start.site && call_has_class(call, CLASS_LIFECYCLE)) {
            adopt(state, call, call->payload);
        }
    } else if (call->depth == 0) {
        if (state->context && !state->destroyed.site && call_ends_context(call) && call_succeeded(call) &&
            devices_ended_context(&model->devices, call) == state->context) {
            state->destroyed = *call;
        }
    } else if (state->start.site && model_is_gpu_request(model, call) && model_outermost(model, call)->site) {
        observe_inner(state, model, call);
    }
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct call *victim,
                    const struct call *inner)
{
    const struct state *state = inquiry->process_state;
    const char *name = victim->site->name;
    const char *advice =
        "choose the device before MPI_Init, and keep it current on every thread that calls MPI";
    bool destroyed = state->destroyed.site && state->destroyed.id < victim->id;
    if (destroyed) {
        finding_say(finding, "%s went wrong after the CUDA context that MPI started with was destroyed",
                    name);
        advice = "reset the device, or destroy the context, only after MPI_Finalize";
    } else if (!victim->payload->context) {
        finding_say(finding, "%s went wrong on a thread that has no CUDA context", name);
        advice = "call cudaSetDevice on this thread before it calls MPI";
    } else {
        finding_say(finding, "%s went wrong on device %d, in a context other than the one MPI started with",
                    name, victim->payload->device);
    }
    cite_victim(inquiry, finding, victim);
    if (inner->site) {
        finding_cite(inquiry, finding, inner, "inside MPI");
    }
    if (state->context) {
        finding_cite(inquiry, finding, &state->start, "MPI %s on device %d",
                     state->settled ? "made its streams or events" : "started", state->device);
    }
    if (destroyed) {
        finding_cite(inquiry, finding, &state->destroyed, "that context ended");
    }
    finding_advise(finding, "%s", advice);
}

/* A stale handle can also crash the driver, and MPI can turn a call down without asking CUDA. */
static struct outcome judge_by_circumstance(const struct model *model, const struct state *state)
{
    const struct call *broken = &state->transfers.broken;
    bool suspect = broken->site && call_broke_down(model, broken) &&
                   g_strcmp0(reader_property(model->reader, "mpi.cuda_aware"), "no") != 0 &&
                   !process_may_lack_calls(model->process, 0, broken->start_ns);
    return (struct outcome){SEVERITY_ERROR, suspect ? broken : NULL};
}

static void add_cause(void *cause, void *value __attribute__((unused)), void *causes)
{
    g_hash_table_add(causes, cause);
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const struct state *state = inquiry->process_state;
    struct job *job = inquiry->job_state;
    g_hash_table_foreach(state->abandoned, add_cause, job->abandoned);
    const struct call *inner = &state->transfers.setback;
    struct outcome outcome =
        inner->site ? transfers_outcome(&state->transfers, model) : judge_by_circumstance(model, state);
    if (!outcome.victim || !is_astray(state, outcome.victim) || was_explained(model, outcome.victim)) {
        return;
    }
    if (!inner->site && !outcome.victim->finished) {
        inner = &((const struct thread *)table_get(model->threads.by_id, outcome.victim->thread))->open_cuda;
    }
    if (flag_once(inquiry, &job->only, outcome.victim, outcome.severity, 1)) {
        explain(inquiry, job->only, outcome.victim, inner);
    }
    if (outcome.severity == SEVERITY_ERROR) {
        claim_consequences(model, job->only, outcome.victim);
    }
}

static void conclude(const struct inquiry *inquiry)
{
    const struct job *job = inquiry->job_state;
    /* A context that MPI left idle is no stray one. */
    overrule_causes(inquiry, job->abandoned);
    claim_stall(inquiry, job->only);
}

const struct rule mpi_context_mismatch_rule = {
    .name = "mpi-context-mismatch",
    .summary = "An MPI call changes the thread's CUDA context, or fails in the wrong one",
    .explanation =
        "A CUDA-aware MPI keeps streams, events and registrations in the context where it first needed\n"
        "them. This rule fires in two ways:\n"
        "\n"
        "- An MPI call returns with another context current than the one that it was called in. It is\n"
        "  a warning if the program then works in that context, and a note if it first selects again.\n"
        "- An MPI call fails or ends the process in a context other than MPI's, on a thread with\n"
        "  none, or after MPI's was destroyed, as by `cudaDeviceReset`. That is an error. A call that only\n"
        "  stalls is a warning, and counts only if a CUDA call inside MPI rejected the context or a handle.\n"
        "\n"
        "Stays quiet for choosing the device after `MPI_Init`, for an MPI that puts the context back,\n"
        "for calls that work in several contexts, and for errors that name a bad argument.\n"
        "\n"
        "Choose the device before `MPI_Init`, keep it current on every thread that calls MPI, and reset\n"
        "it only after `MPI_Finalize`.\n",
    .layers = LAYER_MPI | LAYER_DRIVER,
    .per_process = {sizeof(struct state), init, clear},
    .per_job = {sizeof(struct job), init_job, clear_job},
    .observe = observe,
    .check = check,
    .conclude = conclude,
};
