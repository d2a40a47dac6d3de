/*
 * The greedy O(ND) search of Myers and Ukkonen. Replacing an element is one edit, so that one changed call in
 * a loop of equal ones stays in its place. A search stops at a fixed cost; the next starts where it last made
 * good progress or, if it made none, at the nearest anchor: a run of elements that both sides have.
 */
#include "analyze/diff/align.h"

#include "analyze/base/table.h"
#include "include/hash.h"

enum {
    HIGHEST_COST = 256,
    ANCHOR_LENGTH = 8,
    UNREACHED = -1,
};

struct point {
    int64_t a;
    int64_t b;
};

struct aligner {
    const uint64_t *a;
    const uint64_t *b;
    match_handler *match;
    void *data;
    struct point at; /* all before it is settled */
    int64_t *reach;  /* for each cost and diagonal, how far into A a path gets from there */
};

struct goal {
    struct point end;
    bool a_is_open;
    bool b_is_open;
};

/* A run of equal elements. */
struct snake {
    struct point start;
    int64_t length;
};

struct path {
    struct snake snakes[HIGHEST_COST + 1];
    int cost;
    bool arrives;
};

/* The diagonal is the distance covered in A less that in B. */
static int64_t *reach_at(const struct aligner *aligner, int cost, int diagonal)
{
    return &aligner->reach[cost * cost + cost + diagonal];
}

/* How far into A the best last edit leads, and from which diagonal. */
static int64_t after_edit(const struct aligner *aligner, struct point size, int cost, int diagonal, int *from)
{
    static const int turns[] = {0, -1, 1};
    int64_t best = cost == 0 ? 0 : UNREACHED;
    for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
        int origin = diagonal + turns[i];
        int64_t before = ABS(origin) < cost ? *reach_at(aligner, cost - 1, origin) : UNREACHED;
        int64_t a = before + (turns[i] <= 0);
        if (before != UNREACHED && a > best && a <= size.a && a - diagonal <= size.b) {
            best = a;
            *from = origin;
        }
    }
    return best;
}

static void trace_back(const struct aligner *aligner, struct point size, int diagonal, struct path *path)
{
    for (int cost = path->cost, from = 0; cost >= 0; cost--, diagonal = from) {
        int64_t a = after_edit(aligner, size, cost, diagonal, &from);
        path->snakes[cost] = (struct snake){{aligner->at.a + a, aligner->at.b + a - diagonal},
                                            *reach_at(aligner, cost, diagonal) - a};
    }
}

static int64_t slide(const struct aligner *aligner, struct point size, int64_t a, int diagonal)
{
    while (a != UNREACHED && a < size.a && a - diagonal < size.b &&
           aligner->a[aligner->at.a + a] == aligner->b[aligner->at.b + a - diagonal]) {
        a++;
    }
    return a;
}

/* The cheapest path to the goal or, if that costs too much, the one that gets furthest. */
static void search(const struct aligner *aligner, const struct goal *goal, struct path *path)
{
    struct point size = {goal->end.a - aligner->at.a, goal->end.b - aligner->at.b};
    int best = 0;
    path->arrives = false;
    for (int cost = 0; cost <= HIGHEST_COST && !path->arrives; cost++) {
        int64_t furthest = UNREACHED;
        /* From the middle outwards, so that a tie goes to the path that strays least. */
        for (int i = 0; i <= 2 * cost && !path->arrives; i++) {
            int diagonal = i % 2 ? (i + 1) / 2 : -i / 2;
            int from = 0;
            int64_t a = slide(aligner, size, after_edit(aligner, size, cost, diagonal, &from), diagonal);
            *reach_at(aligner, cost, diagonal) = a;
            if (a == UNREACHED) {
                continue;
            }
            bool ends_a = a == size.a;
            bool ends_b = a - diagonal == size.b;
            path->arrives = (ends_a && (ends_b || goal->a_is_open)) || (ends_b && goal->b_is_open);
            if (path->arrives || 2 * a - diagonal > furthest) {
                furthest = 2 * a - diagonal;
                best = diagonal;
                path->cost = cost;
            }
        }
    }
    trace_back(aligner, size, best, path);
}

