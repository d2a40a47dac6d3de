#include "analyze/rules/peers/peer_enable.h"

/* The driver has no error to clear, and what an unseen runtime or a dropped call did cannot be known. */
static bool may_have_coped(const struct model *model, const struct failure *failure)
{
    bool unknown = triage_reaction_unknown(model, failure);
    bool cleared = failure->cleared.site || failure->call.site->api == API_DRIVER || unknown;
    bool went_on = failure->next_work_ns || unknown || triage_went_on(model, failure);
    return cleared && went_on;
}

static const char *find_reason(const struct model *model, const struct failure *failure)
{
    if (failure->enable->link.query.site) {
        return ", after the query had said no";
    }
    if (failure->enable->link.attribute_query.site) {
        return ", after the program had asked for an attribute of that link";
    }
    bool complete =
        !model->process->lost_facts && !process_may_lack_calls(model->process, 0, failure->call.start_ns);
    if (!complete) {
        return "; no query is on record, but calls are missing";
    }
    const struct peer_link *reverse = &failure->enable->reverse;
    return reverse->query.site || reverse->attribute_query.site
               ? ", and the program had asked only about the other direction"
               : ", and the program had not asked whether it is possible";
}

static void cite_queries(const struct inquiry *inquiry, struct finding *finding,
                         const struct peer_enable *enable)
{
    bool asked = enable->link.query.site || enable->link.attribute_query.site;
    const struct peer_link *link = asked ? &enable->link : &enable->reverse;
    peer_enable_cite_query(inquiry, finding, link);
    if (!link->query.site && link->attribute_query.site) {
        finding_cite(inquiry, finding, &link->attribute_query,
                     "the attribute query for device %d to device %d", link->device, link->peer);
    }
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    guint index = 0;
    for (struct failure *failure; (failure = peer_enable_next(model, &index));) {
        bool coped = may_have_coped(model, failure);
        struct finding *finding =
            peer_enable_find(inquiry, failure, coped ? SEVERITY_NOTE : triage_severity(model, failure),
                             find_reason(model, failure));
        if (!finding) {
            continue;
        }
        cite_queries(inquiry, finding, failure->enable);
        triage_cite_failure(inquiry, finding, failure);
        if (coped && failure->cleared.site) {
            finding_cite(inquiry, finding, &failure->cleared, "the program cleared the error and went on");
        } else if (coped) {
            finding_cite(inquiry, finding, NULL,
                         "the program went on; the trace cannot show whether it noticed");
        }
        if (!peer_enable_name_cause(inquiry, finding, failure)) {
            peer_enable_cite_topology(inquiry, finding, failure->enable);
            finding_advise(finding,
                           "enable only the pairs for which cudaDeviceCanAccessPeer says yes, and use "
                           "cudaMemcpyPeer for the rest; 'p2ptrace doctor' tests every pair");
        }
    }
}

const struct rule peer_enable_refused_rule = {
    .name = "peer-enable-refused",
    .summary = "Enabling peer access fails after the query said no, or with no query",
    .explanation =
        "Not every pair of GPUs can be peers: that depends on how they are linked, on the model and\n"
        "on the driver. The program tried to enable a pair without asking `cudaDeviceCanAccessPeer`\n"
        "about that direction, or against its answer. The finding quotes a query about the other\n"
        "direction, or a `cudaDeviceGetP2PAttribute`, if that is all that the program asked.\n"
        "\n"
        "Ask first, and use `cudaMemcpyPeer` where the answer is no: it works without peer access, by\n"
        "way of host memory. A failed enable also stays behind as the thread's last error, until\n"
        "`cudaGetLastError` takes it.\n"
        "\n"
        "Severity: error. A note when the program clears the error and goes on. Going on is enough\n"
        "where no clearing could be on record: for driver calls, and next to dropped calls.\n"
        "\n" PEER_ENABLE_QUIET_FOR,
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .check = check,
};
