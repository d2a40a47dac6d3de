#include "analyze/rules/peers/peer_link.h"

#include "analyze/model/cuda_errors.h"
#include "analyze/model/topology.h"

struct finding *peer_link_note(const struct inquiry *inquiry, const struct quote *call, int device, int peer,
                               int64_t calls)
{
    g_autofree char *pair = g_strdup_printf("device %d to device %d", device, peer);
    struct finding *finding = inquiry_flag(inquiry, call, SEVERITY_NOTE, pair);
    inquiry_flagged(inquiry, call)->entry.count += MAX(calls - 1, 0);
    return finding;
}

void peer_link_cite_topology(const struct inquiry *inquiry, struct finding *finding, int device, int peer)
{
    GHashTable *facts = inquiry->model->reader->properties;
    g_autofree char *link = topology_describe_pair(facts, device, peer);
    g_autofree char *first = topology_describe_gpu(facts, device);
    g_autofree char *second = topology_describe_gpu(facts, peer);
    finding_cite(inquiry, finding, NULL, "%s", link);
    finding_cite(inquiry, finding, NULL, "%s", first);
    finding_cite(inquiry, finding, NULL, "%s", second);
}

const struct failure *peer_link_failed_enable(const struct model *model, int device, int peer)
{
    for (guint i = 0; i < model->failures.all->len; i++) {
        const struct failure *failure = model->failures.all->pdata[i];
        const struct peer_enable *enable = failure->enable;
        if (enable && !call_returned_cuda_error(&failure->call, CUDA_PEER_ALREADY_ENABLED) &&
            ((enable->current == device && enable->peer == peer) ||
             (enable->current == peer && enable->peer == device))) {
            return failure;
        }
    }
    return NULL;
}
