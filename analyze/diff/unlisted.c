/* Divergences that no row shows, because the calls in which they lie are not on record. */
#include "analyze/base/table.h"
#include "analyze/diff/story.h"

#include <inttypes.h>

static const struct step *last_step(const struct pairing *pairing, enum side side)
{
    for (guint i = pairing->scripts[side]->steps->len; i > 0; i--) {
        if (pairing->marks[side][i - 1].role != ROLE_NONE) {
            return pairing_step(pairing, side, i - 1);
        }
    }
    return NULL;
}

/* The first of the program's calls that lies beyond the other side's record. */
static const struct step *first_beyond(const struct pairing *pairing, const GArray *rows, enum side side)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        if (row->relation == RELATION_BEYOND && row->steps[side] != NO_STEP &&
            pairing->marks[side][row->steps[side]].role == ROLE_OWN) {
            return row_step(pairing, row, side);
        }
    }
    return NULL;
}

static char *describe_end(const struct script *script, enum side side, const struct step *last,
                          const struct step *next)
{
    GString *text = g_string_new(side_name(side));
    if (script->process.exit_ns) {
        g_string_append_printf(text, " exited with code %d", script->process.exit_code);
    } else {
        g_string_append_printf(text, " %s", script->crash ? script->crash : "stops with no exit on record");
    }
    if (last) {
        g_string_append_printf(text, ", after %s", last->source->name);
    }
    if (next) {
        g_string_append_printf(text, ", and %s goes on to %s", side_name(other_side(side)),
                               next->source->name);
    }
    return g_string_free(text, FALSE);
}

/* One side ended between two calls, and the other got further. */
static void find_early_end(struct story *story, const struct pairing *pairing, const GArray *rows,
                           enum side ended)
{
    enum side other = other_side(ended);
    const struct script *script = pairing->scripts[ended];
    const struct script *others = pairing->scripts[other];
    if (story->first.kind || !pairing_stops_short(pairing, ended) ||
        !(script->crash || script->process.exit_ns || others->process.exit_ns)) {
        return;
    }
    const struct step *last = last_step(pairing, ended);
    const struct step *next = first_beyond(pairing, rows, other);
    if (next && (script->process.gap_end_ns || others->process.gap_end_ns)) {
        next = last_step(pairing, other);
        next = others->crash || (last && last->hash == next->hash) ? NULL : next;
    }
    if (!next && !(script->crash && others->process.exit_ns)) {
        return;
    }
    struct divergence *first = &story->first;
    const struct step *shown = next ? next : last_step(pairing, other);
    first->kind = DIVERGENCE_ENDED;
    first->time_ns = pairing->scripts[SIDE_B]->process.last_ns;
    first->calls[ended] = last ? quotations_want(&story->quotations[ended], last, false) : NULL;
    first->calls[other] = shown ? quotations_want(&story->quotations[other], shown, false) : NULL;
    first->message = describe_end(script, ended, last, next);
}

struct total {
    int64_t calls[SIDES];
    const struct source *busiest[SIDES];
    bool is_shared; /* a library makes such calls too, perhaps for the program */
};

/* How often the others are called can depend on timing, or on a library. */
static bool has_steady_total(const struct pairing *pairing, enum side side, const struct source *source)
{
    bool follows_polls = source->classes & CLASS_SYNC &&
                         g_hash_table_size(pairing->scripts[side]->given_up) +
                                 g_hash_table_size(pairing->scripts[other_side(side)]->given_up) >
                             0;
    return !follows_polls && !source->is_inner && call_class_is_progress(source->classes) &&
           !(source->classes & CLASS_COMPLETE) && (source->api != API_DRIVER || !pairing->at_driver_level) &&
           pairing_role(pairing, side, &(struct step){.source = source}) == ROLE_OWN;
}

static void add_totals(GHashTable *totals, const struct pairing *pairing, enum side side)
{
    GHashTableIter sources;
    g_hash_table_iter_init(&sources, pairing->scripts[side]->sources);
    for (void *value; g_hash_table_iter_next(&sources, NULL, &value);) {
        const struct source *source = value;
        struct total *total = table_claim(totals, (int64_t)source->name, sizeof *total);
        if (!has_steady_total(pairing, side, source)) {
            total->is_shared = true;
        } else {
            total->calls[side] += source->calls;
            if (!total->busiest[side] || source->calls > total->busiest[side]->calls) {
                total->busiest[side] = source;
            }
        }
    }
}

/* Sites count their dropped calls too. */
static void find_other_total(struct story *story, const struct pairing *pairing)
{
    g_autoptr(GHashTable) totals = table_new(g_free);
    add_totals(totals, pairing, SIDE_A);
    add_totals(totals, pairing, SIDE_B);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(totals), (GCompareFunc)g_strcmp0);
    struct divergence *first = &story->first;
    for (const GList *name = names; name && !first->kind; name = name->next) {
        const struct total *total = table_get(totals, (int64_t)name->data);
        if (total->calls[SIDE_A] == total->calls[SIDE_B] ||
            (total->is_shared && !(total->busiest[SIDE_A] && total->busiest[SIDE_B]))) {
            continue;
        }
        first->kind = DIVERGENCE_TOTAL;
        first->message =
            g_strdup_printf("%s is called %" PRId64 " times in A and %" PRId64
                            " times in B; the runs part among the dropped calls",
                            (const char *)name->data, total->calls[SIDE_A], total->calls[SIDE_B]);
        for (enum side side = SIDE_A; side < SIDES; side++) {
            const struct source *busiest = total->busiest[side];
            first->calls[side] = busiest ? quotations_want_site(&story->quotations[side], busiest) : NULL;
        }
    }
}

void story_find_unlisted_divergence(struct story *story, const struct pairing *pairing, const GArray *rows)
{
    const struct process *a = &pairing->scripts[SIDE_A]->process;
    const struct process *b = &pairing->scripts[SIDE_B]->process;
    find_early_end(story, pairing, rows, SIDE_A);
    find_early_end(story, pairing, rows, SIDE_B);
    if (a->exit_ns && b->exit_ns && (a->gap_end_ns || b->gap_end_ns)) {
        find_other_total(story, pairing);
    }
    story->differences += story->first.kind != DIVERGENCE_NONE;
}
