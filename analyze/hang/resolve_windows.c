#include "analyze/hang/resolve_mpi.h"

static struct answer lacking_any(const struct resolver *resolver, struct party *party, enum lack lack,
                                 const GPtrArray *hosts)
{
    return hosts->len > 0 ? resolver_join(resolver, lack, hosts)
                          : (struct answer){LACK_NOTHING, party->arrived};
}

struct answer resolve_epoch(const struct resolver *resolver, struct party *party, const struct need *need)
{
    uint64_t window = need->channel.comm;
    bool is_target = need->channel.kind == CHANNEL_POST;
    g_autoptr(GArray) ranks = resolver_list_ranks(resolver, need->members);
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
            g_ptr_array_add(hosts, resolver_host(resolver, peer, rank, window));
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

struct answer resolve_lock(const struct resolver *resolver, struct party *party, const struct need *need)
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
    if (hosts->len == 0 && (!target || !party_drives_mpi(target))) {
        g_ptr_array_add(hosts, resolver_host(resolver, target, rank, 0));
    }
    return lacking_any(resolver, party, LACK_PERHAPS, hosts);
}
