#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/rules/gpu_mpi/ipc_causes.h"
#include "analyze/rules/gpu_mpi/job_finding.h"
#include "analyze/rules/gpu_mpi/transfers.h"

struct library {
    struct transfers transfers;
    struct allocation allocation; /* that its setback named, if any */
};

struct state {
    struct library mpi;
    struct library nccl;
    struct call offer; /* the latest export that worked */
};

/* The finding's words wait for the other ranks' facts. */
struct job {
    struct finding *only;
    char *failure;
    const char *cause;
    struct ipc_end importer;
    GHashTable *visible; /* to the importer; null if the failure is no import */
    int peer;            /* negative if the call names none */
    GArray *exporters;   /* of struct ipc_end */
    GHashTable *echoes;  /* the causes of transfers that failed with no IPC failure on their own side */
};

static void init_job(void *data)
{
    struct job *job = data;
    job->exporters = g_array_new(FALSE, FALSE, sizeof(struct ipc_end));
    job->echoes = g_hash_table_new(NULL, NULL);
}

static void clear_job(void *data)
{
    struct job *job = data;
    g_free(job->failure);
    g_clear_pointer(&job->visible, g_hash_table_unref);
    g_array_unref(job->exporters);
    g_hash_table_unref(job->echoes);
}

static bool is_import(const struct call *call)
{
    static const char *const names[] = {"*IpcOpen*", "*Import*", NULL};
    return text_matches_any(call->site->name, names);
}

/* Null for the program's own call. Both libraries also have threads of their own. */
static struct library *library_behind(struct state *state, const struct model *model, const struct call *call)
{
    const char *module = call->site->module;
    if (call->depth == 0) {
        bool is_nccls = module && g_str_has_prefix(path_tail(module), "libnccl");
        return is_nccls ? &state->nccl : module_is_mpis(module) ? &state->mpi : NULL;
    }
    const struct site *parent = model_parent(model, call);
    enum api api = parent && model_outermost(model, call)->site ? parent->api : API_OTHER;
    return api == API_NCCL ? &state->nccl : api == API_MPI ? &state->mpi : NULL;
}

