/* Gathers the threads that are in one state at one place, so that the report does not grow with the job. */
#include "analyze/hang/steps.h"

#include <inttypes.h>

static void append_stack(GString *key, const GArray *frames)
{
    for (guint i = 0; frames && i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        /* Code outside any file lies at another address in each process. */
        g_string_append_printf(key, " %p+%" PRIx64, (const void *)frame->module,
                               frame->module ? frame->offset : 0);
    }
}

/*
 * A spinning thread is caught at a different spot each time, so of its sample only the function counts.
 * Inside a call not even that does, or a rank whose stack is missing would pass for the odd one.
 */
static char *likeness_key(const struct activity *activity)
{
    const struct party *party = activity->party;
    const struct sighting *sighting = activity_sighting(activity);
    bool blocked = g_strcmp0(sighting->sample.state, "blocked") == 0;
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %d %d %d %d %p %p %p %p", party->culprit, activity->state, party->ending.death,
                    party->ending.exit_code, sighting->sample.signal, (const void *)activity->call.name,
                    (const void *)activity->likeness,
                    blocked ? (const void *)sighting->sample.system_call : NULL,
                    activity_waits(activity) ? NULL : (const void *)sighting->place.frame.function);
    append_stack(key, activity->frames);
    return g_string_free(key, FALSE);
}

static void add(struct hang *hang, GHashTable *by_likeness, const struct activity *activity)
{
    char *likeness = likeness_key(activity);
    struct group *group = g_hash_table_lookup(by_likeness, likeness);
    if (!group) {
        group =
            g_memdup2(&(struct group){.first = activity, .lasted_ns = INT64_MAX, .nodes = g_ptr_array_new()},
                      sizeof *group);
        g_ptr_array_add(hang->groups, group);
    }
    g_hash_table_insert(by_likeness, likeness, group);
    group->size += !ranks_contain(&group->ranks, activity->party->process.rank);
    ranks_add(&group->ranks, activity->party->process.rank);
    group->lasted_ns = MIN(group->lasted_ns, activity->lasted_ns);
    g_ptr_array_add(group->nodes, activity->node);
}

static bool forks(const struct node *node)
{
    return !node->is_host && node->targets->len > 1;
}

static bool leads_to_fork(const struct node *node)
{
    /* Past the wait, its alternatives and one of them. Queued GPU work, further on, can go round for ever. */
    const int steps_to_wildcard = 3;
    for (int step = 0; step < steps_to_wildcard && !node->is_host && node->targets->len == 1; step++) {
        node = node->targets->pdata[0];
    }
    return forks(node);
}

/* Each thread comes to a fork, and every fork on the way is a choice. */
static bool has_only_choices(const struct group *group, const GPtrArray *reached)
{
    bool choices = true;
    for (guint i = 0; i < group->nodes->len; i++) {
        choices &= leads_to_fork(group->nodes->pdata[i]);
    }
    for (guint i = 0; i < reached->len; i++) {
        const struct node *node = reached->pdata[i];
        choices &= !forks(node) || node->is_choice;
    }
    return choices;
}

static void find_awaited(struct hang *hang, struct group *group)
{
    g_autoptr(GPtrArray) reached = graph_walk(&hang->graph, group->nodes, node_is_not_host, NULL);
    const struct party *alone = group->size == 1 ? group->first->party : NULL;
    for (guint i = 0; i < reached->len; i++) {
        const struct node *node = reached->pdata[i];
        if (node->is_host && node->party != alone) {
            ranks_add(&group->waits_for, node->party->process.rank);
        }
    }
    group->waits_for_any = ranks_count(&group->waits_for) > 1 && has_only_choices(group, reached);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left;
    const struct group *b = *(struct group *const *)right;
    int by_blame = b->first->party->culprit - a->first->party->culprit;
    return by_blame ? by_blame : (a->size > b->size) - (a->size < b->size);
}

void groups_build(struct hang *hang)
{
    g_autoptr(GHashTable) by_likeness = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < hang->parties->len; i++) {
        const struct party *party = hang->parties->pdata[i];
        for (guint j = 0; j < party->activities->len && !party->aside; j++) {
            const struct activity *activity = party->activities->pdata[j];
            if (!activity->idle) {
                add(hang, by_likeness, activity);
            }
        }
    }
    for (guint i = 0; i < hang->groups->len; i++) {
        find_awaited(hang, hang->groups->pdata[i]);
    }
    g_ptr_array_sort(hang->groups, compare_groups); /* stable */
}
