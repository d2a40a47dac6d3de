#include "analyze/rules/gpu_mpi/job_finding.h"

#include "analyze/hang/hang.h"
#include "analyze/rules/gpu_mpi/transfers.h"

struct finding *flag_once(const struct inquiry *inquiry, struct finding **only, const struct call *call,
                          enum severity severity, int64_t count)
{
    struct quote quote = quote_cause(inquiry->model, call);
    const char *own_cause = quote.cause;
    quote.cause = NULL;
    struct finding *finding = inquiry_flag(inquiry, &quote, severity, NULL);
    inquiry_flagged(inquiry, &quote)->entry.count += count - 1;
    /* A suppressed call must not take the place of one that is shown. */
    if (!finding || (finding->suppressions && *only && !(*only)->suppressions)) {
        return NULL;
    }
    finding->cause = own_cause;
    *only = finding;
    return finding;
}

void claim_consequences(const struct model *model, struct finding *finding, const struct call *victim)
{
    finding->explains_end |= !victim->finished;
    for (guint i = 0; i < model->failures.all->len; i++) {
        struct failure *failure = model->failures.all->pdata[i];
        const struct call *call = &failure->latest;
        bool is_transfer =
            call->site->api == API_NCCL || call_device_buffer(call) || call_has_class(call, CLASS_COMPLETE);
        bool follows = call->site->api == victim->site->api && call->start_ns >= victim->start_ns &&
                       call_failed_in_transport(call) && (is_transfer || call->site == victim->site);
        if (follows && !failure->finding) {
            failure->finding = finding;
        }
    }
}

void claim_stall(const struct inquiry *inquiry, struct finding *finding)
{
    if (finding && finding->severity == SEVERITY_WARNING && inquiry->hang->verdict == HANG_ALL_ARRIVED) {
        finding->explains_end = true;
    }
}

static void overrule(void *cause, void *value __attribute__((unused)), void *inquiry)
{
    inquiry_overrule(inquiry, &(struct quote){.cause = cause});
}

void overrule_causes(const struct inquiry *inquiry, GHashTable *causes)
{
    g_hash_table_foreach(causes, overrule, (void *)inquiry);
}

void cite_victim(const struct inquiry *inquiry, struct finding *finding, const struct call *victim)
{
    const char *fate = victim->finished                                ? "the call that failed"
                       : triage_crashed_inside(inquiry->model, victim) ? "the process crashed inside"
                       : triage_stalled_inside(inquiry->model, victim) ? "the process stalled inside"
                                                                       : "the process ended inside";
    finding_cite(inquiry, finding, victim, "%s", fate);
}
