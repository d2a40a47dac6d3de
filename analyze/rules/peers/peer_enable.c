#include "analyze/rules/peers/peer_enable.h"

#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/model/topology.h"
#include "analyze/rules/peers/peer_link.h"
#include "analyze/trace/call_text.h"

/* If CUDA could not start, the failure says nothing about the pair. */
static bool concerns_peers(const struct failure *failure)
{
    return failure->enable && !call_found_no_gpu(&failure->call) &&
           !call_returned_cuda_error(&failure->call, CUDA_NOT_INITIALIZED);
}

struct failure *peer_enable_next(const struct model *model, guint *index)
{
    struct failure *failure = triage_next(model, index);
    while (failure && !concerns_peers(failure)) {
        failure = triage_next(model, index);
    }
    return failure;
}

static char *name_device(int device)
{
    return device == NO_DEVICE ? g_strdup("an unknown device") : g_strdup_printf("device %d", device);
}

struct finding *peer_enable_find(const struct inquiry *inquiry, struct failure *failure,
                                 enum severity severity, const char *reason)
{
    g_autofree char *current = name_device(failure->enable->current);
    g_autofree char *peer = name_device(failure->enable->peer);
    bool is_itself = failure->enable->current == failure->enable->peer && failure->enable->peer != NO_DEVICE;
    g_autofree char *pair = g_strdup_printf("%s to %s", current, is_itself ? "itself" : peer);
    struct finding *finding = inquiry_find(inquiry, failure, severity, pair);
    if (finding) {
        g_autofree char *result = call_describe_result(&failure->call);
        finding_say(finding, "enabling peer access from %s failed with %s%s", pair, result, reason);
    }
    return finding;
}

void peer_enable_cite_query(const struct inquiry *inquiry, struct finding *finding,
                            const struct peer_link *link)
{
    if (link->query.site) {
        finding_cite(inquiry, finding, &link->query, "the query for device %d to device %d said %s",
                     link->device, link->peer, link->possible ? "yes" : "no");
    }
}

void peer_enable_cite_topology(const struct inquiry *inquiry, struct finding *finding,
                               const struct peer_enable *enable)
{
    if (topology_is_known(topology_link(inquiry->model->reader->properties, enable->current, enable->peer))) {
        peer_link_cite_topology(inquiry, finding, enable->current, enable->peer);
    }
}

bool peer_enable_name_cause(const struct inquiry *inquiry, struct finding *finding,
                            const struct failure *failure)
{
    const struct call *call = &failure->call;
    int enabled = failure->enable->peers_enabled;
    if (call_returned_cuda_error(call, CUDA_TOO_MANY_PEERS)) {
        finding_cite(inquiry, finding, NULL,
                     "the peer limit is reached, which the query ignores: this process had enabled %d peer%s "
                     "from that device",
                     enabled, plural(enabled));
        finding_advise(finding, "enable only the pairs that exchange data, and disable those that are done; "
                                "without NVSwitch a device can have eight peers");
    } else if (call_returned_cuda_error(call, CUDA_INVALID_VALUE) &&
               (call_int(call, "flags", 0) || call_int(call, "Flags", 0))) {
        finding_advise(finding, "pass 0 as the flags: no other value is valid");
    } else if (triage_cite_device_count(inquiry, finding, failure)) {
        finding_advise(finding,
                       "name a peer below the count; CUDA_VISIBLE_DEVICES or the scheduler may hide it");
    }
    return finding->advice != NULL;
}
