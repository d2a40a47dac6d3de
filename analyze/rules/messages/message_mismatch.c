#include "analyze/base/text.h"
#include "analyze/rules/messages/routes.h"

#include <inttypes.h>

static bool is_too_long(const struct transfer *send, const struct transfer *receive)
{
    return receive->block.bytes != UNKNOWN_SIZE && send->block.bytes > receive->block.bytes;
}

/* A message that ends inside an element of mixed types need only match that element's beginning. */
static bool types_differ(const struct transfer *send, const struct transfer *receive)
{
    bool ends_inside = signature_is_mixed(receive->block.signature) &&
                       (receive->element_bytes <= 0 || send->block.bytes % receive->element_bytes != 0);
    return !ends_inside && signatures_differ(send->block.signature, receive->block.signature);
}

static bool disagree(const struct transfer *send, const struct transfer *receive)
{
    if (transfer_is_nccl(send)) {
        return MIN(send->block.bytes, receive->block.bytes) >= 0 && send->block.bytes != receive->block.bytes;
    }
    return is_too_long(send, receive) || types_differ(send, receive);
}

static int64_t count_unreceived(const struct route *route)
{
    const struct receiver *receiver = route->receiver;
    if (!receiver || !receiver->finalize || receiver_wildcard_for(receiver, route) ||
        route->sends.count < 0 ||
        (receiver->counted && !g_hash_table_contains(receiver->counted, (void *)route->channel.comm))) {
        return 0;
    }
    int64_t sent = 0;
    for (guint i = 0; i < route->sends.transfers->len; i++) {
        sent = MAX(sent, ((const struct transfer *)route->sends.transfers->pdata[i])->number);
    }
    return MAX(sent - route->received, 0);
}

static void explain_pair(struct finding *finding, const struct route *route, const struct transfer *send,
                         const struct transfer *receive)
{
    g_autofree char *sent = block_describe(send->block);
    g_autofree char *expected = block_describe(receive->block);
    bool too_long = is_too_long(send, receive) && !transfer_is_nccl(send);
    const char *rank = transfer_is_nccl(send) ? "NCCL rank" : "rank";
    finding_say(finding, "%s %d sends %s, but %s %d's %s %s %s", rank, route->sender, sent, rank,
                route->channel.peer, receive->call->name, too_long ? "has room for only" : "expects",
                g_str_equal(sent, expected) ? "other types" : expected);
    finding_quote(finding, send->call, "the send");
    finding_quote(finding, receive->call, "the receive");
    if (receive->ending && receive->ending->cause != receive->call->cause) {
        finding_quote(finding, receive->ending, "the call that was to complete it");
    }
    if (too_long && receive->stuck) {
        finding_quote(
            finding, NULL,
            "the call never returned: MPI's default error handler ends the job at a truncated message");
    }
    finding_advise(finding, "%s; if this send was meant for another receive, %skeep their order",
                   transfer_is_nccl(send) ? "NCCL needs the same count and datatype on both sides"
                   : too_long ? "enlarge the receive, or ask for the size with MPI_Probe and MPI_Get_count"
                              : "use the same datatype on both sides, since MPI converts nothing",
                   transfer_is_nccl(send) ? "" : "give the two different tags or ");
}

/* An NCCL operation shows no outcome of its own, so its process has to tell. */
static bool stopped_the_job(const struct route *route, const struct transfer *send,
                            const struct transfer *receive)
{
    const struct process *process = route->receives.process;
    return transfer_is_nccl(send) ? !process->exit_ns || process->exit_code
                                  : receive->stuck && is_too_long(send, receive);
}

static void report_pair(const struct inquiry *inquiry, const struct route *route, const struct transfer *send,
                        const struct transfer *receive, int64_t unreceived)
{
    struct finding *finding = inquiry_flag(inquiry, receive->call, SEVERITY_ERROR, NULL);
    inquiry_flagged(inquiry, receive->call)->explains_end |= stopped_the_job(route, send, receive);
    if (receive->truncated && is_too_long(send, receive)) {
        inquiry_overrule(inquiry, receive->ending);
    }
    if (!finding) {
        return;
    }
    explain_pair(finding, route, send, receive);
    if (unreceived) {
        finding_quote(
            finding, NULL,
            "%" PRId64
            " message%s with this tag stayed unreceived, so a receive may be missing before this one",
            unreceived, plural(unreceived));
    }
}

