#include "analyze/base/table.h"
#include "analyze/rules/peers/peer_enable.h"

static void cite_devices(const struct inquiry *inquiry, struct finding *finding,
                         const struct peer_enable *enable)
{
    const struct gpu *current = table_get(inquiry->model->reader->gpus, enable->current);
    const struct gpu *peer = table_get(inquiry->model->reader->gpus, enable->peer);
    if (current && peer) {
        finding_cite(inquiry, finding, NULL, "device %d (%s) really was current; the peer is at %s",
                     enable->current, current->pci, peer->pci);
    } else {
        finding_cite(inquiry, finding, NULL, "device %d really was current", enable->current);
    }
}

static void check(const struct inquiry *inquiry)
{
    guint index = 0;
    for (struct failure *failure; (failure = peer_enable_next(inquiry->model, &index));) {
        const struct peer_enable *enable = failure->enable;
        if (!enable->link.possible) {
            continue;
        }
        struct finding *finding = peer_enable_find(inquiry, failure, triage_severity(inquiry->model, failure),
                                                   ", although the query said yes");
        if (!finding) {
            continue;
        }
        peer_enable_cite_query(inquiry, finding, &enable->link);
        triage_cite_failure(inquiry, finding, failure);
        cite_devices(inquiry, finding, enable);
        if (!peer_enable_name_cause(inquiry, finding, failure)) {
            peer_enable_cite_topology(inquiry, finding, enable);
            finding_advise(finding,
                           "the trace shows no mistake in these calls. See whether 'p2ptrace doctor' can "
                           "enable this pair, and check 'nvidia-smi topo -p2p r' and the kernel log");
        }
    }
}

const struct rule peer_enable_contradiction_rule = {
    .name = "peer-enable-contradiction",
    .summary = "Enabling peer access fails although the query for that pair said yes",
    .explanation =
        "`cudaDeviceCanAccessPeer` said that one device can reach another, that device really was\n"
        "current, and `cudaDeviceEnablePeerAccess` failed all the same. The driver's forms of these\n"
        "calls count too. The finding gives the lines of both.\n"
        "\n"
        "The query asks only whether the hardware and the driver allow it. It ignores the peer limit\n"
        "(error 711; eight peers for each device without NVSwitch), which the finding names when that is\n"
        "the cause, as it does flags other than 0. Otherwise it gives the pair's topology. Look below\n"
        "the program: at whether `p2ptrace doctor` can enable the same pair, at\n"
        "`nvidia-smi topo -p2p r`, and at the kernel log.\n"
        "\n"
        "Severity: error. A note when a library such as NCCL made the call and the run went on.\n"
        "\n" PEER_ENABLE_QUIET_FOR,
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .check = check,
};
