#include "analyze/rules/peers/peer_enable.h"

/* A later choice that was dropped from the trace may have replaced the one on record. */
static bool selection_is_certain(const struct model *model, const struct failure *failure)
{
    const struct call *choice = &failure->enable->selection.call;
    return choice->site &&
           !(choice->superseded_ns && choice->superseded_ns <= failure->call.start_ns &&
             process_may_lack_calls(model->process, choice->superseded_ns, choice->superseded_ns));
}

static bool differs_from_selected(const struct model *model, const struct failure *failure)
{
    return selection_is_certain(model, failure) &&
           failure->enable->selection.device != failure->enable->current;
}

/* Null if the right device was current, for all that the trace shows. */
static char *find_reason(const struct model *model, const struct failure *failure)
{
    const struct peer_enable *enable = failure->enable;
    if (enable->current == NO_DEVICE) {
        return NULL;
    }
    if (differs_from_selected(model, failure)) {
        return g_strdup_printf(": device %d%s was current, although the program had selected device %d",
                               enable->current, enable->current == enable->peer ? ", the peer," : "",
                               enable->selection.device);
    }
    if (enable->current == enable->peer) {
        return g_strdup(": the current device is the peer itself");
    }
    bool query_may_be_lost = model->process->lost_facts || model->process->damaged_records;
    if (!enable->link.query.site && !query_may_be_lost && enable->intended.query.site) {
        return g_strdup_printf(": device %d was current, but the program had asked about device %d",
                               enable->current, enable->intended.device);
    }
    return NULL;
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct failure *failure)
{
    const struct peer_enable *enable = failure->enable;
    const struct device_selection *selection = &enable->selection;
    bool switched = differs_from_selected(inquiry->model, failure);
    peer_enable_cite_query(inquiry, finding, enable->intended.query.site ? &enable->intended : &enable->link);
    if (selection_is_certain(inquiry->model, failure)) {
        finding_cite(inquiry, finding, &selection->call, "device %d was selected", selection->device);
    }
    if (switched && selection->switched.site) {
        finding_cite(inquiry, finding, &selection->switched,
                     "the context was then changed inside another call");
    }
    triage_cite_failure(inquiry, finding, failure);
    if (switched) {
        finding_advise(finding, "something below the program changes the context; 'p2ptrace show --stack "
                                "--name \"cuCtx*\"' shows what");
    } else {
        finding_advise(finding,
                       "access is enabled from the current device: on this thread, select the device "
                       "that will do the accessing, then name the other one as the peer");
    }
}

static void check(const struct inquiry *inquiry)
{
    guint index = 0;
    for (struct failure *failure; (failure = peer_enable_next(inquiry->model, &index));) {
        g_autofree char *reason = find_reason(inquiry->model, failure);
        struct finding *finding =
            reason ? peer_enable_find(inquiry, failure, triage_severity(inquiry->model, failure), reason)
                   : NULL;
        if (finding) {
            explain(inquiry, finding, failure);
        }
    }
}

const struct rule peer_enable_wrong_device_rule = {
    .name = "peer-enable-wrong-device",
    .summary = "Enabling peer access fails while the wrong device is current",
    .explanation =
        "`cudaDeviceEnablePeerAccess` names only the peer: the other end is whichever device is\n"
        "current on the calling thread. The enable failed, and the device that was really current when\n"
        "the driver was asked is one of these:\n"
        "\n"
        "- the peer itself, which gives error 217 as if the hardware could not do it;\n"
        "- not the one that the thread selected, because a runtime or a library changed the context;\n"
        "- not the one that the program asked about with `cudaDeviceCanAccessPeer`.\n"
        "\n"
        "The finding quotes the query's answer, the selection and any change of context. Call\n"
        "`cudaSetDevice` on the same thread just before the enable. A new thread starts on device 0.\n"
        "\n"
        "Severity: error. A note when a library such as NCCL made the call and the run went on.\n"
        "It takes precedence over the other two peer-enable rules.\n"
        "\n" PEER_ENABLE_QUIET_FOR,
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .check = check,
};
