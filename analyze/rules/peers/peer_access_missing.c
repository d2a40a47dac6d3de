#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/model/stream_calls.h"
#include "analyze/rules/peers/grants.h"
#include "analyze/rules/peers/peer_link.h"
#include "analyze/symbols/names.h"

/* The latest launch from one site that was passed memory out of its device's reach. */
struct trespass {
    struct call launch;
    const struct buffer *pointer;
    struct allocation allocation;
    struct peer_link link;
    int64_t launches;
};

struct trespasses {
    struct grants grants;
    GPtrArray *all;
    GHashTable *by_site;
    const struct trespass *faulting; /* was still queued when the first illegal address showed */
    bool has_faulted;
};

static void init(void *state)
{
    struct trespasses *trespasses = state;
    grants_init(&trespasses->grants);
    trespasses->all = g_ptr_array_new_with_free_func(g_free);
    trespasses->by_site = table_new(NULL);
}

static void clear(void *state)
{
    struct trespasses *trespasses = state;
    grants_clear(&trespasses->grants);
    g_hash_table_unref(trespasses->by_site);
    g_ptr_array_unref(trespasses->all);
}

/* NO_DEVICE for a captured launch, since access may be granted before its graph runs. */
static int running_device(const struct model *model, const struct call *launch)
{
    if (streams_capture_call(&model->streams, launch)) {
        return NO_DEVICE;
    }
    const struct stream *stream = table_get(model->streams.streams, (int64_t)call_stream(launch));
    return stream && stream->made.site ? stream->device : call_device(launch);
}

static void observe_launch(struct trespasses *trespasses, const struct model *model, const struct call *call)
{
    int device = running_device(model, call);
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *pointer = &call->payload->buffers[i];
        const struct allocation *barred =
            grants_find_barred(&trespasses->grants, model, call, device, pointer);
        if (!barred) {
            continue;
        }
        struct trespass *trespass = table_get(trespasses->by_site, call->site->id);
        if (!trespass) {
            trespass = g_new0(struct trespass, 1);
            g_ptr_array_add(trespasses->all, trespass);
            table_set(trespasses->by_site, call->site->id, trespass);
        }
        *trespass =
            (struct trespass){*call, pointer, *barred, peers_link(&model->peers, device, pointer->device),
                              trespass->launches + 1};
        return;
    }
}

static const struct trespass *trespass_by(const struct trespasses *trespasses, const struct call *call)
{
    const struct trespass *trespass = table_get(trespasses->by_site, call->site->id);
    return trespass && trespass->launch.id == call->id ? trespass : NULL;
}

