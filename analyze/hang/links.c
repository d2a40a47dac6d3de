/* Puts threads, their waits and pending NCCL operations into the graph. */
#include "analyze/base/table.h"
#include "analyze/hang/resolve.h"

#include <inttypes.h>

struct answer *resolver_shared(const struct resolver *resolver, char *description)
{
    struct answer *answer = g_hash_table_lookup(resolver->shared, description);
    if (answer) {
        g_free(description);
        return answer;
    }
    answer = g_new0(struct answer, 1);
    g_hash_table_insert(resolver->shared, description, answer);
    return answer;
}

char *need_key(const struct need *need)
{
    const struct channel *channel = &need->channel;
    const struct collective *collective = &need->collective;
    return g_strdup_printf("%d %" PRIx64 " %d %d %d %" PRId64 " %d %p %p %p %p %" PRId64 " %d %d", need->kind,
                           channel->comm, channel->kind, channel->peer, channel->tag, need->number,
                           need->certain, (const void *)need->members, (const void *)collective->name,
                           (const void *)collective->operation, (const void *)collective->signature,
                           collective->bytes, collective->root, collective->in_place);
}

bool made_other_collective(const struct party *party, struct channel channel, const struct need *need)
{
    const struct recent *recent = party_recent(party, channel, need->number);
    return recent && recent->collective.name && need->collective.name &&
           collective_difference(&recent->collective, &need->collective);
}

static struct answer resolve(const struct resolver *resolver, const struct activity *activity,
                             const struct need *need)
{
    if (need->kind == NEED_NODE) {
        return (struct answer){LACK_PERHAPS, need->node};
    }
    return need->kind == NEED_NCCL ? resolve_nccl(resolver, need) : resolve_mpi(resolver, activity, need);
}

static bool is_uncounted_receive(const struct need *need)
{
    return need->kind == NEED_OPERATION && need->channel.kind == CHANNEL_RECEIVE && !need->certain;
}

/*
 * What certainly lacks explains a wait, so the rest is left out. Of what only may lack, one thing at least
 * holds it up, and so it is stuck only if they all are.
 */
static guint link_alternative(const struct resolver *resolver, struct activity *activity, struct node *any,
                              guint first)
{
    const struct need *needs = (const struct need *)(void *)activity->needs->data;
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    enum lack worst = LACK_NOTHING;
    bool certain = false;
    guint end = first;
    for (; end < activity->needs->len && needs[end].alternative == needs[first].alternative; end++) {
        struct answer answer = resolve(resolver, activity, &needs[end]);
        if (answer.lack > worst) {
            worst = answer.lack;
            g_ptr_array_set_size(nodes, 0);
        }
        if (answer.lack == worst) {
            g_ptr_array_add(nodes, answer.node);
        }
        certain |= answer.lack == LACK_CERTAINLY && !is_uncounted_receive(&needs[end]);
    }
    struct node *node =
        graph_add(&resolver->hang->graph, worst == LACK_CERTAINLY ? NODE_ALL : NODE_ANY, NULL);
    for (guint i = 0; i < nodes->len; i++) {
        graph_link(node, nodes->pdata[i]);
    }
    graph_link(any, node);
    activity->node->proof = MAX(activity->node->proof, certain ? PROOF_CERTAIN : PROOF_SETTLED);
    return end;
}

static void link_wait(const struct resolver *resolver, struct activity *activity)
{
    struct graph *graph = &resolver->hang->graph;
    activity->node = graph_add(graph, NODE_ALL, activity->party);
    activity->node->proof = activity->state == ACTIVITY_POLLING || activity->may_just_be_slow ? PROOF_DOUBTFUL
                            : activity->gpu_wait                                              ? PROOF_SETTLED
                                                                                              : PROOF_CERTAIN;
    if (activity->gpu_wait) {
        graph_link(activity->node, activity->gpu_wait);
    }
    struct node *any = graph_add(graph, NODE_ANY, NULL);
    any->is_choice = true;
    graph_link(activity->node, any);
    for (guint next = 0; next < activity->needs->len;) {
        next = link_alternative(resolver, activity, any, next);
    }
    if (activity->needs->len == 0 && !activity->gpu_wait) {
        graph_link(any, activity->party->gpu);
    }
}

static bool ended_in_order(const struct party *party)
{
    bool tidy = party->ending.death == DEATH_EXIT && party->ending.exit_code == 0 && !party->uses_mpi;
    for (guint i = 0; i < party->nccl_members->len; i++) {
        const struct nccl_member *member = &g_array_index(party->nccl_members, struct nccl_member, i);
        tidy &= member->destroyed || member->rank < 0;
    }
    return tidy || party->finalizing;
}

