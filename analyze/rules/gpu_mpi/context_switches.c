#include "analyze/rules/gpu_mpi/context_switches.h"

#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/model/stream_calls.h"
#include "analyze/rules/gpu_mpi/transfers.h"

struct context_switch {
    struct call mpi;
    struct call inner;  /* the last to select a context inside it */
    struct call chosen; /* the program's own choice before, if any */
    bool confirmed;     /* a later call found another context current */
};

static void add(GHashTable *switches, const struct model *model, const struct call *inner)
{
    const struct call *outer = model_outermost(model, inner);
    const struct site *parent = model_parent(model, inner);
    if (!outer->site || outer->site->api != API_MPI || !outer->payload->context || !parent ||
        parent->api != API_MPI) {
        return;
    }
    struct context_switch *change = table_claim(switches, inner->thread, sizeof *change);
    if (!change->confirmed) {
        *change = (struct context_switch){*outer, *inner,
                                          devices_selection(&model->devices, inner->thread).call, false};
    }
}

static void explain(const struct inquiry *inquiry, struct finding *finding,
                    const struct context_switch *change, const struct call *next)
{
    int before = change->mpi.payload->device;
    int after = next->payload->device;
    if (before == after) {
        finding_say(finding, "%s left the thread in another context of device %d", change->mpi.site->name,
                    before);
    } else {
        finding_say(finding, "%s moved the thread from device %d to device %d", change->mpi.site->name,
                    before, after);
    }
    if (change->chosen.site) {
        finding_cite(inquiry, finding, &change->chosen, "the program had chosen");
    }
    finding_cite(inquiry, finding, &change->inner, "inside the MPI call");
    finding_cite(inquiry, finding, next, "%s",
                 finding->severity == SEVERITY_NOTE ? "no harm was done, since the program chose again"
                                                    : "then this ran in the new context");
    finding_advise(finding, "select the device again after this call, or give each rank one GPU with "
                            "CUDA_VISIBLE_DEVICES, and report it to the MPI's makers");
}

static void report(const struct inquiry *inquiry, const struct context_switch *change,
                   const struct call *next, enum severity severity)
{
    struct quote quote = quote_cause(inquiry->model, &change->mpi);
    struct finding *finding = inquiry_flag(inquiry, &quote, severity, NULL);
    if (finding) {
        explain(inquiry, finding, change, next);
    }
}

/* Whether the call shows what became of the switch. */
static bool settle(const struct inquiry *inquiry, GHashTable *abandoned, struct context_switch *change,
                   const struct call *call)
{
    uint64_t context = call->payload->context;
    if (context == change->mpi.payload->context ||
        process_may_lack_calls(inquiry->model->process, change->mpi.start_ns, call->start_ns)) {
        return true;
    }
    change->confirmed = true;
    if (call_has_class(call, CLASS_SELECT)) {
        if (context && !call_has_class(&change->mpi, CLASS_LIFECYCLE) && !call_ends_context(call)) {
            report(inquiry, change, call, SEVERITY_NOTE);
        }
        return true;
    }
    /* Memory can be freed from any context. */
    bool works = context && call_is_cuda(call) && call_class_is_progress(call->site->classes) &&
                 !call_has_class(call, CLASS_FREE) && model_origin(inquiry->model, call) != ORIGIN_LIBRARY;
    if (works) {
        report(inquiry, change, call, SEVERITY_WARNING);
        const struct device_use *left =
            table_get(inquiry->model->usage.by_device, change->mpi.payload->device);
        if (left && left->creator.site) {
            g_hash_table_add(abandoned, (void *)quote_cause(inquiry->model, &left->creator).cause);
        }
    }
    return works;
}

void context_switches_observe(GHashTable *switches, GHashTable *abandoned, const struct inquiry *inquiry,
                              const struct call *call)
{
    if (call->depth > 0) {
        if (call_has_class(call, CLASS_SELECT) && call_succeeded(call)) {
            add(switches, inquiry->model, call);
        }
        return;
    }
    struct context_switch *change = g_hash_table_size(switches) ? table_get(switches, call->thread) : NULL;
    if (change && settle(inquiry, abandoned, change, call)) {
        g_hash_table_remove(switches, (void *)call->thread);
    }
}
