#include "analyze/rules/messages/camps.h"

#include "analyze/base/text.h"
#include "analyze/rules/messages/series_shift.h"

#include <inttypes.h>

enum {
    CAMPS_LISTED = 4
};

static void free_camp(void *camp)
{
    ranks_clear(&((struct camp *)camp)->ranks);
    ranks_clear(&((struct camp *)camp)->nccl_ranks);
    g_free(camp);
}

static int compare_camps(const void *left, const void *right)
{
    return (*(struct camp *const *)right)->size - (*(struct camp *const *)left)->size;
}

static bool belongs_to(const void *camp, const void *turn)
{
    const struct turn *theirs = ((const struct camp *)camp)->turn;
    const struct turn *ours = turn;
    return theirs->sent.bytes == ours->sent.bytes &&
           !collective_difference(&theirs->collective, &ours->collective);
}

GPtrArray *camps_form(const struct series *series, int64_t number)
{
    GPtrArray *camps = g_ptr_array_new_with_free_func(free_camp);
    for (guint i = 0; i < series->members->len; i++) {
        const struct member *member = series->members->pdata[i];
        const struct turn *turn = series_turn(series, member, number);
        if (!turn) {
            continue;
        }
        guint index = 0;
        while (index < camps->len && !belongs_to(camps->pdata[index], turn)) {
            index++;
        }
        if (index == camps->len) {
            g_ptr_array_add(camps,
                            g_memdup2(&(struct camp){.turn = turn, .first = member}, sizeof(struct camp)));
        }
        struct camp *camp = camps->pdata[index];
        ranks_add(&camp->ranks, member->rank);
        if (series->shares_process) {
            ranks_add(&camp->nccl_ranks, member->nccl_rank);
        }
        camp->size++;
    }
    g_ptr_array_sort(camps, compare_camps);
    return camps;
}

char *camp_describe(const struct camp *camp)
{
    bool by_nccl = ranks_range_count(&camp->nccl_ranks) > 0;
    g_autofree char *ranks = ranks_describe(by_nccl ? &camp->nccl_ranks : &camp->ranks);
    return g_strconcat(by_nccl ? "NCCL " : "", ranks, NULL);
}

void camps_cite(struct finding *finding, const struct series *series, const GPtrArray *camps, int64_t number)
{
    const char *comm = series->nccl                 ? "their NCCL communicator"
                       : series->comm == WORLD_COMM ? "MPI_COMM_WORLD"
                                                    : "their communicator";
    for (guint i = 0; i < MIN(camps->len, CAMPS_LISTED); i++) {
        const struct camp *camp = camps->pdata[i];
        g_autofree char *who = camp_describe(camp);
        finding_quote(finding, camp->turn->call, "collective %" PRId64 " on %s, as %s called it", number,
                      comm, who);
    }
    if (camps->len > CAMPS_LISTED) {
        finding_quote(finding, NULL, "and %u more form%s of it", camps->len - CAMPS_LISTED,
                      plural(camps->len - CAMPS_LISTED));
    }
    if (series->made) {
        finding_quote(finding, series->made, "the communicator was made");
    }
}

struct ranks camps_choose_odd_ranks(const struct series *series, GPtrArray *camps)
{
    struct camp *usual = camps->pdata[0];
    struct camp *odd = camps->pdata[1];
    bool tied = usual->size == odd->size;
    if (tied && series_shows_skip(series, usual->first, odd->first)) {
        camps->pdata[0] = odd;
        camps->pdata[1] = usual;
        tied = false;
    }
    struct ranks ranks = {0};
    for (guint i = tied && !series_shows_skip(series, odd->first, usual->first) ? 0 : 1; i < camps->len;
         i++) {
        ranks_add_all(&ranks, &((const struct camp *)camps->pdata[i])->ranks);
    }
    return ranks;
}
