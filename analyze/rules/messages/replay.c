#include "analyze/rules/messages/replay.h"

#include "analyze/base/table.h"
#include "analyze/base/text.h"

struct stage {
    GQueue ready; /* of struct player */
    guint64 visit;
};

static struct step *next_step(const struct player *player)
{
    return player->next < player->steps->len ? &g_array_index(player->steps, struct step, player->next)
                                             : NULL;
}

static bool is_taken(const struct step *step)
{
    const struct step *next = next_step(step->player);
    return !next || step < next;
}

static void wake(struct stage *stage, struct player *player)
{
    if (!player->queued) {
        player->queued = true;
        g_queue_push_tail(&stage->ready, player);
    }
}

static void arrive(struct stage *stage, struct meeting *meeting)
{
    while (meeting->absent && is_taken(meeting->absent)) {
        meeting->absent = meeting->absent->next_absent;
    }
    while (!meeting->absent && meeting->waiting) {
        wake(stage, meeting->waiting->data);
        meeting->waiting = g_slist_delete_link(meeting->waiting, meeting->waiting);
    }
}

static void take(struct stage *stage, const struct step *step)
{
    struct player *player = step->player;
    player->next++;
    if (step->transfer && step->transfer->wildcard) {
        int64_t comm = (int64_t)step->transfer->channel.comm;
        table_set(player->listening, comm,
                  (void *)((intptr_t)table_get(player->listening, comm) + (step->posts ? 1 : -1)));
    }
    if (step->posts && step->meeting) {
        arrive(stage, step->meeting);
    }
}

static bool may_be_buffered(const struct step *step)
{
    static const char *const synchronous[] = {"MPI_Ssend*", "MPI_Issend", NULL};
    return !step->transfer ||
           (transfer_sends(step->transfer) && !text_matches_any(step->transfer->call->name, synchronous));
}

bool step_sends_nothing(const struct step *step)
{
    return step->transfer && step->transfer->block.bytes == 0;
}

/* Equal for the steps of one line, but an empty message does not stand for the others. */
static const char *kind_of(const struct step *step)
{
    return step->call->cause + step_sends_nothing(step);
}

static void play(struct stage *stage, struct player *player)
{
    player->queued = false;
    for (const struct step *step; (step = next_step(player)); take(stage, step)) {
        if (!step->waits || !step->meeting) {
            continue;
        }
        if (!step->meeting->absent) {
            player->diverged &= step->transfer != NULL;
        } else if (!g_hash_table_contains(player->buffered, kind_of(step)) || !may_be_buffered(step)) {
            step->meeting->waiting = g_slist_prepend(step->meeting->waiting, player);
            return;
        }
    }
}

static struct player *awaited_by(const struct player *player)
{
    return next_step(player)->meeting->absent->player;
}

/* When nobody can move, everyone who is not done waits for another such. */
static GPtrArray *find_cycle(struct stage *stage, struct player *player)
{
    stage->visit++;
    for (; player->visit != stage->visit; player = awaited_by(player)) {
        player->visit = stage->visit;
    }
    GPtrArray *cycle = g_ptr_array_new();
    const struct player *member = player;
    do {
        g_ptr_array_add(cycle, next_step(member));
        member = awaited_by(member);
    } while (member != player);
    return cycle;
}

/* Whether another run could get past it by matching messages differently. */
static bool has_way_out(const struct step *step)
{
    const struct transfer *transfer = step->transfer;
    return step->flexible || step->player->diverged ||
           (transfer && transfer_sends(transfer) &&
            table_get(awaited_by(step->player)->listening, (int64_t)transfer->channel.comm));
}

/* An empty message is the surest to get through. Any send is likelier to be the mistake than a collective. */
static int suspicion(const struct step *step)
{
    return step_sends_nothing(step) + (step->transfer != NULL);
}

static bool is_better_culprit(const struct step *step, const struct step *other)
{
    if (!other) {
        return true;
    }
    return suspicion(step) == suspicion(other) ? step->call->rank < other->call->rank
                                               : suspicion(step) > suspicion(other);
}

/* Returns the step to let through. */
static const struct step *break_cycle(const GPtrArray *cycle, cycle_visitor *visit, const void *data)
{
    const struct step *culprit = NULL;
    guint first = 0;
    for (guint i = 0; i < cycle->len; i++) {
        const struct step *step = cycle->pdata[i];
        if (has_way_out(step)) {
            step->player->diverged = true;
            return step;
        }
        if (may_be_buffered(step) && is_better_culprit(step, culprit)) {
            culprit = step;
            first = i;
        }
    }
    if (!culprit) {
        return cycle->pdata[0];
    }
    g_autoptr(GPtrArray) turned = g_ptr_array_new();
    for (guint i = 0; i < cycle->len; i++) {
        g_ptr_array_add(turned, cycle->pdata[(first + i) % cycle->len]);
    }
    visit(turned, data);
    g_hash_table_add(culprit->player->buffered, (void *)kind_of(culprit));
    return culprit;
}

void replay(struct replay_script *script, cycle_visitor *visit, const void *data)
{
    struct stage stage = {0};
    replay_script_link(script);
    for (guint i = 0; i < script->players->len; i++) {
        wake(&stage, script->players->pdata[i]);
    }
    for (guint i = 0; i < script->players->len;) {
        struct player *player = script->players->pdata[i];
        if (stage.ready.length > 0) {
            play(&stage, g_queue_pop_head(&stage.ready));
        } else if (!next_step(player)) {
            i++;
        } else {
            g_autoptr(GPtrArray) cycle = find_cycle(&stage, player);
            const struct step *freed = break_cycle(cycle, visit, data);
            take(&stage, freed);
            wake(&stage, freed->player);
        }
    }
}
