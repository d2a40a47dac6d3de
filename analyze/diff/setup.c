#include "analyze/diff/setup.h"

#include "analyze/base/text.h"
#include "include/hash.h"

#include <string.h>

static guint hash_change(const void *item)
{
    const struct setup_change *change = item;
    return (guint)hash_bytes((uintptr_t)change->name, change->values, sizeof change->values);
}

static gboolean are_equal(const void *left, const void *right)
{
    const struct setup_change *a = left;
    const struct setup_change *b = right;
    return a->topic == b->topic && a->name == b->name && memcmp(a->values, b->values, sizeof a->values) == 0;
}

static void free_change(void *change)
{
    ranks_clear(&((struct setup_change *)change)->ranks);
    g_free(change);
}

GHashTable *setup_changes_new(void)
{
    return g_hash_table_new_full(hash_change, are_equal, free_change, NULL);
}

static void compare_fact(GHashTable *changes, const struct facts *a, const struct facts *b,
                         struct setup_change change, int rank)
{
    change.values[SIDE_A] = g_hash_table_lookup(a->values[change.topic], change.name);
    change.values[SIDE_B] = g_hash_table_lookup(b->values[change.topic], change.name);
    if (change.topic == TOPIC_LIBRARY
            ? facts_library_build(a, change.name) == facts_library_build(b, change.name)
            : change.values[SIDE_A] == change.values[SIDE_B]) {
        return;
    }
    struct setup_change *known = g_hash_table_lookup(changes, &change);
    if (!known) {
        known = g_memdup2(&change, sizeof change);
        g_hash_table_add(changes, known);
    }
    ranks_add(&known->ranks, rank);
}

void setup_compare(GHashTable *changes, const struct facts *a, const struct facts *b, int rank)
{
    for (enum topic topic = 0; topic < TOPICS; topic++) {
        for (enum side side = SIDE_A; side < SIDES; side++) {
            GHashTableIter names;
            g_hash_table_iter_init(&names, (side == SIDE_A ? a : b)->values[topic]);
            for (void *name; g_hash_table_iter_next(&names, &name, NULL);) {
                compare_fact(changes, a, b, (struct setup_change){.topic = topic, .name = name}, rank);
            }
        }
    }
}

bool setup_change_is_presence(const struct setup_change *change)
{
    return change->topic == TOPIC_LIBRARY && !(change->values[SIDE_A] && change->values[SIDE_B]);
}

/* Among libraries, those of CUDA and MPI come before their plugins and the rest. */
static int remoteness(const struct setup_change *change)
{
    static const char *const central[] = {"libcu*",   "libnccl*",  "libmpi*", "libuc?",
                                          "libhcoll", "libfabric", NULL};
    return change->topic == TOPIC_LIBRARY && !text_matches_any(change->name, central);
}

static int compare_changes(const void *left, const void *right)
{
    const struct setup_change *a = *(void *const *)left;
    const struct setup_change *b = *(void *const *)right;
    int order = setup_change_is_presence(a) - setup_change_is_presence(b);
    order = order ? order : (int)a->topic - (int)b->topic;
    order = order ? order : remoteness(a) - remoteness(b);
    order = order ? order : strcmp(a->name, b->name);
    int rank_a = ranks_range(&a->ranks, 0).first;
    int rank_b = ranks_range(&b->ranks, 0).first;
    return order ? order : (rank_a > rank_b) - (rank_a < rank_b);
}

GPtrArray *setup_sorted(GHashTable *changes)
{
    GPtrArray *sorted = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, changes);
    for (void *change; g_hash_table_iter_next(&iterator, &change, NULL);) {
        g_ptr_array_add(sorted, change);
    }
    g_ptr_array_sort(sorted, compare_changes);
    return sorted;
}
