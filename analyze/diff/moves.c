/* Steps that both sides have, but in places that chance decides. */
#include "analyze/diff/pairing.h"

struct candidate {
    uint64_t hash;
    uint32_t scope; /* a step moves only within it */
    uint32_t lane;
    uint32_t position; /* in the lane */
    uint32_t gap;      /* how many paired steps of the lane come before it */
};

struct search {
    struct pairing *pairing;
    bool of_libraries;
    GArray *candidates[SIDES];
    GArray *paired[SIDES]; /* the positions of those steps */
};

typedef bool move_test(const struct search *search, const struct candidate *a, const struct candidate *b);

static struct lane *lane_of(const struct search *search, const struct candidate *candidate)
{
    return &g_array_index(search->pairing->lanes, struct lane, candidate->lane);
}

/* Null beyond either end of the lane. */
static const struct step *step_at(const struct search *search, const struct lane *lane, enum side side,
                                  uint32_t position)
{
    return position < lane->steps[side]->len
               ? pairing_step(search->pairing, side, g_array_index(lane->steps[side], uint32_t, position))
               : NULL;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->hash != b->hash) {
        return a->hash < b->hash ? -1 : 1;
    }
    return (a->scope > b->scope) - (a->scope < b->scope);
}

/* With scopes, each blocking collective that both sides made starts a new one. */
static void add_candidates(struct search *search, uint32_t lane, enum side side, bool has_scopes)
{
    struct candidate candidate = {.lane = lane};
    const GArray *steps = lane_of(search, &candidate)->steps[side];
    for (; candidate.position < steps->len; candidate.position++) {
        uint32_t index = g_array_index(steps, uint32_t, candidate.position);
        const struct step *step = pairing_step(search->pairing, side, index);
        struct mark mark = search->pairing->marks[side][index];
        if (mark.fate == FATE_ALONE && mark.role == (search->of_libraries ? ROLE_LIBRARY : ROLE_OWN)) {
            candidate.hash = step->hash;
            g_array_append_val(search->candidates[side], candidate);
        } else if (mark.fate == FATE_PAIRED && has_scopes) {
            g_array_append_val(search->paired[side], candidate.position);
            candidate.gap++;
            candidate.scope += classes_end_disorder(step->source->classes);
        }
    }
}

static void mark_moved(const struct search *search, enum side side, const struct candidate *candidate)
{
    uint32_t index = g_array_index(lane_of(search, candidate)->steps[side], uint32_t, candidate->position);
    search->pairing->marks[side][index].fate = FATE_MOVED;
}

static void cancel(const struct search *search, move_test *may_move)
{
    GArray *of_a = search->candidates[SIDE_A];
    GArray *of_b = search->candidates[SIDE_B];
    g_array_sort(of_a, compare_candidates);
    g_array_sort(of_b, compare_candidates);
    for (guint i = 0, j = 0; i < of_a->len && j < of_b->len;) {
        const struct candidate *a = &g_array_index(of_a, struct candidate, i);
        const struct candidate *b = &g_array_index(of_b, struct candidate, j);
        int order = compare_candidates(a, b);
        if (order == 0 && (!may_move || may_move(search, a, b))) {
            mark_moved(search, SIDE_A, a);
            mark_moved(search, SIDE_B, b);
            if (a->lane != b->lane && !search->of_libraries) {
                lane_of(search, a)->shares_work = lane_of(search, b)->shares_work = true;
            }
        }
        i += order <= 0;
        j += order >= 0;
    }
}

/* Among the lanes from the first up to the end. Within a single one, moves have scopes. With no test, any may
 * move. */
static void find_moves(struct search search, uint32_t first, uint32_t end, move_test *may_move)
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        search.candidates[side] = g_array_new(FALSE, FALSE, sizeof(struct candidate));
        search.paired[side] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        for (uint32_t lane = first; lane < end; lane++) {
            add_candidates(&search, lane, side, may_move && end == first + 1);
        }
    }
    cancel(&search, may_move);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        g_array_unref(search.candidates[side]);
        g_array_unref(search.paired[side]);
    }
}

/* Whether that side makes a choice anywhere from the one's gap to the other's. */
static bool crosses_choice(const struct search *search, enum side side, const struct candidate *a,
                           const struct candidate *b)
{
    const struct lane *lane = lane_of(search, a);
    const GArray *paired = search->paired[side];
    uint32_t low = MIN(a->gap, b->gap);
    uint32_t high = MAX(a->gap, b->gap);
    uint32_t start = low ? g_array_index(paired, uint32_t, low - 1) + 1 : 0;
    uint32_t end = high < paired->len ? g_array_index(paired, uint32_t, high) : lane->steps[side]->len;
    return step_at(search, lane, side, start)->choices != step_at(search, lane, side, end - 1)->choices;
}

static bool has_same_neighbour(const struct search *search, const struct candidate *a,
                               const struct candidate *b, int direction)
{
    const struct step *of_a = step_at(search, lane_of(search, a), SIDE_A, a->position + (uint32_t)direction);
    const struct step *of_b = step_at(search, lane_of(search, b), SIDE_B, b->position + (uint32_t)direction);
    return of_a && of_b && of_a->hash == of_b->hash;
}

/* Between two choices the order is the program's. But a step with the same neighbour is merely misaligned. */
static bool follows_completion(const struct search *search, const struct candidate *a,
                               const struct candidate *b)
{
    const struct lane *lane = lane_of(search, a);
    uint32_t flags =
        step_at(search, lane, SIDE_A, a->position)->flags | step_at(search, lane, SIDE_B, b->position)->flags;
    return flags & STEP_UNORDERED &&
           (crosses_choice(search, SIDE_A, a, b) || crosses_choice(search, SIDE_B, a, b) ||
            has_same_neighbour(search, a, b, -1) || has_same_neighbour(search, a, b, 1));
}

void moves_find_unordered(struct pairing *pairing, const struct lane *lane)
{
    uint32_t number = (uint32_t)(lane - &g_array_index(pairing->lanes, struct lane, 0));
    find_moves((struct search){.pairing = pairing}, number, number + 1, follows_completion);
}

static bool changes_thread(const struct search *search __attribute__((unused)), const struct candidate *a,
                           const struct candidate *b)
{
    return a->lane != b->lane;
}

static bool is_shared_work(const struct search *search, const struct candidate *a, const struct candidate *b)
{
    return lane_of(search, a)->shares_work || lane_of(search, b)->shares_work;
}

void moves_find_across_threads(struct pairing *pairing)
{
    find_moves((struct search){.pairing = pairing}, 0, pairing->lanes->len, changes_thread);
    /* A thread that got other jobs has the same ones in other places. */
    find_moves((struct search){.pairing = pairing}, 0, pairing->lanes->len, is_shared_work);
}

void moves_find_in_libraries(struct pairing *pairing)
{
    find_moves((struct search){.pairing = pairing, .of_libraries = true}, 0, pairing->lanes->len, NULL);
}
