#include "analyze/rules/memory/suspects.h"

#include "analyze/model/cuda_errors.h"

void suspects_init(void *suspects)
{
    *(struct suspects *)suspects = (struct suspects){
        .all = g_ptr_array_new_with_free_func(g_free),
        .by_key = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
}

void suspects_clear(void *suspects)
{
    g_hash_table_unref(((struct suspects *)suspects)->by_key);
    g_ptr_array_unref(((struct suspects *)suspects)->all);
}

void suspects_add(const struct inquiry *inquiry, const struct suspect *suspect, size_t size)
{
    const struct call *call = &suspect->call;
    if (call_is_cuda(call) && model_origin(inquiry->model, call) == ORIGIN_LIBRARY) {
        return;
    }
    struct suspects *suspects = inquiry->process_state;
    int64_t fields[] = {call->site->id, call_result_kind(call), call->finished ? suspect->later.id : call->id,
                        suspect->severity};
    g_autoptr(GBytes) key = g_bytes_new(fields, sizeof fields);
    struct suspect *first = g_hash_table_lookup(suspects->by_key, key);
    if (!first) {
        first = g_memdup2(suspect, size);
        g_ptr_array_add(suspects->all, first);
        g_hash_table_insert(suspects->by_key, g_steal_pointer(&key), first);
    }
    first->count++;
}

/* NCCL only queues its work, so a bad buffer shows as a later call's sticky error. */
static struct failure *fault_caused_by(const struct model *model, const struct call *call)
{
    struct failure *fault = model->failures.sticky;
    if (call->site->api != API_NCCL || !fault || fault->finding || fault->call.id < call->id) {
        return NULL;
    }
    for (guint i = 0; i < fault->kernels->len; i++) {
        if (g_array_index(fault->kernels, struct queued_kernel, i).launch.site->api == API_NCCL) {
            return fault;
        }
    }
    return NULL;
}

static void report_suspect(const struct inquiry *inquiry, const struct suspect *suspect,
                           suspect_explainer *explain)
{
    const struct model *model = inquiry->model;
    const struct call *call = &suspect->call;
    bool failed = call->finished && call_failed(call);
    const struct call *later = suspect->later.site ? &suspect->later : NULL;
    bool crashed = triage_crashed_inside(model, later ? later : call);
    struct failure unpunished = {.call = *call, .count = suspect->count};
    struct failure *failure = failed ? failures_of_call(&model->failures, call) : &unpunished;
    if (!failure || failure->finding || (suspect->needs_crash && !crashed) ||
        (failed && model_place(model, call).during_exit)) {
        return;
    }
    struct failure *fault = fault_caused_by(model, call);
    enum severity severity = failed || crashed || fault ? SEVERITY_ERROR : suspect->severity;
    struct finding *finding = inquiry_find(inquiry, failure, severity, NULL);
    failure->finding->explains_end |= crashed;
    if (fault) {
        fault->finding = failure->finding;
    }
    if (!finding) {
        return;
    }
    finding_cite(inquiry, finding, call, "%s",
                 crashed && !later ? "the process crashed inside the call" : "the call");
    explain(inquiry, finding, suspect);
    if (later) {
        finding_cite(inquiry, finding, later,
                     "with that request pending, the process crashed inside this call");
    } else if (fault) {
        finding_cite(inquiry, finding, &fault->call, "the GPU then faulted");
    }
}

void suspects_report(const struct inquiry *inquiry, suspect_explainer *explain)
{
    const struct suspects *suspects = inquiry->process_state;
    for (guint i = 0; i < suspects->all->len; i++) {
        report_suspect(inquiry, suspects->all->pdata[i], explain);
    }
}
