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
    guint lane;
    uint32_t scope;              /* with one thread, how many blocking collectives are behind it */
    GHashTable *surplus;         /* for a call with its object: how much more often A makes it in the scope */
    GHashTable *borrowed[SIDES]; /* for each lane, the objects of other threads that it uses */
    GHashTable *habits;          /* for each of A's sources, the one object that it uses, or NO_STEP */
};

typedef void step_visitor(const struct survey *survey, enum side side, uint32_t index);

/* Its object is NO_STEP unless the maker is known and has a partner. */
static struct use use_at(const struct survey *survey, enum side side, uint32_t index)
{
    const struct pairing *pairing = survey->pairing;
    struct use use = {pairing_step(pairing, side, index), NO_STEP};
    if (!use.step->makers[survey->sort] || pairing->marks[side][index].role == ROLE_TIMED) {
        return use;
    }
    int64_t call = (int64_t)((uint64_t)use.step->call - use.step->makers[survey->sort]);
    uint32_t maker = MIN(script_find(pairing->scripts[side], call), index);
    const struct step *made = pairing_step(pairing, side, maker);
    struct mark mark = pairing->marks[side][maker];
    if (made->call == call && mark.fate == FATE_PAIRED &&
        !((made->flags | pairing_step(pairing, other_side(side), mark.partner)->flags) & STEP_UNORDERED)) {
        use.object = side == SIDE_A ? maker : mark.partner;
    }
    return use;
}

static bool is_borrowed(const struct survey *survey, struct use use)
{
    return use.step->flags & (uint32_t)STEP_BORROWS << survey->sort;
}

static void *loan_of(const struct survey *survey, struct use use)
{
    return (void *)table_pair(survey->lane, use.object);
}

static intptr_t add_to_surplus(const struct survey *survey, struct use use, intptr_t change)
{
    int64_t key = (int64_t)hash_word(use.step->hash + survey->scope, use.object);
    intptr_t surplus = (intptr_t)table_get(survey->surplus, key) + change;
    if (surplus) {
        table_set(survey->surplus, key, (void *)surplus);
    } else {
        g_hash_table_remove(survey->surplus, (void *)key);
    }
    return surplus;
}

static uint32_t *habit_of(const struct survey *survey, struct use use)
{
    int64_t key = (int64_t)use.step->source;
    if (!table_get(survey->habits, key)) {
        table_set(survey->habits, key, g_memdup2(&use.object, sizeof use.object));
    }
    return table_get(survey->habits, key);
}

static void note_use(const struct survey *survey, enum side side, uint32_t index)
{
    struct use use = use_at(survey, side, index);
    if (use.object == NO_STEP) {
        return;
    }
    add_to_surplus(survey, use, side == SIDE_A ? 1 : -1);
    if (side == SIDE_A && *habit_of(survey, use) != use.object) {
        *habit_of(survey, use) = NO_STEP;
    }
    if (is_borrowed(survey, use)) {
        g_hash_table_add(survey->borrowed[side], loan_of(survey, use));
    }
}

static bool is_chance(const struct survey *survey, struct use a, struct use b)
{
    uint32_t flags = a.step->flags | b.step->flags;
    bool is_permuted = add_to_surplus(survey, a, 0) <= 0 || add_to_surplus(survey, b, 0) >= 0;
    if (flags & STEP_PICKED || (flags & STEP_UNORDERED && is_permuted)) {
        return true;
    }
    if (!is_borrowed(survey, a) && !is_borrowed(survey, b)) {
        return g_array_index(survey->pairing->lanes, struct lane, survey->lane).shares_work;
    }
    /* Which thread gets which of another's objects is a matter of numbering, if it keeps to that one. */
    return is_permuted || !(g_hash_table_contains(survey->borrowed[SIDE_B], loan_of(survey, a)) ||
                            g_hash_table_contains(survey->borrowed[SIDE_A], loan_of(survey, b)));
}

static void judge_use(const struct survey *survey, enum side side, uint32_t index)
{
    struct mark *mark = &survey->pairing->marks[side][index];
    if (side != SIDE_A || mark->fate != FATE_PAIRED || mark->other_objects >> survey->sort & 1) {
        return;
    }
    struct use a = use_at(survey, SIDE_A, index);
    struct use b = use_at(survey, SIDE_B, mark->partner);
    if (a.object != NO_STEP && b.object != NO_STEP && a.object != b.object && !is_chance(survey, a, b)) {
        mark->other_objects = (uint8_t)((unsigned)mark->other_objects | 1U << survey->sort);
        add_to_surplus(survey, a, -1);
        add_to_surplus(survey, b, 1);
    }
}

/* Where several steps could account for a surplus, one that breaks a habit is the likeliest. */
static void judge_habit(const struct survey *survey, enum side side, uint32_t index)
{
    if (side == SIDE_A) {
        struct use use = use_at(survey, side, index);
        if (use.object != NO_STEP && *habit_of(survey, use) != NO_STEP) {
            judge_use(survey, side, index);
        }
    }
}

static void visit_steps(struct survey *survey, step_visitor *visit)
{
    const struct pairing *pairing = survey->pairing;
    for (survey->lane = 0; survey->lane < pairing->lanes->len; survey->lane++) {
        for (enum side side = SIDE_A; side < SIDES; side++) {
            const GArray *steps = g_array_index(pairing->lanes, struct lane, survey->lane).steps[side];
            survey->scope = 0;
            for (guint i = 0; i < steps->len; i++) {
                uint32_t index = g_array_index(steps, uint32_t, i);
                visit(survey, side, index);
                survey->scope += pairing->lanes->len == 1 &&
                                 pairing->marks[side][index].fate == FATE_PAIRED &&
                                 classes_end_disorder(pairing_step(pairing, side, index)->source->classes);
            }
        }
    }
}

void uses_compare(struct pairing *pairing)
{
    for (enum sort sort = 0; sort < SORTS; sort++) {
        g_autoptr(GHashTable) surplus = table_new(NULL);
        g_autoptr(GHashTable) borrowed_by_a = table_new(NULL);
        g_autoptr(GHashTable) borrowed_by_b = table_new(NULL);
        g_autoptr(GHashTable) habits = table_new(g_free);
        struct survey survey = {.pairing = pairing,
                                .sort = sort,
                                .surplus = surplus,
                                .borrowed = {borrowed_by_a, borrowed_by_b},
                                .habits = habits};
        visit_steps(&survey, note_use);
        visit_steps(&survey, judge_habit);
        visit_steps(&survey, judge_use);
    }
}
