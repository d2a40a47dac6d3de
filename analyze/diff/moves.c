/* Steps that both sides have, but in places that chance decides. */
#include "analyze/diff/pairing.h"

struct candidate {
    uint64_t hash;
    uint32_t scope; /* a step moves only within it */
    uint32_t lane;
    uint32_t step;
};

typedef bool move_test(const struct pairing *pairing, const struct candidate *a, const struct candidate *b);

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->hash != b->hash) {
        return a->hash < b->hash ? -1 : 1;
    }
    return (a->scope > b->scope) - (a->scope < b->scope);
}

/* With scopes, each collective that both sides made starts a new one. */
static void add_candidates(GArray *candidates, const struct pairing *pairing, const struct lane *lane,
                           enum side side, bool has_scopes)
{
    struct candidate candidate = {.lane = (uint32_t)(lane - (struct lane *)(void *)pairing->lanes->data)};
    for (guint i = 0; i < lane->steps[side]->len; i++) {
        candidate.step = g_array_index(lane->steps[side], uint32_t, i);
        const struct step *step = pairing_step(pairing, side, candidate.step);
        struct mark mark = pairing->marks[side][candidate.step];
        if (mark.fate == FATE_ALONE && mark.role == ROLE_OWN) {
            candidate.hash = step->hash;
            g_array_append_val(candidates, candidate);
        }
        candidate.scope += has_scopes && mark.fate == FATE_PAIRED && step->source->classes & CLASS_COLLECTIVE;
    }
}

static void cancel(struct pairing *pairing, GArray *of_a, GArray *of_b, move_test *may_move)
{
    g_array_sort(of_a, compare_candidates);
    g_array_sort(of_b, compare_candidates);
    for (guint i = 0, j = 0; i < of_a->len && j < of_b->len;) {
        const struct candidate *a = &g_array_index(of_a, struct candidate, i);
        const struct candidate *b = &g_array_index(of_b, struct candidate, j);
        int order = compare_candidates(a, b);
        if (order == 0 && may_move(pairing, a, b)) {
            pairing->marks[SIDE_A][a->step].fate = pairing->marks[SIDE_B][b->step].fate = FATE_MOVED;
        }
        i += order <= 0;
        j += order >= 0;
    }
}

static bool is_unordered(const struct pairing *pairing, const struct candidate *a, const struct candidate *b)
{
    return (pairing_step(pairing, SIDE_A, a->step)->flags | pairing_step(pairing, SIDE_B, b->step)->flags) &
           STEP_UNORDERED;
}

void moves_find_unordered(struct pairing *pairing, const struct lane *lane)
{
    g_autoptr(GArray) a = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GArray) b = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    add_candidates(a, pairing, lane, SIDE_A, true);
    add_candidates(b, pairing, lane, SIDE_B, true);
    cancel(pairing, a, b, is_unordered);
}

static bool changes_thread(const struct pairing *pairing __attribute__((unused)), const struct candidate *a,
                           const struct candidate *b)
{
    return a->lane != b->lane;
}

void moves_find_across_threads(struct pairing *pairing)
{
    g_autoptr(GArray) a = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GArray) b = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (guint i = 0; i < pairing->lanes->len; i++) {
        add_candidates(a, pairing, &g_array_index(pairing->lanes, struct lane, i), SIDE_A, false);
        add_candidates(b, pairing, &g_array_index(pairing->lanes, struct lane, i), SIDE_B, false);
    }
    cancel(pairing, a, b, changes_thread);
}