static void observe_ipc(struct state *state, const struct model *model, const struct call *call)
{
    struct library *library = library_behind(state, model, call);
    /* The one is for network cards; the other fails harmlessly once the peer has gone. */
    if (!library || call_is(call, "cuMemGetHandleForAddressRange") || call_has_class(call, CLASS_FREE)) {
        return;
    }
    if (call_succeeded(call) && !is_import(call)) {
        state->offer = *call;
    } else if (call->finished && call_failed(call) && !call_returned_sticky_error(call)) {
        transfers_add_setback(&library->transfers, model, call);
        const struct allocation *allocation =
            call->payload->buffer_count > 0 ? memory_find(&model->memory, call->payload->buffers[0].address)
                                            : NULL;
        if (library->transfers.setback.id == call->id) {
            library->allocation =
                allocation && !allocation->freed.site ? *allocation : (struct allocation){0};
        }
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct state *state = inquiry->process_state;
    if (call_has_class(call, CLASS_IPC)) {
        observe_ipc(state, inquiry->model, call);
    } else if (call->depth == 0 && !call_is_cuda(call)) {
        struct library *library = call->site->api == API_NCCL ? &state->nccl : &state->mpi;
        transfers_feed(&library->transfers, inquiry->model, call);
    }
}

static int peer_of(const struct call *call)
{
    return call->site ? (int)detail_int(call, "world_source", detail_int(call, "world_dest", -1)) : -1;
}

static void explain(const struct inquiry *inquiry, const struct library *library, const char *name,
                    const struct call *victim)
{
    struct job *job = inquiry->job_state;
    const struct transfers *transfers = &library->transfers;
    const struct call *setback = &transfers->setback;
    const char *inside = transfers->around.site ? transfers->around.site->name : name;
    bool recovered = !victim && (transfers->recovered || transfers->worked_ns >= setback->start_ns);
    g_free(job->failure);
    job->failure =
        g_strdup_printf("CUDA IPC failed inside %s%s", inside, recovered ? ", which found another way" : "");
    finding_cite(inquiry, job->only, setback, "%s made the call", name);
    if (victim) {
        cite_victim(inquiry, job->only, victim);
    }
    job->cause = ipc_explain_export(inquiry, job->only, setback, &library->allocation);
    job->importer = ipc_end_of(inquiry->model, setback->payload->device);
    job->peer = peer_of(&transfers->around);
    g_clear_pointer(&job->visible, g_hash_table_unref);
    job->visible = is_import(setback) ? ipc_visible_gpus(inquiry->model) : NULL;
}

static void check_library(const struct inquiry *inquiry, const struct library *library, const char *name)
{
    const struct model *model = inquiry->model;
    const struct transfers *transfers = &library->transfers;
    struct job *job = inquiry->job_state;
    if (transfers->setbacks == 0) {
        if (transfers->broken.finished && !was_explained(model, &transfers->broken)) {
            g_hash_table_add(job->echoes, (void *)quote_cause(model, &transfers->broken).cause);
        }
        return;
    }
    struct outcome outcome = transfers_outcome(transfers, model);
    if (outcome.victim && was_explained(model, outcome.victim)) {
        return;
    }
    const struct call *place =
        outcome.victim && !transfers->around.site ? outcome.victim : &transfers->setback;
    if (flag_once(inquiry, &job->only, place, outcome.severity, transfers->setbacks)) {
        explain(inquiry, library, name, outcome.victim);
    }
    if (outcome.severity == SEVERITY_ERROR) {
        claim_consequences(model, job->only, outcome.victim);
    }
    /* On the library's own thread it is a failure in its own right. */
    struct failure *own =
        transfers->around.site ? NULL : failures_of_call(&model->failures, &transfers->setback);
    if (own && !own->finding) {
        own->finding = job->only;
    }
}

static void check(const struct inquiry *inquiry)
{
    const struct state *state = inquiry->process_state;
    struct job *job = inquiry->job_state;
    if (state->offer.site) {
        const struct buffer *memory = call_device_buffer(&state->offer);
        struct ipc_end exporter =
            ipc_end_of(inquiry->model, memory ? memory->device : state->offer.payload->device);
        g_array_append_val(job->exporters, exporter);
    }
    check_library(inquiry, &state->mpi, "MPI");
    check_library(inquiry, &state->nccl, "NCCL");
}

static void conclude(const struct inquiry *inquiry)
{
    struct job *job = inquiry->job_state;
    if (!job->only) {
        return;
    }
    claim_stall(inquiry, job->only);
    if (job->only->severity == SEVERITY_ERROR) {
        overrule_causes(inquiry, job->echoes);
    }
    for (guint i = 0; job->visible && !job->cause && i < job->exporters->len; i++) {
        const struct ipc_end *exporter = &g_array_index(job->exporters, struct ipc_end, i);
        if (job->peer < 0 || job->peer == exporter->rank) {
            job->cause = ipc_explain_import(job->only, &job->importer, job->visible, exporter);
        }
    }
    if (job->cause) {
        finding_say(job->only, "%s: %s", job->failure, job->cause);
        return;
    }
    finding_say(job->only, "%s", job->failure);
    finding_quote(job->only, NULL, "the trace does not show why");
    finding_advise(job->only, "'p2ptrace doctor' tests the GPUs. To do without IPC, set UCX_TLS=^cuda_ipc, "
                              "OMPI_MCA_btl_smcuda_use_cuda_ipc=0 or NCCL_P2P_DISABLE=1");
}

const struct rule ipc_failed_rule = {
    .name = "ipc-failed",
    .summary = "CUDA IPC fails inside MPI or NCCL",
    .explanation =
        "Ranks on one node pass GPU memory to each other through CUDA IPC, and a call that exports or\n"
        "opens such memory failed inside MPI or NCCL. A job gets one finding. It names the cause if the\n"
        "trace shows one of these:\n"
        "\n"
        "- The peer's GPU is hidden from the rank, by `CUDA_VISIBLE_DEVICES` or a cgroup. Let every rank\n"
        "  see all the job's GPUs on its node, and choose one with `cudaSetDevice`.\n"
        "- The ranks are in different PID or IPC namespaces, as in separate containers. Share them.\n"
        "- The memory is from a pool, a mapped range of virtual memory, or managed, which\n"
        "  `cuIpcGetMemHandle` does not take. Allocate it with `cudaMalloc`.\n"
        "\n"
        "Severity: error if the MPI or NCCL call then fails or ends the process, or if the next transfer\n"
        "of GPU memory fails or crashes. Warning if that stalls or never returns. A note when the\n"
        "transfer works all the same, usually more slowly, even if the job is later killed inside another.\n"
        "\n"
        "Stays quiet for the program's own IPC calls, which are left to `failed-call`, and for a failure\n"
        "to close a handle.\n",
    .layers = LAYER_MPI | LAYER_DRIVER,
    .per_process = {sizeof(struct state)},
    .per_job = {sizeof(struct job), init_job, clear_job},
    .observe = observe,
    .check = check,
    .conclude = conclude,
};
