#include "analyze/rules/messages/replay.h"

enum {
    STEPS_LISTED = 4
};

static void cite_step(struct finding *finding, const struct step *step, int awaited)
{
    const struct transfer *transfer = step->transfer;
    g_autofree char *other =
        awaited == step->call->rank ? g_strdup("itself") : g_strdup_printf("rank %d", awaited);
    finding_quote(finding, step->call, "rank %d would wait for %s to %s", step->call->rank, other,
                  !transfer                  ? "join the collective"
                  : transfer_sends(transfer) ? "receive"
                                             : "send");
    if (transfer && transfer->call->cause != step->call->cause) {
        finding_quote(finding, transfer->call, "its request was made");
    }
}

static void explain(struct finding *finding, const GPtrArray *cycle)
{
    const struct step *first = cycle->pdata[0];
    if (first->transfer) {
        finding_say(finding, "the run got past this %s only because MPI buffered the message",
                    first->call->name);
        finding_advise(finding, "post the receive first with MPI_Irecv, or use MPI_Sendrecv; %s",
                       step_sends_nothing(first)
                           ? "an empty message rarely waits, but MPI does not promise that"
                           : "a larger message or another MPI can hang here, as MPI_Ssend would");
    } else {
        finding_say(finding, "the run got past this %s only because MPI let a rank leave a collective early",
                    first->call->name);
        finding_advise(finding, "make collectives and messages in the same order on every rank; any "
                                "collective may wait for all its members");
    }
    for (guint i = 0; i < MIN(cycle->len, STEPS_LISTED); i++) {
        cite_step(finding, cycle->pdata[i],
                  ((const struct step *)cycle->pdata[(i + 1) % cycle->len])->call->rank);
    }
    if (cycle->len > STEPS_LISTED) {
        finding_quote(finding, NULL, "and so on, round a cycle of %u ranks", cycle->len);
    }
    finding_quote(finding, first->meeting->absent->call,
                  "only later would rank %d get to the call that rank %d waits for",
                  first->meeting->absent->call->rank, first->call->rank);
}

static void report_cycle(const GPtrArray *cycle, const void *inquiry)
{
    const struct step *first = cycle->pdata[0];
    enum severity severity = step_sends_nothing(first) ? SEVERITY_NOTE : SEVERITY_WARNING;
    for (guint i = 0; i < cycle->len; i++) {
        const struct step *step = cycle->pdata[i];
        struct finding *finding = inquiry_flag_with(inquiry, first->call, step->call, severity, NULL);
        if (finding) {
            explain(finding, cycle);
        }
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    replay_part_observe(inquiry->process_state, inquiry->base->process_state, inquiry->model, call);
}

static void check(const struct inquiry *inquiry)
{
    routes_report_shortfall(inquiry->base->job_state, inquiry);
    replay_script_add_part(inquiry->job_state, inquiry->process_state, inquiry);
}

static void conclude(const struct inquiry *inquiry)
{
    if (!inquiry_has_finding(inquiry, &collective_mismatch_rule, ANY_RANK)) {
        replay(inquiry->job_state, report_cycle, inquiry);
    }
}

const struct rule potential_deadlock_rule = {
    .name = "potential-deadlock",
    .summary = "The run got through only because sends or collectives were buffered",
    .explanation =
        "MPI may hold a send until its receive is posted, and a collective until every member has joined.\n"
        "Small messages are usually buffered instead, so a program that needs this works until the data\n"
        "grows, or the MPI or the network changes. The calls that returned are replayed with nothing\n"
        "buffered, blocking and non-blocking alike. The finding shows the cycle of waits that then forms.\n"
        "\n"
        "Severity: warning. A note if the message is empty, since it then needs no room. Post receives\n"
        "first with `MPI_Irecv`, use `MPI_Sendrecv`, or put the calls in one order on all ranks.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- `MPI_Bsend`, exchanges through `MPI_Sendrecv`, and neighbour collectives;\n"
        "- a cycle that another run could avoid by matching differently: one through a wildcard receive, a\n"
        "  receive that a probe chose, a test, `MPI_Waitany` or `MPI_Waitsome`;\n"
        "- a wait for one of several requests that MPI gave the same handle, until the last of them;\n"
        "- a cycle through a rank that communicates from several threads;\n"
        "- calls that come after dropped ones, and a job with a `collective-mismatch`.\n",
    .layers = LAYER_MPI_MATCHING,
    .per_process = {sizeof(struct replay_part), replay_part_init, replay_part_clear},
    .per_job = {sizeof(struct replay_script), replay_script_init, replay_script_clear},
    .base = &message_mismatch_rule,
    .observe = observe,
    .check = check,
    .conclude = conclude,
};
