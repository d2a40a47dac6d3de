#include "analyze/base/text.h"
#include "analyze/hang/resolve.h"
#include "analyze/hang/snapshot.h"

#include <inttypes.h>

static struct node *add_node(const struct resolver *resolver, enum node_kind kind)
{
    return graph_add(&resolver->hang->graph, kind, NULL);
}

/* The node for a rank making the call that it is not known to have made on a communicator. */
static struct node *host_of(const struct resolver *resolver, const struct party *party, int rank,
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

/* One rank with no trace stands for all such, since a damaged list can name millions. */
static GArray *list_ranks(const struct resolver *resolver, const char *list)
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

static bool drives_mpi(const struct party *party)
{
    for (guint i = 0; i < party->activities->len; i++) {
        const struct activity *activity = party->activities->pdata[i];
        if (activity_waits(activity) && activity->api == API_MPI) {
            return true;
        }
    }
    return false;
}

/* Most MPIs move a started operation on only while its rank is inside some MPI call. */
static bool neglects(const struct party *party, struct channel channel, int64_t number)
{
    const struct recent *recent = party_recent(party, channel, number);
    return party->held || (recent && recent->pending && !drives_mpi(party));
}

static struct answer meet(const struct resolver *resolver, struct party *party, struct party *peer,
                          struct channel theirs, int64_t number)
{
    if (peer && neglects(peer, theirs, number)) {
        return (struct answer){LACK_PERHAPS, peer->mpi_host};
    }
    struct node *both = add_node(resolver, NODE_ANY);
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

static struct answer resolve_send(const struct resolver *resolver, struct party *party,
                                  const struct need *need)
{
    struct party *peer = hang_party(resolver->hang, party, need->channel.peer);
    struct channel theirs = {need->channel.comm, CHANNEL_RECEIVE, party->process.rank, need->channel.tag};
    const struct count *untaken = peer ? g_hash_table_lookup(peer->inbox, &theirs) : NULL;
    if (untaken && need->number <= party_count(party, need->channel) - untaken->count) {
        return meet(resolver, party, peer, theirs, need->number);
    }
    bool certain = need->certain && need->number > 0 && !(peer && may_have_taken(peer, &theirs));
    return (struct answer){certain ? LACK_CERTAINLY : LACK_PERHAPS,
                           host_of(resolver, peer, need->channel.peer, need->channel.comm)};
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
    g_autoptr(GArray) ranks = list_ranks(resolver, list);
    if (ranks->len == 0) {
        return answer->node = unknown_end(&resolver->hang->graph,
                                          "a wildcard receive waits on a communicator that is not on record");
    }
    guint active = 0;
    for (guint i = 0; i < ranks->len; i++) {
        const struct party *party = hang_party(resolver->hang, NULL, g_array_index(ranks, int, i));
        active += !party || !party->finalizing;
    }
    answer->node = add_node(resolver, NODE_ANY);
    answer->node->is_choice = true;
    for (guint i = 0; i < ranks->len; i++) {
        const struct party *party = hang_party(resolver->hang, NULL, g_array_index(ranks, int, i));
        if (!party || !party->finalizing || active <= (need->remote_members ? 0U : 1U)) {
            graph_link(answer->node,
                       host_of(resolver, party, g_array_index(ranks, int, i), need->channel.comm));
        }
    }
    return answer->node;
}

static struct answer resolve_receive(const struct resolver *resolver, struct party *party,
                                     const struct need *need)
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
                                                 : host_of(resolver, peer, source, need->channel.comm)};
}

struct roll_call {
    GPtrArray *absent;
    GPtrArray *astray; /* in another collective, or not moving this one on */
    GPtrArray *present;
    struct node *absent_root;
};

static void call_roll(const struct resolver *resolver, const struct need *need, const char *list,
                      struct roll_call *roll)
{
    g_autoptr(GArray) ranks = list_ranks(resolver, list);
    for (guint i = 0; i < ranks->len; i++) {
        int rank = g_array_index(ranks, int, i);
        struct party *party = hang_party(resolver->hang, NULL, rank);
        int64_t count = party ? party_count(party, need->channel) : 0;
        if (rank < 0 && !need->remote_members) {
            continue; /* MPI_PROC_NULL as a neighbour */
        }
        if (!party || count < need->number) {
            g_ptr_array_add(roll->absent, host_of(resolver, party, rank, need->channel.comm));
            roll->absent_root = rank == need->collective.root ? roll->absent->pdata[roll->absent->len - 1]
                                                              : roll->absent_root;
        } else if (made_other_collective(party, need->channel, need) ||
                   neglects(party, need->channel, need->number)) {
            g_ptr_array_add(roll->astray, party->mpi_host);
        } else if (count == need->number) {
            g_ptr_array_add(roll->present, party->arrived);
        }
    }
}

static struct answer join(const struct resolver *resolver, enum lack lack, const GPtrArray *nodes)
{
    struct node *node = add_node(resolver, lack == LACK_CERTAINLY ? NODE_ALL : NODE_ANY);
    for (guint i = 0; i < nodes->len; i++) {
        graph_link(node, nodes->pdata[i]);
    }
    return (struct answer){lack, node};
}

static struct answer assemble_collective(const struct resolver *resolver, const struct need *need)
{
    static const char *const from_root[] = {"MPI_*cast*", "MPI_Scatter*", "MPI_Iscatter*", NULL};
    g_autoptr(GPtrArray) absent = g_ptr_array_new();
    g_autoptr(GPtrArray) astray = g_ptr_array_new();
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    struct roll_call roll = {absent, astray, present, NULL};
    call_roll(resolver, need, need->members, &roll);
    call_roll(resolver, need, need->remote_members, &roll);
    if (roll.absent_root && text_matches_any(need->collective.name, from_root)) {
        return (struct answer){need->collective.bytes > 0 ? LACK_CERTAINLY : LACK_PERHAPS, roll.absent_root};
    }
    if (absent->len > 0) {
        return join(resolver, need->certain ? LACK_CERTAINLY : LACK_PERHAPS, absent);
    }
    return astray->len > 0 ? join(resolver, LACK_PERHAPS, astray) : join(resolver, LACK_NOTHING, present);
}

