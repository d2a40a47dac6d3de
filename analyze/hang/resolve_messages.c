#include "analyze/hang/resolve_mpi.h"

#include <inttypes.h>

static struct answer meet(const struct resolver *resolver, struct party *party, struct party *peer,
                          struct channel theirs, int64_t number)
{
    if (peer && party_neglects(peer, theirs, number)) {
        return (struct answer){LACK_PERHAPS, peer->mpi_host};
    }
    struct node *both = graph_add(&resolver->hang->graph, NODE_ANY, NULL);
    graph_link(both, party->arrived);
    graph_link(both, (peer ? peer : party)->arrived);
    return (struct answer){LACK_NOTHING, both};
}

/* Which message a pending wildcard has taken is only a guess. */
static bool may_have_taken(const struct party *receiver, const struct channel *message)
{
    for (guint i = 0; i < receiver->postings->len; i++) {
        const struct posting *posting = &g_array_index(receiver->postings, struct posting, i);
        if (!posting->counted && channel_accepts(&posting->channel, message)) {
            return true;
        }
    }
    return false;
}

struct answer resolve_send(const struct resolver *resolver, struct party *party, const struct need *need)
{
    struct party *peer = hang_party(resolver->hang, party, need->channel.peer);
    struct channel theirs = {need->channel.comm, CHANNEL_RECEIVE, party->process.rank, need->channel.tag};
    const struct count *untaken = peer ? g_hash_table_lookup(peer->inbox, &theirs) : NULL;
    if (untaken && need->number <= party_count(party, need->channel) - untaken->count) {
        return meet(resolver, party, peer, theirs, need->number);
    }
    bool certain = need->certain && need->number > 0 && !(peer && may_have_taken(peer, &theirs));
    return (struct answer){certain ? LACK_CERTAINLY : LACK_PERHAPS,
                           resolver_host(resolver, peer, need->channel.peer, need->channel.comm)};
}

/* Ranks that have finalized will send nothing, so they are to blame only when no other is left. */
static struct node *any_sender(const struct resolver *resolver, const struct need *need)
{
    const char *list = need->remote_members ? need->remote_members : need->members;
    struct answer *answer = resolver_shared(
        resolver, g_strdup_printf("any %" PRIx64 " %p", need->channel.comm, (const void *)list));
    if (answer->node) {
        return answer->node;
    }
    g_autoptr(GArray) ranks = resolver_list_ranks(resolver, list);
    if (ranks->len == 0) {
        return answer->node = unknown_end(&resolver->hang->graph,
                                          "a wildcard receive waits on a communicator that is not on record");
    }
    guint active = 0;
    for (guint i = 0; i < ranks->len; i++) {
        const struct party *party = hang_party(resolver->hang, NULL, g_array_index(ranks, int, i));
        active += !party || !party->finalizing;
    }
    answer->node = graph_add(&resolver->hang->graph, NODE_ANY, NULL);
    answer->node->is_choice = true;
    for (guint i = 0; i < ranks->len; i++) {
        const struct party *party = hang_party(resolver->hang, NULL, g_array_index(ranks, int, i));
        if (!party || !party->finalizing || active <= (need->remote_members ? 0U : 1U)) {
            graph_link(answer->node,
                       resolver_host(resolver, party, g_array_index(ranks, int, i), need->channel.comm));
        }
    }
    return answer->node;
}

struct answer resolve_receive(const struct resolver *resolver, struct party *party, const struct need *need)
{
    const struct posting *posting = NULL;
    bool after_wildcard = false;
    for (guint i = 0; i < party->postings->len && !posting; i++) {
        const struct posting *each = &g_array_index(party->postings, struct posting, i);
        posting = each->call == need->call ? each : NULL;
        after_wildcard |= !posting && !each->counted && each->matched;
    }
    int source = need->channel.peer;
    struct party *peer = source == CHANNEL_ANY ? NULL : hang_party(resolver->hang, party, source);
    if (posting ? posting->matched : inbox_has(party, &need->channel)) {
        return meet(
            resolver, party, peer,
            (struct channel){need->channel.comm, CHANNEL_SEND, party->process.rank, need->channel.tag},
            need->number);
    }
    return (struct answer){after_wildcard || party->counts_unreliable ? LACK_PERHAPS : LACK_CERTAINLY,
                           source == CHANNEL_ANY ? any_sender(resolver, need)
                                                 : resolver_host(resolver, peer, source, need->channel.comm)};
}