static void follow(struct aligner *aligner, struct snake snake)
{
    for (int64_t i = 0; i < snake.length; i++) {
        aligner->match((size_t)(snake.start.a + i), (size_t)(snake.start.b + i), aligner->data);
    }
    aligner->at = (struct point){snake.start.a + snake.length, snake.start.b + snake.length};
}

/* The last snake that is no accident, or -1. */
static int last_trusted(const struct path *path)
{
    int last = -1;
    int64_t matched = 0;
    for (int i = 0; i <= path->cost; i++) {
        matched += path->snakes[i].length;
        last = path->snakes[i].length >= ANCHOR_LENGTH ? i : last;
    }
    return path->arrives || (last < 0 && matched >= path->cost) ? path->cost : last;
}

/* Remembers the run at this index, and returns where the other side first had it, or -1. */
static int64_t meet(GHashTable *own, GHashTable *other, const uint64_t *keys, int64_t index, int64_t end)
{
    if (index + ANCHOR_LENGTH > end) {
        return -1;
    }
    int64_t run = (int64_t)hash_bytes(HASH_SEED, keys + index, ANCHOR_LENGTH * sizeof *keys);
    if (!table_get(own, run)) {
        table_set(own, run, (void *)(index + 1));
    }
    return (intptr_t)table_get(other, run) - 1;
}

/* Takes time in proportion to the anchor's distance. Without one, returns the end. */
static struct point nearest_anchor(const struct aligner *aligner, struct point end)
{
    g_autoptr(GHashTable) runs_a = table_new(NULL);
    g_autoptr(GHashTable) runs_b = table_new(NULL);
    for (struct point at = aligner->at; at.a < end.a || at.b < end.b; at.a++, at.b++) {
        int64_t b = meet(runs_a, runs_b, aligner->a, at.a, end.a);
        if (b >= 0) {
            return (struct point){at.a, b};
        }
        int64_t a = meet(runs_b, runs_a, aligner->b, at.b, end.b);
        if (a >= 0) {
            return (struct point){a, at.b};
        }
    }
    return end;
}

/* NOLINTNEXTLINE(misc-no-recursion): one level deep */
static void walk_to(struct aligner *aligner, const struct goal *goal, bool may_anchor)
{
    struct path path = {0};
    while (!path.arrives && aligner->at.a < goal->end.a && aligner->at.b < goal->end.b) {
        search(aligner, goal, &path);
        int last = last_trusted(&path);
        if (last < 0 && may_anchor) {
            struct point anchor = nearest_anchor(aligner, goal->end);
            /* One that lies right here can only be a collision of hashes. */
            may_anchor = anchor.a < goal->end.a && (anchor.a > aligner->at.a || anchor.b > aligner->at.b);
            if (may_anchor) {
                walk_to(aligner, &(struct goal){.end = anchor}, false);
                aligner->at = anchor;
                continue;
            }
        }
        for (int i = 0; i <= (last < 0 ? path.cost : last); i++) {
            follow(aligner, path.snakes[i]);
        }
    }
}

void align(struct sequence a, struct sequence b, match_handler *match, void *data)
{
    struct aligner aligner = {.a = a.keys, .b = b.keys, .match = match, .data = data};
    struct goal goal = {{(int64_t)a.length, (int64_t)b.length}, a.is_open, b.is_open};
    int64_t prefix = slide(&aligner, goal.end, 0, 0);
    follow(&aligner, (struct snake){.length = prefix});

    int64_t suffix = 0;
    while (!a.is_open && !b.is_open && MIN(goal.end.a, goal.end.b) > prefix &&
           a.keys[goal.end.a - 1] == b.keys[goal.end.b - 1]) {
        goal.end.a--;
        goal.end.b--;
        suffix++;
    }
    size_t costs = (size_t)MIN(MAX(goal.end.a, goal.end.b) - prefix, HIGHEST_COST) + 1;
    aligner.reach = g_new(int64_t, costs * costs);
    walk_to(&aligner, &goal, true);
    g_free(aligner.reach);
    follow(&aligner, (struct snake){goal.end, suffix});
}
