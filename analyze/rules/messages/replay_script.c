#include "analyze/rules/messages/replay_script.h"

#include "analyze/base/table.h"

static void free_player(void *data)
{
    struct player *player = data;
    g_hash_table_unref(player->buffered);
    g_hash_table_unref(player->listening);
    g_array_unref(player->steps);
    g_free(player);
}

static void free_meeting(void *meeting)
{
    g_slist_free(((struct meeting *)meeting)->waiting);
    g_free(meeting);
}

void replay_script_init(void *script)
{
    struct replay_script *self = script;
    self->quotes = g_ptr_array_new_with_free_func(g_free);
    self->players = g_ptr_array_new_with_free_func(free_player);
    self->meetings = g_ptr_array_new_with_free_func(free_meeting);
    self->collectives =
        g_hash_table_new_full(channel_hash, channel_equal, g_free, (GDestroyNotify)g_hash_table_unref);
}

void replay_script_clear(void *script)
{
    struct replay_script *self = script;
    g_hash_table_unref(self->collectives);
    g_ptr_array_unref(self->meetings);
    g_ptr_array_unref(self->players);
    g_ptr_array_unref(self->quotes);
}

static struct meeting *add_meeting(const struct replay_script *script)
{
    struct meeting *meeting = g_new0(struct meeting, 1);
    g_ptr_array_add(script->meetings, meeting);
    return meeting;
}

static struct meeting *claim_meeting(const struct replay_script *script,
                                     const struct numbered_collective *collective)
{
    GHashTable *numbers = g_hash_table_lookup(script->collectives, &collective->channel);
    if (!numbers) {
        numbers = table_new(NULL);
        g_hash_table_insert(script->collectives, g_memdup2(&collective->channel, sizeof collective->channel),
                            numbers);
    }
    struct meeting *meeting = table_get(numbers, collective->number);
    if (!meeting) {
        meeting = add_meeting(script);
        table_set(numbers, collective->number, meeting);
    }
    return meeting;
}

/* From the first transfer that has no room, only collectives are left. The array is then made anew, to give
 * back its memory. */
static GArray *steps_with_room(GArray *steps, guint room)
{
    struct step *all = (void *)steps->data;
    guint kept = 0;
    bool is_cut = false;
    for (guint i = 0; i < steps->len && kept < room; i++) {
        is_cut |= all[i].transfer && all[i].transfer->excess;
        if (!all[i].transfer || !is_cut) {
            all[kept++] = all[i];
        }
    }
    return kept == steps->len ? g_array_ref(steps)
                              : g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *all), all, kept);
}

static void add_player(struct replay_script *script, const struct replay_part *part)
{
    struct player *player = g_new(struct player, 1);
    *player = (struct player){.steps = steps_with_room(part->steps, MOST_STEPS - script->step_count),
                              .listening = table_new(NULL),
                              .buffered = table_new(NULL)};
    g_ptr_array_add(script->players, player);
    script->step_count += player->steps->len;
    for (guint i = 0; i < player->steps->len; i++) {
        struct step *step = &g_array_index(player->steps, struct step, i);
        step->player = player;
        if (!step->transfer) {
            step->meeting = claim_meeting(
                script, &g_array_index(part->collectives, struct numbered_collective, step->collective));
        }
    }
    /* Threads can make their calls in another order, so such a rank is taken to be ready for everything. */
    if (part->threaded) {
        g_array_set_size(player->steps, 0);
    }
}

void replay_script_add_part(struct replay_script *script, struct replay_part *part,
                            const struct inquiry *inquiry)
{
    if (part->steps->len > 0 && script->step_count < MOST_STEPS) {
        add_player(script, part);
        citations_hand_over(&part->citations, script->quotes);
    }
    if (script->step_count == MOST_STEPS) {
        inquiry_omit(inquiry, "the job has more posts and waits than the 8 million that are replayed");
    }
}

void replay_script_link(struct replay_script *script)
{
    for (guint i = 0; i < script->players->len; i++) {
        const struct player *player = script->players->pdata[i];
        for (guint position = 0; position < player->steps->len; position++) {
            struct step *step = &g_array_index(player->steps, struct step, position);
            struct transfer *transfer = step->transfer;
            if (transfer && transfer->partner) {
                struct transfer *send = transfer_sends(transfer) ? transfer : transfer->partner;
                send->meeting = send->meeting ? send->meeting : add_meeting(script);
                step->meeting = send->meeting;
            }
            if (step->posts && step->meeting) {
                step->next_absent = step->meeting->absent;
                step->meeting->absent = step;
            }
        }
    }
}
