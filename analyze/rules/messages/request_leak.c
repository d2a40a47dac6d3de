#include "analyze/rules/messages/request_leak.h"

#include "analyze/rules/triage.h"

bool request_leak_applies(const struct model *model)
{
    const struct comms *comms = &model->comms;
    bool in_session = comms->init.site && call_is(&comms->init, "MPI_Session_init");
    return comms->finalize.finished || (in_session && triage_exited_well(model));
}

/* With MPI_PROC_NULL as its peer, it touches no buffer and is done at once. */
static enum severity judge(const struct request *request)
{
    const struct payload *payload = request->made.payload;
    if (payload->buffer_count == 1 && payload->buffers[0].access == ACCESS_NAMED) {
        return SEVERITY_NOTE;
    }
    return request->cancelled ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct request *request)
{
    const struct call *made = &request->made;
    const struct call *finalize = &inquiry->model->comms.finalize;
    finding_say(finding, "a request from %s is %snever completed", made->site->name,
                request->cancelled ? "cancelled, but " : "");
    finding_cite(inquiry, finding, made, "the request was made");
    if (request->started.id != made->id) {
        finding_cite(inquiry, finding, &request->started, "and last started");
    }
    finding_cite(inquiry, finding, finalize->site ? finalize : NULL,
                 "it was still active when the rank ended its use of MPI");
    if (request->maybe_done) {
        finding_cite(inquiry, finding, NULL,
                     "MPI gave several requests this handle, so the one left over may be another of them");
    }
    finding_advise(finding, "%s",
                   request->cancelled ? "call MPI_Wait or MPI_Request_free after MPI_Cancel"
                                      : "wait for it, or test until it is done; look for a request variable "
                                        "that is overwritten, and for too "
                                        "low a count in MPI_Waitall");
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    if (!request_leak_applies(model)) {
        return;
    }
    /* The end of a request that the recorder did not track is known only from the calls. */
    if (g_strcmp0(reader_property(model->reader, "mpi.requests"), "incomplete") == 0 &&
        process_may_lack_calls(model->process, 0, INT64_MAX)) {
        inquiry_omit(inquiry,
                     "there were more live requests than the recorder tracks; a leak can cause that");
        return;
    }
    for (const GList *link = model->requests.live.head; link; link = link->next) {
        const struct request *request = link->data;
        if (!request->active || request->wait_failed) {
            continue;
        }
        struct quote call = quote_cause(model, &request->started);
        struct finding *finding = inquiry_flag(inquiry, &call, judge(request), NULL);
        if (finding) {
            explain(inquiry, finding, request);
        }
    }
}

const struct rule request_leak_rule = {
    .name = "request-leak",
    .summary = "A request is never completed",
    .explanation =
        "A rank finalized MPI with a request that no wait or test had completed. The program cannot know\n"
        "that its data arrived or that its buffer was free again, and MPI's memory grows with each one.\n"
        "The usual causes are a request variable that is overwritten, too low a count in `MPI_Waitall`,\n"
        "and an `MPI_Test` whose answer is ignored.\n"
        "\n"
        "Severity: error. A warning if the request was cancelled, which still needs a wait. A note if its\n"
        "peer is `MPI_PROC_NULL`.\n"
        "\n"
        "Stays quiet for requests given to `MPI_Request_free`, for inactive persistent requests, for\n"
        "those whose wait failed, and for a rank that was killed, aborted or is still running.\n",
    .layers = LAYER_MPI_MATCHING,
    .check = check,
};