/* One that gave up after a long wait is shown as it was while it waited. */
static bool is_gone(const struct party *party)
{
    bool gave_up =
        party_waited_long(party) && (party->ending.death != DEATH_EXIT || party->ending.exit_code != 0);
    return party->ending.first || (party->ending.death != DEATH_NONE && !gave_up);
}

static void link_gone(struct graph *graph, struct party *party)
{
    struct activity *last = party->activities->pdata[0];
    for (guint i = 0; i < party->activities->len; i++) {
        struct activity *activity = party->activities->pdata[i];
        last = activity->thread == party->ending.thread ? activity : last;
        activity->idle = true;
    }
    last->idle = false;
    last->ended_inside = last->state == ACTIVITY_WAITING && last->thread == party->ending.thread;
    last->state = party->ending.death == DEATH_EXIT && !last->ended_inside ? ACTIVITY_EXITED : ACTIVITY_DIED;
    last->node = graph_add(graph, ended_in_order(party) ? END_FINALIZED : END_EXITED, party);
    last->node->activity = last;
    graph_link(party->host, last->node);
    graph_link(party->mpi_host, last->node);
}

/* A thread asleep on a lock or a condition waits for its siblings, so it is they that matter. */
static void mark_idle_threads(const struct party *party)
{
    guint idle = 0;
    for (guint i = 0; i < party->activities->len; i++) {
        struct activity *activity = party->activities->pdata[i];
        const char *system_call = activity->sighting.sample.system_call;
        activity->idle = !activity_waits(activity) && system_call && g_str_has_prefix(system_call, "futex");
        idle += activity->idle;
    }
    for (guint i = 0; idle == party->activities->len && i < idle; i++) {
        ((struct activity *)party->activities->pdata[i])->idle = false;
    }
}

static void link_threads(const struct resolver *resolver, struct party *party)
{
    struct graph *graph = &resolver->hang->graph;
    const struct activity *holding_mpi = NULL;
    for (guint i = 0; i < party->activities->len; i++) {
        struct activity *activity = party->activities->pdata[i];
        if (activity_waits(activity) &&
            (activity->needs->len > 0 || activity->gpu_wait || activity->waits_for_gpu)) {
            link_wait(resolver, activity);
        } else {
            activity->node = graph_add(graph, activity_waits(activity) ? END_INSIDE : END_OUTSIDE, party);
        }
        activity->node->activity = activity;
        holding_mpi =
            activity->state == ACTIVITY_WAITING && activity->api == API_MPI ? activity : holding_mpi;
    }
    struct node *finalized = party->finalizing ? graph_add(graph, END_FINALIZED, party) : NULL;
    for (guint i = 0; i < party->activities->len; i++) {
        const struct activity *activity = party->activities->pdata[i];
        if (activity->idle) {
            continue;
        }
        graph_link(party->host, finalized && holding_mpi ? finalized : activity->node);
        if (party->threads_allowed || !holding_mpi || activity == holding_mpi) {
            graph_link(party->mpi_host, finalized ? finalized : activity->node);
        }
    }
    party->host->proof = party->holds_nccl_peers ? PROOF_THREADS : PROOF_CERTAIN;
    party->mpi_host->proof = party->threads_allowed ? PROOF_THREADS : PROOF_CERTAIN;
}

static void link_operation(void *key, void *value __attribute__((unused)), void *resolver)
{
    const struct recent *recent = key;
    if (recent->peers) {
        struct need need = {.kind = NEED_OPERATION,
                            .channel = recent->channel,
                            .number = recent->number,
                            .size = recent->size,
                            .collective = recent->collective};
        graph_link(recent->peers, resolve_nccl(resolver, &need).node);
    }
}

void links_build(struct hang *hang)
{
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) nccl_members = table_new(NULL);
    struct resolver resolver = {hang, shared, nccl_members};
    for (guint i = 0; i < hang->parties->len; i++) {
        struct party *party = hang->parties->pdata[i];
        for (guint j = 0; j < party->nccl_members->len; j++) {
            const struct nccl_member *member = &g_array_index(party->nccl_members, struct nccl_member, j);
            table_set(nccl_members, (int64_t)(member->comm + (uint64_t)member->rank), party);
        }
        if (is_gone(party)) {
            link_gone(&hang->graph, party);
        }
    }
    for (guint i = 0; i < hang->parties->len; i++) {
        struct party *party = hang->parties->pdata[i];
        if (party->host->targets->len == 0) {
            mark_idle_threads(party);
            link_threads(&resolver, party);
            g_hash_table_foreach(party->recent, link_operation, &resolver);
        }
    }
}
