#include "analyze/hang/resolve_mpi.h"

struct node *resolver_host(const struct resolver *resolver, const struct party *party, int rank,
                           uint64_t comm)
{
    struct graph *graph = &resolver->hang->graph;
    if (!party) {
        return rank < 0 ? unknown_end(graph, "a process of another job is waited for")
                        : unknown_end(graph, "rank %d is waited for, and has no trace", rank);
    }
    if (party->counts_unreliable ||
        (comm && party->process.dropped_calls && !g_hash_table_contains(party->live_comms, (void *)comm))) {
        return unknown_end(graph, "rank %d is waited for, and not all its messages were counted", rank);
    }
    return party->mpi_host;
}

GArray *resolver_list_ranks(const struct resolver *resolver, const char *list)
{
    g_autoptr(GArray) all = rank_list_parse(list);
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int));
    bool has_untraced = false;
    for (guint i = 0; i < all->len; i++) {
        int rank = g_array_index(all, int, i);
        bool untraced = rank >= 0 && !hang_party(resolver->hang, NULL, rank);
        if (!untraced || !has_untraced) {
            g_array_append_val(ranks, rank);
        }
        has_untraced |= untraced;
    }
    return ranks;
}

bool party_drives_mpi(const struct party *party)
{
    for (guint i = 0; i < party->activities->len; i++) {
        const struct activity *activity = party->activities->pdata[i];
        if (activity_waits(activity) && activity->api == API_MPI) {
            return true;
        }
    }
    return false;
}

bool party_neglects(const struct party *party, struct channel channel, int64_t number)
{
    const struct recent *recent = party_recent(party, channel, number);
    return party->held || (recent && recent->pending && !party_drives_mpi(party));
}

struct answer resolver_join(const struct resolver *resolver, enum lack lack, const GPtrArray *nodes)
{
    struct node *node = graph_add(&resolver->hang->graph, lack == LACK_CERTAINLY ? NODE_ALL : NODE_ANY, NULL);
    for (guint i = 0; i < nodes->len; i++) {
        graph_link(node, nodes->pdata[i]);
    }
    return (struct answer){lack, node};
}

struct answer resolve_mpi(const struct resolver *resolver, const struct activity *activity,
                          const struct need *need)
{
    struct party *party = activity->party;
    if (need->kind == NEED_MEETING) {
        return resolve_meeting(resolver, activity->call.name, need);
    }
    if (need->kind != NEED_OPERATION) {
        return (need->kind == NEED_LOCK ? resolve_lock : resolve_epoch)(resolver, party, need);
    }
    if (need->channel.kind == CHANNEL_SEND || need->channel.kind == CHANNEL_RECEIVE) {
        return (need->channel.kind == CHANNEL_SEND ? resolve_send : resolve_receive)(resolver, party, need);
    }
    return resolve_collective(resolver, need);
}