static void report_unreceived(const struct inquiry *inquiry, const struct route *route,
                              const struct transfer *send)
{
    struct finding *finding = inquiry_flag(inquiry, send->call, SEVERITY_ERROR, NULL);
    inquiry_flagged(inquiry, send->call)->explains_end |= send->stuck;
    if (!finding) {
        return;
    }
    inquiry_overrule(inquiry, send->call);
    finding_say(finding, "rank %d never receives a message that rank %d sent with tag %d",
                route->channel.peer, route->sender, route->channel.tag);
    finding_quote(finding, send->call, "message %" PRId64 " with that tag on this communicator",
                  send->number);
    finding_quote(finding, route->receiver->finalize, "rank %d finalized after receiving %" PRId64 " of them",
                  route->channel.peer, route->received);
    finding_advise(
        finding,
        "compare the destination, tag and communicator with the receiver's, and the two loops' counts");
}

/* With a receive missing, every later pair on the route may be shifted, so only the first is a cause. */
static void check_route(const struct inquiry *inquiry, const struct route *route)
{
    int64_t unreceived = count_unreceived(route);
    for (guint i = 0; i < route->sends.transfers->len; i++) {
        const struct transfer *send = route->sends.transfers->pdata[i];
        if (send->partner && disagree(send, send->partner)) {
            report_pair(inquiry, route, send, send->partner, unreceived);
            if (unreceived) {
                return;
            }
        } else if (unreceived && send->number > route->received) {
            report_unreceived(inquiry, route, send);
        }
    }
}

static struct transfer *next_unreceived(const struct route *route)
{
    for (guint i = 0; i < route->sends.transfers->len; i++) {
        struct transfer *send = route->sends.transfers->pdata[i];
        if (send->number == route->received + 1) {
            return send;
        }
    }
    return NULL;
}

/* A wildcard that never returned does not say what it matched. That is moot if nothing on offer fits. */
static void pair_stuck_wildcards(const struct routes *routes)
{
    g_autoptr(GHashTable) satisfiable = g_hash_table_new(NULL, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < routes->all->len; i++) {
            const struct route *route = routes->all->pdata[i];
            struct transfer *wildcard =
                route->receiver ? receiver_wildcard_for(route->receiver, route) : NULL;
            if (!wildcard || !wildcard->stuck || wildcard->partner || !route->sends.transfers) {
                continue;
            }
            struct transfer *send = next_unreceived(route);
            if (route->receives.disputed || route->receiver->wildcards->len > 1 ||
                (send && !is_too_long(send, wildcard))) {
                g_hash_table_add(satisfiable, wildcard);
            } else if (pass == 1 && send && !g_hash_table_contains(satisfiable, wildcard)) {
                send->partner = wildcard;
                wildcard->partner = send;
            }
        }
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    postings_observe(inquiry->process_state, inquiry->model, call);
}

static void check(const struct inquiry *inquiry)
{
    routes_add_process(inquiry->job_state, inquiry->process_state, inquiry->model);
    routes_report_shortfall(inquiry->job_state, inquiry);
}

static void conclude(const struct inquiry *inquiry)
{
    struct routes *routes = inquiry->job_state;
    routes_match(routes);
    pair_stuck_wildcards(routes);
    for (guint i = 0; i < routes->all->len; i++) {
        const struct route *route = routes->all->pdata[i];
        if (route->sends.transfers) {
            check_route(inquiry, route);
        }
    }
}

const struct rule message_mismatch_rule = {
    .name = "message-mismatch",
    .summary = "A send and its receive disagree, or a message is never received",
    .explanation =
        "The n-th message from one rank to another, with one tag on one communicator, goes to the n-th\n"
        "receive for it. This fires when that message is longer than the receive's buffer, or has another\n"
        "type signature, or when the receiver finalized without taking it. MPI checks no types, and its\n"
        "default error handler ends the job at a truncation. For `ncclSend` and `ncclRecv`, the sizes\n"
        "must be equal.\n"
        "\n"
        "Severity: error. The finding is at the receive, or at a send that has none, and quotes both\n"
        "sides. Compare their counts, datatypes and tags.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- a shorter message whose signature begins the receive's, or that ends inside a struct;\n"
        "- `MPI_BYTE` and `MPI_PACKED` on either side, and two names for one representation, such as\n"
        "  `MPI_DOUBLE` and `MPI_REAL8`;\n"
        "- cancelled requests, and partitioned messages;\n"
        "- messages whose order is unknown, because threads share their tag or a wildcard receive never\n"
        "  said what it took;\n"
        "- a receive that was pending during dropped calls, which may have cancelled it or one before it;\n"
        "- messages on their way to a rank that was killed or is still running.\n",
    .layers = LAYER_MPI_MATCHING | LAYER_NCCL,
    .per_process = {sizeof(struct postings), postings_init, postings_clear},
    .per_job = {sizeof(struct routes), routes_init, routes_clear},
    .observe = observe,
    .check = check,
    .conclude = conclude,
};