static struct answer resolve_collective(const struct resolver *resolver, const struct need *need)
{
    struct answer *answer = resolver_shared(resolver, describe_need(need));
    if (!answer->node) {
        *answer = need->members
                      ? assemble_collective(resolver, need)
                      : (struct answer){LACK_PERHAPS,
                                        unknown_end(&resolver->hang->graph,
                                                    "the members of the communicator of %s are not on record",
                                                    need->collective.name)};
    }
    return *answer;
}

static struct answer lacking_any(const struct resolver *resolver, struct party *party, enum lack lack,
                                 const GPtrArray *hosts)
{
    return hosts->len > 0 ? join(resolver, lack, hosts) : (struct answer){LACK_NOTHING, party->arrived};
}

/* An origin needs each target to have posted. A target needs each origin to have started, and completed. */
static struct answer resolve_epoch(const struct resolver *resolver, struct party *party,
                                   const struct need *need)
{
    uint64_t window = need->channel.comm;
    bool is_target = need->channel.kind == CHANNEL_POST;
    g_autoptr(GArray) ranks = list_ranks(resolver, need->members);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (guint i = 0; i < ranks->len; i++) {
        int rank = g_array_index(ranks, int, i);
        const struct party *peer =
            rank == party->process.rank ? party : hang_party(resolver->hang, NULL, rank);
        int64_t ours = party_count(party, (struct channel){window, need->channel.kind, rank, CHANNEL_NONE});
        int64_t theirs =
            peer ? party_count(peer, (struct channel){window, is_target ? CHANNEL_START : CHANNEL_POST,
                                                      party->process.rank, CHANNEL_NONE})
                 : 0;
        if (!peer || theirs < ours ||
            (is_target && theirs == ours && g_hash_table_contains(peer->open_access, (void *)window))) {
            g_ptr_array_add(hosts, host_of(resolver, peer, rank, window));
        }
    }
    /* An origin may be inside MPI_Win_complete, having already told the target. */
    return lacking_any(resolver, party, LACK_PERHAPS, hosts);
}

static bool is_taking_lock(const struct party *party, const struct need *wanted)
{
    for (guint i = 0; i < party->activities->len; i++) {
        const GArray *needs = ((const struct activity *)party->activities->pdata[i])->needs;
        for (guint j = 0; j < needs->len; j++) {
            const struct need *need = &g_array_index(needs, struct need, j);
            if (need->kind == NEED_LOCK && channel_equal(&need->channel, &wanted->channel)) {
                return true;
            }
        }
    }
    return false;
}

static bool holds_lock(const struct party *party, const struct need *need)
{
    for (guint i = 0; i < party->locks->len; i++) {
        const struct lock *lock = &g_array_index(party->locks, struct lock, i);
        if (lock->window == need->channel.comm && (lock->exclusive || need->exclusive) &&
            (lock->target == need->channel.peer || lock->target == CHANNEL_ANY ||
             need->channel.peer == CHANNEL_ANY)) {
            return !is_taking_lock(party, need);
        }
    }
    return false;
}

static struct answer resolve_lock(const struct resolver *resolver, struct party *party,
                                  const struct need *need)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (guint i = 0; i < resolver->hang->parties->len; i++) {
        const struct party *other = resolver->hang->parties->pdata[i];
        if (other != party && holds_lock(other, need)) {
            g_ptr_array_add(hosts, other->mpi_host);
        }
    }
    int rank = need->channel.peer < 0 ? party->process.rank : need->channel.peer;
    const struct party *target = hang_party(resolver->hang, party, rank);
    if (hosts->len == 0 && (!target || !drives_mpi(target))) {
        g_ptr_array_add(hosts, host_of(resolver, target, rank, 0));
    }
    return lacking_any(resolver, party, LACK_PERHAPS, hosts);
}

static bool has_come(const struct party *party, const char *name)
{
    if (g_str_equal(name, "MPI_Finalize") || g_str_has_prefix(name, "MPI_Init")) {
        return g_str_equal(name, "MPI_Finalize") ? party->finalizing : party->uses_mpi;
    }
    for (guint i = 0; i < party->activities->len; i++) {
        if (((const struct activity *)party->activities->pdata[i])->call.name == name) {
            return true;
        }
    }
    return false;
}

static struct answer resolve_meeting(const struct resolver *resolver, const char *name,
                                     const struct need *need)
{
    struct answer *answer =
        resolver_shared(resolver, g_strdup_printf("%s %p", name, (const void *)need->members));
    if (answer->node) {
        return *answer;
    }
    g_autofree char *world = g_strdup_printf("0-%d", MAX(resolver->hang->size, 1) - 1);
    g_autoptr(GArray) ranks = list_ranks(resolver, need->members ? need->members : world);
    g_autoptr(GPtrArray) absent = g_ptr_array_new();
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    for (guint i = 0; i < ranks->len; i++) {
        struct party *party = hang_party(resolver->hang, NULL, g_array_index(ranks, int, i));
        if (party && has_come(party, name)) {
            g_ptr_array_add(present, party->arrived);
        } else {
            g_ptr_array_add(absent, host_of(resolver, party, g_array_index(ranks, int, i), 0));
        }
    }
    return *answer =
               absent->len > 0 ? join(resolver, LACK_PERHAPS, absent) : join(resolver, LACK_NOTHING, present);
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
