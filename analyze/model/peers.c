#include "analyze/model/peers.h"

#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"

void peers_init(struct peers *peers)
{
    *peers = (struct peers){.links = table_new(g_free), .latest_by_peer = table_new(NULL)};
}

void peers_clear(struct peers *peers)
{
    g_hash_table_unref(peers->links);
    g_hash_table_unref(peers->latest_by_peer);
}

bool call_enables_peer(const struct call *call)
{
    return call_is(call, "cudaDeviceEnablePeerAccess") || call_is(call, "cuCtxEnablePeerAccess");
}

bool call_queries_peer(const struct call *call)
{
    return call_is(call, "cudaDeviceCanAccessPeer") || call_is(call, "cuDeviceCanAccessPeer");
}

struct peer_link peers_link(const struct peers *peers, int device, int peer)
{
    const struct peer_link *link = table_get(peers->links, table_pair(device, peer));
    return link ? *link : (struct peer_link){.device = device, .peer = peer};
}

static struct peer_link *claim_link(struct peers *peers, int device, int peer)
{
    struct peer_link *link = table_get(peers->links, table_pair(device, peer));
    if (!link) {
        link = g_memdup2(&(struct peer_link){.device = device, .peer = peer}, sizeof *link);
        table_set(peers->links, table_pair(device, peer), link);
    }
    return link;
}

static int named_peer(const struct devices *devices, const struct call *call)
{
    return call->site->api == API_RUNTIME ? call_int(call, "peerDevice", NO_DEVICE)
                                          : devices_of_context(devices, call_handle(call, "peerContext"));
}

struct peer_link peers_read_query(const struct call *call)
{
    bool runtime = call->site->api == API_RUNTIME;
    return (struct peer_link){.device = call_int(call, runtime ? "device" : "dev", NO_DEVICE),
                              .peer = call_int(call, runtime ? "peerDevice" : "peerDev", NO_DEVICE),
                              .query = *call,
                              .possible = call_int(call, "canAccessPeer", 0) != 0};
}

static void record_query(struct peers *peers, const struct call *call)
{
    struct peer_link asked = peers_read_query(call);
    struct peer_link *link = claim_link(peers, asked.device, asked.peer);
    link->query = *call;
    link->possible = asked.possible;
    link->attempted = false;
    if (link->device != link->peer) {
        table_set(peers->latest_by_peer, link->peer, link);
    }
}

void peers_feed(struct peers *peers, const struct devices *devices, const struct call *call)
{
    if (!call_has_class(call, CLASS_PEER)) {
        return;
    }
    if (call_enables_peer(call)) {
        struct peer_link *link = claim_link(peers, call->payload->device, named_peer(devices, call));
        link->attempted = true;
        link->enabled |= call_succeeded(call) || call_returned_cuda_error(call, CUDA_PEER_ALREADY_ENABLED);
    } else if (!call_succeeded(call)) {
        return;
    } else if (call_is(call, "cudaDeviceDisablePeerAccess") || call_is(call, "cuCtxDisablePeerAccess")) {
        claim_link(peers, call->payload->device, named_peer(devices, call))->enabled = false;
    } else if (call->depth == 0 && call_queries_peer(call)) {
        record_query(peers, call);
    } else if (call->depth == 0 &&
               (call_is(call, "cudaDeviceGetP2PAttribute") || call_is(call, "cuDeviceGetP2PAttribute"))) {
        claim_link(peers, call_int(call, "srcDevice", NO_DEVICE), call_int(call, "dstDevice", NO_DEVICE))
            ->attribute_query = *call;
    }
}

static void set_current(const struct peers *peers, struct peer_enable *enable, int current)
{
    enable->current = current;
    enable->link = peers_link(peers, current, enable->peer);
    enable->reverse = peers_link(peers, enable->peer, current);
    enable->peers_enabled = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, peers->links);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct peer_link *link = value;
        enable->peers_enabled += link->enabled && link->device == current;
    }
}

static struct peer_link intended_link(const struct peers *peers, const struct peer_enable *enable,
                                      const struct call *call)
{
    int chosen = enable->selection.call.site ? enable->selection.device : enable->current;
    struct peer_link link = peers_link(peers, chosen, enable->peer);
    const struct peer_link *latest = table_get(peers->latest_by_peer, enable->peer);
    if ((link.query.site && chosen != enable->peer) || !latest) {
        return link;
    }
    /* A thread that chose its own device need not be acting on another thread's question. */
    bool ours = latest->query.thread == call->thread || !enable->selection.call.site;
    bool awaits_enable = latest->possible && !latest->attempted;
    return ours && (awaits_enable || chosen == enable->peer) ? *latest : link;
}

struct peer_enable peers_describe_enable(const struct peers *peers, const struct devices *devices,
                                         const struct call *call)
{
    struct peer_enable enable = {
        .peer = named_peer(devices, call),
        .selection = devices_selection(devices, call->thread),
    };
    /* Before CUDA 12, choosing a device makes no context. */
    set_current(peers, &enable,
                call->payload->device != NO_DEVICE ? call->payload->device : enable.selection.device);
    enable.intended = intended_link(peers, &enable, call);
    return enable;
}

void peers_refine_enable(const struct peers *peers, const struct devices *devices, const struct call *inner,
                         struct peer_enable *enable)
{
    enable->selection.switched = devices_selection(devices, inner->thread).switched;
    if (inner->payload->device != NO_DEVICE) {
        set_current(peers, enable, inner->payload->device);
    }
}