/* With CUDA_LAUNCH_BLOCKING the launch itself returns the fault. */
static void observe_fault(struct trespasses *trespasses, const struct model *model, const struct call *call)
{
    trespasses->has_faulted = true;
    for (const GList *link = model->streams.pending.head; link && !trespasses->faulting; link = link->next) {
        trespasses->faulting = trespass_by(trespasses, &((const struct work *)link->data)->call);
    }
    if (!trespasses->faulting && model->streams.launches_block) {
        trespasses->faulting = trespass_by(trespasses, call);
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct trespasses *trespasses = inquiry->process_state;
    const struct model *model = inquiry->model;
    if (trespasses->has_faulted) {
        return;
    }
    grants_feed(&trespasses->grants, model, call);
    bool faults = call->depth == 0 && call_returned_cuda_error(call, CUDA_ILLEGAL_ADDRESS);
    bool runs = !call_failed(call) || (faults && model->streams.launches_block);
    if (call_has_class(call, CLASS_LAUNCH) && runs && model_is_gpu_request(model, call)) {
        observe_launch(trespasses, model, call);
    }
    if (faults) {
        observe_fault(trespasses, model, call);
    }
}

static void advise(struct finding *finding, const struct trespass *trespass)
{
    const struct peer_link *link = &trespass->link;
    if (link->query.site && !link->possible) {
        finding_advise(finding,
                       "these two cannot be peers: copy the data to device %d, or launch on device %d",
                       link->device, link->peer);
    } else {
        finding_advise(finding, "launch on device %d, or first give device %d access with %s", link->peer,
                       link->device, grants_remedy(trespass->allocation.source));
    }
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct trespass *trespass,
                    const struct failure *fault)
{
    const struct peer_link *link = &trespass->link;
    const struct work work = {.call = trespass->launch, .kind = WORK_KERNEL};
    finding_say(finding, "%s on device %d was passed memory of device %d, to which it has no access%s",
                name_demangle(work_name(&work)), link->device, link->peer,
                fault ? ", and a fault followed" : "");
    finding_cite(inquiry, finding, &trespass->launch, "the pointer is %s of the launch",
                 trespass->pointer->role);
    finding_cite(inquiry, finding, &trespass->allocation.made, "the memory was made on device %d",
                 link->peer);
    if (link->enabled) {
        finding_cite(inquiry, finding, NULL,
                     "peer access is enabled, but does not cover pools and mapped ranges");
    } else if (peers_link(&inquiry->model->peers, link->peer, link->device).enabled) {
        finding_cite(inquiry, finding, NULL, "peer access is enabled only from device %d to device %d",
                     link->peer, link->device);
    }
    if (fault) {
        finding_cite(inquiry, finding, &fault->call,
                     "the illegal address showed before the kernel was known to be done");
    }
    advise(finding, trespass);
}

static void report(const struct inquiry *inquiry, const struct trespass *trespass, struct failure *fault)
{
    const struct peer_link *link = &trespass->link;
    struct quote launch = quote_cause(inquiry->model, &trespass->launch);
    struct finding *finding =
        fault ? inquiry_find_at(inquiry, fault, &trespass->launch, SEVERITY_ERROR, NULL)
              : peer_link_note(inquiry, &launch, link->device, link->peer, trespass->launches);
    if (finding) {
        explain(inquiry, finding, trespass, fault);
    }
}

static struct failure *unexplained_fault(const struct model *model)
{
    for (guint i = 0; i < model->failures.all->len; i++) {
        struct failure *failure = model->failures.all->pdata[i];
        if (call_returned_cuda_error(&failure->call, CUDA_ILLEGAL_ADDRESS)) {
            return failure->finding ? NULL : failure;
        }
    }
    return NULL;
}

static void check(const struct inquiry *inquiry)
{
    const struct trespasses *trespasses = inquiry->process_state;
    for (guint i = 0; i < trespasses->all->len; i++) {
        const struct trespass *trespass = trespasses->all->pdata[i];
        report(inquiry, trespass,
               trespass == trespasses->faulting ? unexplained_fault(inquiry->model) : NULL);
    }
    if (g_hash_table_size(inquiry->model->reader->gpus) > 1 &&
        reader_property(inquiry->model->reader, "cuda.kernel_pointers_cut")) {
        inquiry_omit(inquiry, "some kernels had more pointers among their arguments than are recorded");
    }
}

const struct rule peer_access_missing_rule = {
    .name = "peer-access-missing",
    .summary = "A kernel is passed another GPU's memory with no access granted",
    .explanation =
        "A pointer among a kernel's arguments, or inside a struct among them, is to the memory of a GPU\n"
        "that the kernel's own had no access to. Plain allocations need `cudaDeviceEnablePeerAccess`\n"
        "from the kernel's device. That does not cover pools, which need `cudaMemPoolSetAccess`, nor\n"
        "mapped ranges, which need `cuMemSetAccess`. Often the wrong device is simply current.\n"
        "\n"
        "Severity: note, since the kernel may never use the pointer. An error when an illegal address\n"
        "(700) is returned while that kernel may still be running.\n"
        "\n"
        "It cannot see pointers that a kernel reads from memory, nor the arguments of a graph's kernels.\n"
        "\n"
        "Stays quiet for copies; for managed and pinned memory, `ncclMemAlloc`'s and another process's;\n"
        "for captured launches; and where a grant may be among dropped calls.\n",
    .layers = LAYER_DRIVER | LAYER_KERNEL_ARGUMENTS,
    .per_process = {sizeof(struct trespasses), init, clear},
    .observe = observe,
    .check = check,
};
