#include "analyze/base/text.h"
#include "analyze/hang/resolve_mpi.h"

struct roll_call {
    GPtrArray *absent;
    GPtrArray *astray; /* in another collective, or not moving this one on */
    GPtrArray *present;
    struct node *absent_root;
};

static void call_roll(const struct resolver *resolver, const struct need *need, const char *list,
                      struct roll_call *roll)
{
    g_autoptr(GArray) ranks = resolver_list_ranks(resolver, list);
    for (guint i = 0; i < ranks->len; i++) {
        int rank = g_array_index(ranks, int, i);
        struct party *party = hang_party(resolver->hang, NULL, rank);
        int64_t count = party ? party_count(party, need->channel) : 0;
        if (rank < 0 && !need->remote_members) {
            continue; /* MPI_PROC_NULL as a neighbour */
        }
        if (!party || count < need->number) {
            g_ptr_array_add(roll->absent, resolver_host(resolver, party, rank, need->channel.comm));
            roll->absent_root = rank == need->collective.root ? roll->absent->pdata[roll->absent->len - 1]
                                                              : roll->absent_root;
        } else if (made_other_collective(party, need->channel, need) ||
                   party_neglects(party, need->channel, need->number)) {
            g_ptr_array_add(roll->astray, party->mpi_host);
        } else if (count == need->number) {
            g_ptr_array_add(roll->present, party->arrived);
        }
    }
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
        return resolver_join(resolver, need->certain ? LACK_CERTAINLY : LACK_PERHAPS, absent);
    }
    return astray->len > 0 ? resolver_join(resolver, LACK_PERHAPS, astray)
                           : resolver_join(resolver, LACK_NOTHING, present);
}

struct answer resolve_collective(const struct resolver *resolver, const struct need *need)
{
    struct answer *answer = resolver_shared(resolver, need_key(need));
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

struct answer resolve_meeting(const struct resolver *resolver, const char *name, const struct need *need)
{
    struct answer *answer =
        resolver_shared(resolver, g_strdup_printf("%s %p", name, (const void *)need->members));
    if (answer->node) {
        return *answer;
    }
    g_autofree char *world = g_strdup_printf("0-%d", MAX(resolver->hang->size, 1) - 1);
    g_autoptr(GArray) ranks = resolver_list_ranks(resolver, need->members ? need->members : world);
    g_autoptr(GPtrArray) absent = g_ptr_array_new();
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    for (guint i = 0; i < ranks->len; i++) {
        struct party *party = hang_party(resolver->hang, NULL, g_array_index(ranks, int, i));
        if (party && has_come(party, name)) {
            g_ptr_array_add(present, party->arrived);
        } else {
            g_ptr_array_add(absent, resolver_host(resolver, party, g_array_index(ranks, int, i), 0));
        }
    }
    return *answer = absent->len > 0 ? resolver_join(resolver, LACK_PERHAPS, absent)
                                     : resolver_join(resolver, LACK_NOTHING, present);
}
