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

/* One side went on to its exit, and the other's record stops between two calls. */
static void find_early_end(struct story *story, const struct pairing *pairing, const GArray *rows,
                           enum side ended)
{
    enum side other = other_side(ended);
    const struct step *next = NULL;
    for (guint i = 0; i < rows->len && !next; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        if (row->relation == RELATION_BEYOND && row->steps[other] != NO_STEP &&
            pairing->marks[other][row->steps[other]].role == ROLE_OWN) {
            next = row_step(pairing, row, other);
        }
    }
    const struct step *last = last_step(pairing, ended);
    if (pairing->scripts[ended]->process.exit_ns || !pairing->scripts[other]->process.exit_ns || !next) {
        return;
    }
    if (pairing->scripts[ended]->process.gap_end_ns || pairing->scripts[other]->process.gap_end_ns) {
        next = last_step(pairing, other);
        if (last && last->hash == next->hash) {
            return;
        }
    }
    struct divergence *first = &story->first;
    first->kind = DIVERGENCE_ENDED;
    first->calls[ended] = last ? quotations_want(&story->quotations[ended], last, false) : NULL;
    first->calls[other] = quotations_want(&story->quotations[other], next, false);
    first->message = g_strdup_printf("%s stops %s%s with no exit on record, and %s goes on to %s",
                                     side_name(ended), last ? "after " : "early",
                                     last ? last->source->name : "", side_name(other), next->source->name);
}

struct total {
    int64_t calls[SIDES];
    const struct source *busiest[SIDES];
};

/* How often the others are called can depend on timing, or on a library. */
static bool has_steady_total(const struct pairing *pairing, enum side side, const struct source *source)
{
    return !source->is_inner && call_class_is_progress(source->classes) &&
           !(source->classes & CLASS_COMPLETE) && (source->api != API_DRIVER || !pairing->at_driver_level) &&
           pairing_role(pairing, side, &(struct step){.source = source}) == ROLE_OWN;
}

static void add_totals(GHashTable *totals, const struct pairing *pairing, enum side side)
{
    GHashTableIter sources;
    g_hash_table_iter_init(&sources, pairing->scripts[side]->sources);
    for (void *value; g_hash_table_iter_next(&sources, NULL, &value);) {
        const struct source *source = value;
        if (has_steady_total(pairing, side, source)) {
            struct total *total = table_claim(totals, (int64_t)source->name, sizeof *total);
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
        if (total->calls[SIDE_A] == total->calls[SIDE_B] || !total->busiest[SIDE_A] ||
            !total->busiest[SIDE_B]) {
            continue;
        }
        first->kind = DIVERGENCE_TOTAL;
        first->message =
            g_strdup_printf("%s is called %" PRId64 " times in A and %" PRId64
                            " times in B; the runs part among the dropped calls",
                            (const char *)name->data, total->calls[SIDE_A], total->calls[SIDE_B]);
        for (enum side side = SIDE_A; side < SIDES; side++) {
            first->calls[side] = quotations_want_site(&story->quotations[side], total->busiest[side]);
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
