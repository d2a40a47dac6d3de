/* Threads are numbered by chance, so they are paired by what they do. */
#include "analyze/base/table.h"
#include "analyze/diff/pairing.h"
#include "include/hash.h"

enum {
    BUCKETS = 64,
    MOST_CANDIDATES = 256,
};

struct strand {
    int64_t thread;
    GArray *steps; /* null once it is in a lane */
    uint64_t hash;
    uint32_t profile[2 * BUCKETS]; /* how often it makes each call, and calls each function */
};

static void add_step(struct strand *strand, uint32_t index, const struct step *step)
{
    g_array_append_val(strand->steps, index);
    strand->hash = hash_word(strand->hash, step->hash);
    strand->profile[step->hash % BUCKETS]++;
    strand->profile[BUCKETS + g_str_hash(step->source->name) % BUCKETS]++;
}

/* The main thread, and then those that have any step, in the order of their first. */
static GPtrArray *find_strands(const struct pairing *pairing, enum side side)
{
    const struct script *script = pairing->scripts[side];
    GPtrArray *strands = g_ptr_array_new_with_free_func(g_free);
    struct strand **by_number = g_new0(struct strand *, script->threads->len);
    for (int64_t index = -1; index < script->steps->len; index++) {
        if (index >= 0 && pairing->marks[side][index].role == ROLE_NONE) {
            continue;
        }
        uint32_t number = index < 0 ? 0 : script_step(script, (guint)index)->thread;
        if (!by_number[number]) {
            by_number[number] = g_new0(struct strand, 1);
            by_number[number]->thread = g_array_index(script->threads, int64_t, number);
            by_number[number]->steps = g_array_new(FALSE, FALSE, sizeof(uint32_t));
            g_ptr_array_add(strands, by_number[number]);
        }
        if (index >= 0) {
            add_step(by_number[number], (uint32_t)index, script_step(script, (guint)index));
        }
    }
    g_free(by_number);
    return strands;
}

/* Either may be null. */
static void add_lane(struct pairing *pairing, struct strand *a, struct strand *b)
{
    struct strand *strands[SIDES] = {a, b};
    struct lane lane = {0};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        lane.threads[side] = strands[side] ? strands[side]->thread : 0;
        lane.steps[side] = strands[side] ? g_steal_pointer(&strands[side]->steps)
                                         : g_array_new(FALSE, FALSE, sizeof(uint32_t));
    }
    g_array_append_val(pairing->lanes, lane);
}

static void pair_twins(struct pairing *pairing, const GPtrArray *a, const GPtrArray *b)
{
    g_autoptr(GHashTable) waiting = table_new((GDestroyNotify)g_queue_free);
    for (guint i = 0; i < b->len; i++) {
        struct strand *strand = b->pdata[i];
        if (strand->steps) {
            if (!table_get(waiting, (int64_t)strand->hash)) {
                table_set(waiting, (int64_t)strand->hash, g_queue_new());
            }
            g_queue_push_tail(table_get(waiting, (int64_t)strand->hash), strand);
        }
    }
    for (guint i = 0; i < a->len; i++) {
        struct strand *strand = a->pdata[i];
        GQueue *twins = strand->steps ? table_get(waiting, (int64_t)strand->hash) : NULL;
        if (twins && twins->length) {
            add_lane(pairing, strand, g_queue_pop_head(twins));
        }
    }
}

/* From 0 for nothing in common to 1. */
static double likeness(const struct strand *a, const struct strand *b)
{
    double shared = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(a->profile); i++) {
        shared += MIN(a->profile[i], b->profile[i]);
    }
    return shared / ((double)a->steps->len + b->steps->len + 1);
}

static struct strand *likeliest(const struct strand *strand, const GPtrArray *others, guint first)
{
    struct strand *best = NULL;
    double highest = 0;
    for (guint i = first; i < MIN(others->len, first + MOST_CANDIDATES); i++) {
        struct strand *other = others->pdata[i];
        if (other->steps && likeness(strand, other) > highest) {
            highest = likeness(strand, other);
            best = other;
        }
    }
    return best;
}

void lanes_build(struct pairing *pairing)
{
    g_autoptr(GPtrArray) a = find_strands(pairing, SIDE_A);
    g_autoptr(GPtrArray) b = find_strands(pairing, SIDE_B);
    const struct strand *main_a = a->pdata[0];
    const struct strand *main_b = b->pdata[0];
    /* A program may leave all of its calls to another thread. */
    if (main_a->steps->len && main_b->steps->len) {
        add_lane(pairing, a->pdata[0], b->pdata[0]);
    }
    pair_twins(pairing, a, b);
    guint first_free = 0;
    for (guint i = 0; i < a->len; i++) {
        struct strand *strand = a->pdata[i];
        while (first_free < b->len && !((struct strand *)b->pdata[first_free])->steps) {
            first_free++;
        }
        if (strand->steps) {
            add_lane(pairing, strand, likeliest(strand, b, first_free));
        }
    }
    for (guint i = 0; i < b->len; i++) {
        if (((struct strand *)b->pdata[i])->steps) {
            add_lane(pairing, NULL, b->pdata[i]);
        }
    }
}
