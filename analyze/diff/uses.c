/* Finds the paired steps whose streams, requests or communicators do not stand for each other. */
#include "analyze/base/table.h"
#include "analyze/diff/pairing.h"
#include "include/hash.h"

/* A step's object. It is known by A's step that made it. */
struct use {
    const struct step *step;
    uint32_t object;
};

struct survey {
    struct pairing *pairing;
    enum sort sort;
    GHashTable *unmatched[SIDES]; /* the calls, with their objects, that lack an exact partner */
    GHashTable *borrowed[SIDES];  /* for each lane, the objects of other threads that it uses */
};

/* Its object is NO_STEP unless the maker is known and has a partner. */
static struct use use_at(const struct survey *survey, enum side side, uint32_t index)
{
    const struct pairing *pairing = survey->pairing;
    struct use use = {pairing_step(pairing, side, index), NO_STEP};
    if (use.step->makers[survey->sort]) {
        int64_t call = (int64_t)((uint64_t)use.step->call - use.step->makers[survey->sort]);
        uint32_t maker = MIN(script_find(pairing->scripts[side], call), index);
        const struct step *made = pairing_step(pairing, side, maker);
        struct mark mark = pairing->marks[side][maker];
        if (made->call == call && !(made->flags & STEP_UNORDERED) && mark.fate == FATE_PAIRED) {
            use.object = side == SIDE_A ? maker : mark.partner;
        }
    }
    return use;
}

static bool is_borrowed(const struct survey *survey, struct use use)
{
    return use.step->flags & STEP_BORROWS << survey->sort;
}

static void *key_of(uint64_t owner, struct use use)
{
    return (void *)hash_word(owner, use.object);
}

static void note_use(const struct survey *survey, guint lane, enum side side, uint32_t index)
{
    struct use use = use_at(survey, side, index);
    if (use.object == NO_STEP) {
        return;
    }
    struct mark mark = survey->pairing->marks[side][index];
    if (mark.fate != FATE_PAIRED || use_at(survey, other_side(side), mark.partner).object != use.object) {
        g_hash_table_add(survey->unmatched[side], key_of(use.step->hash, use));
    }
    if (is_borrowed(survey, use)) {
        g_hash_table_add(survey->borrowed[side], key_of(lane, use));
    }
}

static bool is_chance(const struct survey *survey, guint lane, struct use a, struct use b)
{
    uint32_t flags = a.step->flags | b.step->flags;
    bool is_permuted = g_hash_table_contains(survey->unmatched[SIDE_B], key_of(a.step->hash, a)) &&
                       g_hash_table_contains(survey->unmatched[SIDE_A], key_of(b.step->hash, b));
    if (flags & STEP_PICKED || (flags & STEP_UNORDERED && is_permuted)) {
        return true;
    }
    if (!is_borrowed(survey, a) && !is_borrowed(survey, b)) {
        return g_array_index(survey->pairing->lanes, struct lane, lane).shares_work;
    }
    /* Which thread gets which of another's objects is a matter of numbering, if it keeps to that one. */
    return is_permuted || !(g_hash_table_contains(survey->borrowed[SIDE_B], key_of(lane, a)) ||
                            g_hash_table_contains(survey->borrowed[SIDE_A], key_of(lane, b)));
}

static void judge_use(const struct survey *survey, guint lane, enum side side, uint32_t index)
{
    struct mark *mark = &survey->pairing->marks[side][index];
    if (side != SIDE_A || mark->fate != FATE_PAIRED) {
        return;
    }
    struct use a = use_at(survey, SIDE_A, index);
    struct use b = use_at(survey, SIDE_B, mark->partner);
    if (a.object != NO_STEP && b.object != NO_STEP && a.object != b.object &&
        !is_chance(survey, lane, a, b)) {
        mark->other_objects |= 1U << survey->sort;
    }
}

static void visit_steps(const struct survey *survey, void (*visit)(const struct survey *survey, guint lane,
                                                                   enum side side, uint32_t index))
{
    for (guint lane = 0; lane < survey->pairing->lanes->len; lane++) {
        for (enum side side = SIDE_A; side < SIDES; side++) {
            const GArray *steps = g_array_index(survey->pairing->lanes, struct lane, lane).steps[side];
            for (guint i = 0; i < steps->len; i++) {
                visit(survey, lane, side, g_array_index(steps, uint32_t, i));
            }
        }
    }
}

void uses_compare(struct pairing *pairing)
{
    for (enum sort sort = 0; sort < SORTS; sort++) {
        struct survey survey = {
            pairing, sort, {table_new(NULL), table_new(NULL)}, {table_new(NULL), table_new(NULL)}};
        visit_steps(&survey, note_use);
        visit_steps(&survey, judge_use);
        for (enum side side = SIDE_A; side < SIDES; side++) {
            g_hash_table_unref(survey.unmatched[side]);
            g_hash_table_unref(survey.borrowed[side]);
        }
    }
}
