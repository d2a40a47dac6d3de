#include "analyze/base/table.h"
#include "analyze/model/topology.h"
#include "analyze/rules/peers/peer_link.h"

struct answers {
    GPtrArray *all; /* of struct peer_link: the first answer for each ordered pair */
    GHashTable *by_pair;
};

static void init(void *state)
{
    *(struct answers *)state = (struct answers){g_ptr_array_new_with_free_func(g_free), table_new(NULL)};
}

static void clear(void *state)
{
    const struct answers *answers = state;
    g_hash_table_unref(answers->by_pair);
    g_ptr_array_unref(answers->all);
}

/* The model keeps the program's own queries alone, but MPI's and NCCL's tell of the machine too. */
static void observe(const struct inquiry *inquiry, const struct call *call)
{
    if (!call_has_class(call, CLASS_PEER) || !call_queries_peer(call) || !call_succeeded(call)) {
        return;
    }
    struct answers *answers = inquiry->process_state;
    const struct site *parent = model_parent(inquiry->model, call);
    struct peer_link link = peers_read_query(call);
    int64_t pair = table_pair(link.device, link.peer);
    if ((!parent || parent->api != API_RUNTIME) && link.device != link.peer &&
        !table_get(answers->by_pair, pair)) {
        struct peer_link *copy = g_memdup2(&link, sizeof link);
        g_ptr_array_add(answers->all, copy);
        table_set(answers->by_pair, pair, copy);
    }
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct peer_link *link)
{
    const struct answers *answers = inquiry->process_state;
    const struct peer_link *reverse = table_get(answers->by_pair, table_pair(link->peer, link->device));
    GHashTable *facts = inquiry->model->reader->properties;
    finding_say(finding, "device %d cannot access device %d%s; %s", link->device, link->peer,
                reverse && reverse->possible ? ", although the reverse is possible" : "",
                topology_refusal_reason(facts, link->device, link->peer));
    finding_cite(inquiry, finding, &link->query, "the query said no");
    if (reverse) {
        finding_cite(inquiry, finding, &reverse->query, "for the other direction it said %s",
                     reverse->possible ? "yes" : "no");
    }
    peer_link_cite_topology(inquiry, finding, link->device, link->peer);
    g_autofree char *advice = topology_refusal_advice(facts, link->device, link->peer);
    finding_advise(finding, "%s", advice);
}

static void check(const struct inquiry *inquiry)
{
    const struct answers *answers = inquiry->process_state;
    struct quote first = {0}; /* the machine is the one cause, whichever lines asked */
    for (guint i = 0; i < answers->all->len; i++) {
        const struct peer_link *link = answers->all->pdata[i];
        const struct failure *enable = peer_link_failed_enable(inquiry->model, link->device, link->peer);
        if (link->possible || (enable && enable->finding)) {
            continue;
        }
        first = first.cause ? first : quote_cause(inquiry->model, &link->query);
        struct finding *finding = peer_link_note(inquiry, &first, link->device, link->peer, 1);
        if (finding) {
            explain(inquiry, finding, link);
        }
    }
}

const struct rule peer_unavailable_rule = {
    .name = "peer-unavailable",
    .summary = "The query says that one GPU cannot access another",
    .explanation =
        "`cudaDeviceCanAccessPeer`, or the driver's form, said no for a pair, in one direction or in\n"
        "both. Queries made inside MPI and NCCL count too. The finding gives the link between the two,\n"
        "NVML's P2P status, and for each GPU its PCI path, NUMA node, bus mastering, IOMMU, ACS and MIG.\n"
        "What could not be read is `unknown`; ACS can be read only by root.\n"
        "\n"
        "Only NVML's own reason, or MIG, is given as the cause. The IOMMU and ACS are named as things to\n"
        "try. `p2ptrace doctor` tests the node itself. `cudaMemcpyPeer` works without peer access.\n"
        "\n"
        "Severity: note.\n"
        "\n"
        "Stays quiet for a device that is asked about itself, and for a pair whose failed enable has a\n"
        "finding of its own.\n",
    .layers = LAYER_DRIVER,
    .per_process = {sizeof(struct answers), init, clear},
    .observe = observe,
    .check = check,
};
