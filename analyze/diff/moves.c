/* Steps that both sides have, but in places that chance decides. */
#include "analyze/base/table.h"
#include "analyze/diff/neighbours.h"

enum {
    REACH_GROWTH = 4
};

struct candidate {
    uint64_t hash;
    uint32_t scope; /* a step moves only within it */
    uint32_t place; /* how many paired steps come before it */
    uint32_t lane;
    uint32_t step;
    bool is_displaced;
};

struct search {
    struct pairing *pairing;
    enum role role;
    /* Null across lanes, where there are no scopes or places either. */
    const struct neighbours *neighbours;
    /* Null if any step may. */
    bool (*may_move)(const struct pairing *pairing, const struct candidate *a, const struct candidate *b);
};

static struct lane *lane_of(const struct pairing *pairing, const struct candidate *candidate)
{
    return &g_array_index(pairing->lanes, struct lane, candidate->lane);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->hash != b->hash) {
        return a->hash < b->hash ? -1 : 1;
    }
    int order = (a->scope > b->scope) - (a->scope < b->scope);
    return order ? order : a->is_displaced - b->is_displaced;
}

static void add_candidates(GArray *candidates, const struct search *search, uint32_t lane, enum side side)
{
    struct candidate candidate = {.lane = lane};
    const GArray *steps = lane_of(search->pairing, &candidate)->steps[side];
    for (guint i = 0; i < steps->len; i++) {
        candidate.step = g_array_index(steps, uint32_t, i);
        const struct step *step = pairing_step(search->pairing, side, candidate.step);
        struct mark mark = search->pairing->marks[side][candidate.step];
        if (mark.fate == FATE_ALONE && mark.role == search->role) {
            candidate.hash = step->hash;
            candidate.is_displaced = search->neighbours && neighbours_displace(search->neighbours, side, i);
            g_array_append_val(candidates, candidate);
        } else if (mark.fate == FATE_PAIRED && search->neighbours) {
            candidate.place++;
            candidate.scope += classes_end_disorder(step->source->classes);
        }
    }
}

/* Keeps the mark only where the other side has such a step too. */
static void confirm_displaced(GArray *own, const GArray *others)
{
    g_autoptr(GHashTable) displaced = table_new(NULL);
    for (guint i = 0; i < others->len; i++) {
        const struct candidate *other = &g_array_index(others, struct candidate, i);
        if (other->is_displaced) {
            g_hash_table_add(displaced, (void *)(other->hash + other->scope));
        }
    }
    for (guint i = 0; i < own->len; i++) {
        struct candidate *candidate = &g_array_index(own, struct candidate, i);
        candidate->is_displaced &=
            g_hash_table_contains(displaced, (void *)(candidate->hash + candidate->scope));
    }
}

static void move(const struct search *search, const struct candidate *a, const struct candidate *b)
{
    struct pairing *pairing = search->pairing;
    if (search->may_move && !search->may_move(pairing, a, b)) {
        return;
    }
    pairing->marks[SIDE_A][a->step].fate = pairing->marks[SIDE_B][b->step].fate = FATE_MOVED;
    if (a->lane != b->lane && search->role == ROLE_OWN) {
        lane_of(pairing, a)->shares_work = lane_of(pairing, b)->shares_work = true;
    }
}

/* Returns whether any were too far apart. */
static bool cancel(const struct search *search, const GArray *of_a, const GArray *of_b, int64_t reach)
{
    bool is_short = false;
    for (guint i = 0, j = 0; i < of_a->len && j < of_b->len;) {
        const struct candidate *a = &g_array_index(of_a, struct candidate, i);
        const struct candidate *b = &g_array_index(of_b, struct candidate, j);
        int64_t distance = (int64_t)a->place - b->place;
        int order = search->pairing->marks[SIDE_A][a->step].fate != FATE_ALONE   ? -1
                    : search->pairing->marks[SIDE_B][b->step].fate != FATE_ALONE ? 1
                                                                                 : compare_candidates(a, b);
        if (order == 0 && ABS(distance) > reach) {
            order = distance < 0 ? -1 : 1;
            is_short = true;
        } else if (order == 0) {
            move(search, a, b);
        }
        i += order <= 0;
        j += order >= 0;
    }
    return is_short;
}

/* Among the lanes from the first up to the end. */
static void find_moves(struct search search, uint32_t first, uint32_t end)
{
    g_autoptr(GArray) a = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GArray) b = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (uint32_t lane = first; lane < end; lane++) {
        add_candidates(a, &search, lane, SIDE_A);
        add_candidates(b, &search, lane, SIDE_B);
    }
    confirm_displaced(a, b);
    confirm_displaced(b, a);
    g_array_sort(a, compare_candidates);
    g_array_sort(b, compare_candidates);
    /* The nearest first, so that a step that is left over is the one where the runs really differ. */
    for (int64_t reach = REACH_GROWTH; cancel(&search, a, b, reach);) {
        reach *= REACH_GROWTH;
    }
}

static bool follows_completion(const struct pairing *pairing, const struct candidate *a,
                               const struct candidate *b)
{
    uint32_t flags =
        pairing_step(pairing, SIDE_A, a->step)->flags | pairing_step(pairing, SIDE_B, b->step)->flags;
    return flags & STEP_UNORDERED && !a->is_displaced;
}

void moves_find_unordered(struct pairing *pairing, const struct lane *lane)
{
    if (!pairing_has_disorder(pairing)) {
        return;
    }
    uint32_t number = (uint32_t)(lane - &g_array_index(pairing->lanes, struct lane, 0));
    struct neighbours neighbours;
    neighbours_init(&neighbours, pairing, lane);
    find_moves((struct search){pairing, ROLE_OWN, &neighbours, follows_completion}, number, number + 1);
    neighbours_clear(&neighbours);
}

static bool changes_thread(const struct pairing *pairing __attribute__((unused)), const struct candidate *a,
                           const struct candidate *b)
{
    return a->lane != b->lane;
}

static bool is_shared_work(const struct pairing *pairing, const struct candidate *a,
                           const struct candidate *b)
{
    return lane_of(pairing, a)->shares_work || lane_of(pairing, b)->shares_work;
}

void moves_find_across_threads(struct pairing *pairing)
{
    find_moves((struct search){pairing, ROLE_OWN, NULL, changes_thread}, 0, pairing->lanes->len);
    /* A thread that got other jobs has the same ones in other places. */
    find_moves((struct search){pairing, ROLE_OWN, NULL, is_shared_work}, 0, pairing->lanes->len);
}

void moves_find_in_libraries(struct pairing *pairing)
{
    find_moves((struct search){pairing, ROLE_LIBRARY, NULL, NULL}, 0, pairing->lanes->len);
}
