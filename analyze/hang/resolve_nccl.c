#include "analyze/base/table.h"
#include "analyze/hang/resolve.h"

#include <inttypes.h>

static struct party *member_at(const struct resolver *resolver, uint64_t comm, int rank)
{
    return table_get(resolver->nccl_members, (int64_t)(comm + (uint64_t)rank));
}

/* -1 for a communicator that it has been given but has not used; INT_MIN for one that it does not know. */
static int rank_in(const struct party *party, uint64_t comm)
{
    int rank = INT_MIN;
    for (guint i = 0; i < party->nccl_members->len; i++) {
        const struct nccl_member *member = &g_array_index(party->nccl_members, struct nccl_member, i);
        rank = member->comm == comm ? MAX(rank, member->rank) : rank;
    }
    return rank;
}

/* Nothing says which process is to be a member until it joins, unless just enough of them are left. */
static struct node *assemble_strangers(const struct resolver *resolver, uint64_t comm, int size)
{
    struct hang *hang = resolver->hang;
    guint wanted = 0;
    for (int rank = 0; rank < size; rank++) {
        wanted += !member_at(resolver, comm, rank);
    }
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < hang->parties->len; i++) {
        const struct party *party = hang->parties->pdata[i];
        int rank = rank_in(party, comm);
        if (rank < 0 && !party->aside) {
            g_ptr_array_add(rank == -1 ? given : others, party->host);
        }
    }
    const GPtrArray *hosts = given->len > 0 ? given : others;
    if (hosts->len != wanted || (hosts == others && (int)g_hash_table_size(hang->by_rank) < hang->size)) {
        return unknown_end(&hang->graph,
                           "%u of the %d ranks of an NCCL communicator never joined it, and the trace does "
                           "not say which processes they are",
                           wanted, size);
    }
    struct node *all = graph_add(&hang->graph, NODE_ALL, NULL);
    for (guint i = 0; i < hosts->len; i++) {
        graph_link(all, hosts->pdata[i]);
    }
    return all;
}

static struct node *strangers(const struct resolver *resolver, const struct need *need)
{
    struct answer *answer =
        resolver_shared(resolver, g_strdup_printf("strangers %" PRIx64, need->channel.comm));
    return answer->node ? answer->node
                        : (answer->node = assemble_strangers(resolver, need->channel.comm, need->size));
}

struct muster {
    struct node *all;
    struct node *present;
    bool lacks;
    bool over; /* some member has seen it finish */
};

static void muster_member(const struct resolver *resolver, const struct need *need, struct channel theirs,
                          struct muster *muster)
{
    struct party *party = member_at(resolver, theirs.comm, theirs.tag);
    if (!party || party_count(party, theirs) < need->number || made_other_collective(party, theirs, need)) {
        graph_link(muster->all, party ? party->host : strangers(resolver, need));
        muster->lacks = true;
        return;
    }
    const struct recent *recent = party_recent(party, theirs, need->number);
    if (recent && recent->start) {
        graph_link(muster->all, recent->start);
    }
    muster->over |= need->kind == NEED_OPERATION && !(recent && recent->pending);
    graph_link(muster->present, party->arrived);
}

static struct answer assemble(const struct resolver *resolver, const struct need *need)
{
    struct graph *graph = &resolver->hang->graph;
    struct muster muster = {graph_add(graph, NODE_ALL, NULL), graph_add(graph, NODE_ANY, NULL), false, false};
    const struct channel *ours = &need->channel;
    bool collective = ours->kind == CHANNEL_NCCL_COLLECTIVE;
    bool has_stranger = false; /* one stands for them all */
    for (int rank = 0; collective && rank < need->size; rank++) {
        bool is_stranger = !member_at(resolver, ours->comm, rank);
        if (!is_stranger || !has_stranger) {
            muster_member(resolver, need, (struct channel){ours->comm, ours->kind, CHANNEL_NONE, rank},
                          &muster);
        }
        has_stranger |= is_stranger;
    }
    if (!collective) {
        enum channel_kind mirror = ours->kind == CHANNEL_NCCL_SEND ? CHANNEL_NCCL_RECEIVE : CHANNEL_NCCL_SEND;
        muster_member(resolver, need, (struct channel){ours->comm, mirror, ours->tag, ours->peer}, &muster);
    }
    if (muster.lacks) {
        return (struct answer){LACK_CERTAINLY, muster.all};
    }
    if (!muster.over) {
        graph_link(muster.all, muster.present);
    }
    return (struct answer){LACK_NOTHING, muster.all};
}

struct answer resolve_nccl(const struct resolver *resolver, const struct need *need)
{
    struct need shared = *need;
    shared.channel.tag = need->channel.kind == CHANNEL_NCCL_COLLECTIVE ? CHANNEL_NONE : need->channel.tag;
    struct answer *answer = resolver_shared(resolver, need_key(&shared));
    if (!answer->node) {
        *answer = assemble(resolver, need);
    }
    return *answer;
}
