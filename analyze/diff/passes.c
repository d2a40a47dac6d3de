#include "analyze/diff/passes.h"

#include "analyze/base/table.h"
#include "include/hash.h"

enum {
    OPEN_END_REACH = 4,
    DISORDER_REACH = 1024,
};

struct gap {
    struct pairing *pairing;
    enum pass pass;
    GArray *steps[SIDES]; /* those that take part */
    GArray *keys[SIDES];
    GHashTable *names[SIDES];
    GHashTable *proven; /* a set of sources */
};

static void pair(size_t a, size_t b, void *data)
{
    const struct gap *gap = data;
    uint32_t steps[SIDES] = {g_array_index(gap->steps[SIDE_A], uint32_t, a),
                             g_array_index(gap->steps[SIDE_B], uint32_t, b)};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        gap->pairing->marks[side][steps[side]].fate = FATE_PAIRED;
        gap->pairing->marks[side][steps[side]].partner = steps[other_side(side)];
    }
}

static bool takes_part(const struct gap *gap, enum side side, uint32_t step)
{
    struct mark mark = gap->pairing->marks[side][step];
    if (mark.fate != FATE_ALONE || mark.role == ROLE_OWN) {
        return mark.fate == FATE_ALONE;
    }
    return gap->pass == PASS_PROVEN_BY_NAME
               ? g_hash_table_contains(gap->proven, pairing_step(gap->pairing, side, step)->source)
               : gap->pass >= PASS_ANY_EQUAL;
}

static void find_proven(struct gap *gap, enum side side, struct stretch stretch)
{
    for (size_t i = 0; i < stretch.length; i++) {
        struct mark mark = gap->pairing->marks[side][stretch.steps[i]];
        if (mark.fate == FATE_PAIRED && mark.role != ROLE_OWN) {
            g_hash_table_add(gap->proven, (void *)pairing_step(gap->pairing, side, stretch.steps[i])->source);
        }
    }
}

static void collect_names(struct gap *gap, enum side side, struct stretch stretch)
{
    g_hash_table_remove_all(gap->names[side]);
    for (size_t i = 0; i < stretch.length; i++) {
        if (takes_part(gap, side, stretch.steps[i])) {
            g_hash_table_add(gap->names[side],
                             (void *)pairing_step(gap->pairing, side, stretch.steps[i])->source->name);
        }
    }
}

/* A function that the other side never calls can only be in the way. */
static void collect_keys(struct gap *gap, enum side side, struct stretch stretch)
{
    bool by_name = gap->pass > PASS_OWN_EQUAL && gap->pass != PASS_ANY_EQUAL;
    g_array_set_size(gap->steps[side], 0);
    g_array_set_size(gap->keys[side], 0);
    for (size_t i = 0; i < stretch.length; i++) {
        const struct step *step = pairing_step(gap->pairing, side, stretch.steps[i]);
        if (takes_part(gap, side, stretch.steps[i]) &&
            g_hash_table_contains(gap->names[other_side(side)], step->source->name)) {
            uint64_t key = by_name ? (uintptr_t)step->source->name : step->hash;
            g_array_append_val(gap->keys[side], key);
            g_array_append_val(gap->steps[side], stretch.steps[i]);
        }
    }
}

static intptr_t tally(GHashTable *counts, uint64_t key, intptr_t change)
{
    intptr_t count = (intptr_t)table_get(counts, (int64_t)key) + change;
    table_set(counts, (int64_t)key, (void *)count);
    return count;
}

static void number_keys(struct gap *gap)
{
    g_autoptr(GHashTable) surplus = table_new(NULL);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        for (guint i = 0; i < gap->keys[side]->len; i++) {
            tally(surplus, g_array_index(gap->keys[side], uint64_t, i), side == SIDE_A ? 1 : -1);
        }
    }
    for (enum side side = SIDE_A; side < SIDES; side++) {
        g_autoptr(GHashTable) seen = table_new(NULL);
        guint kept = 0;
        for (guint i = 0; i < gap->keys[side]->len; i++) {
            uint64_t key = g_array_index(gap->keys[side], uint64_t, i);
            if (!table_get(surplus, (int64_t)key)) {
                g_array_index(gap->keys[side], uint64_t, kept) =
                    hash_word(key, (uint64_t)tally(seen, key, 1));
                g_array_index(gap->steps[side], uint32_t, kept++) =
                    g_array_index(gap->steps[side], uint32_t, i);
            }
        }
        g_array_set_size(gap->keys[side], kept);
    }
}

static struct sequence sequence_of(const GArray *keys, struct stretch stretch)
{
    return (struct sequence){(const void *)keys->data, keys->len, stretch.is_open};
}

static bool is_own_and_alone(struct mark mark)
{
    return mark.role == ROLE_OWN && mark.fate == FATE_ALONE;
}

static size_t count_own(const struct pairing *pairing, enum side side, struct stretch stretch)
{
    size_t count = 0;
    for (size_t i = 0; i < stretch.length; i++) {
        count += is_own_and_alone(pairing->marks[side][stretch.steps[i]]);
    }
    return count;
}

/* The last calls before an open end do not stand for namesakes that the other side makes much later. */
static void keep_near(const struct pairing *pairing, struct stretch parts[SIDES], enum side side)
{
    size_t room = count_own(pairing, other_side(side), parts[other_side(side)]) + OPEN_END_REACH;
    size_t length = 0;
    for (; length < parts[side].length && room > 0; length++) {
        room -= is_own_and_alone(pairing->marks[side][parts[side].steps[length]]);
    }
    parts[side].length = length;
}

static void align_gap(struct gap *gap, struct stretch a, struct stretch b)
{
    struct stretch parts[SIDES] = {a, b};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (gap->pass > PASS_OWN_EQUAL && parts[other_side(side)].is_open) {
            keep_near(gap->pairing, parts, side);
        }
    }
    if (parts[SIDE_A].length && parts[SIDE_B].length) {
        collect_names(gap, SIDE_A, parts[SIDE_A]);
        collect_names(gap, SIDE_B, parts[SIDE_B]);
        collect_keys(gap, SIDE_A, parts[SIDE_A]);
        collect_keys(gap, SIDE_B, parts[SIDE_B]);
        if (gap->pass == PASS_OWN_NUMBERED) {
            number_keys(gap);
        }
        align(sequence_of(gap->keys[SIDE_A], a), sequence_of(gap->keys[SIDE_B], b), pair, gap);
    }
}

/* The steps from the start up to the next that is paired. */
static struct stretch unpaired_from(const struct pairing *pairing, enum side side, struct stretch whole,
                                    size_t start)
{
    size_t end = start;
    while (end < whole.length && pairing->marks[side][whole.steps[end]].fate != FATE_PAIRED) {
        end++;
    }
    return (struct stretch){whole.steps + start, end - start, whole.is_open && end == whole.length};
}

void pass_run(struct pairing *pairing, const struct stretch stretches[SIDES], enum pass pass)
{
    g_autoptr(GHashTable) proven = g_hash_table_new(NULL, NULL);
    struct gap gap = {.pairing = pairing, .pass = pass, .proven = proven};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (pass == PASS_PROVEN_BY_NAME) {
            find_proven(&gap, side, stretches[side]);
        }
        gap.steps[side] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        gap.keys[side] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        gap.names[side] = g_hash_table_new(NULL, NULL);
    }
    for (size_t a = 0, b = 0; a < stretches[SIDE_A].length && b < stretches[SIDE_B].length;) {
        struct stretch parts[SIDES] = {unpaired_from(pairing, SIDE_A, stretches[SIDE_A], a),
                                       unpaired_from(pairing, SIDE_B, stretches[SIDE_B], b)};
        align_gap(&gap, parts[SIDE_A], parts[SIDE_B]);
        a += parts[SIDE_A].length + 1;
        b += parts[SIDE_B].length + 1;
    }
    for (enum side side = SIDE_A; side < SIDES; side++) {
        g_array_unref(gap.steps[side]);
        g_array_unref(gap.keys[side]);
        g_hash_table_unref(gap.names[side]);
    }
}

/* Had the other side gone on, it might yet have handled what this one handled early. */
static void mark_early(struct pairing *pairing, enum side side, struct stretch stretch, size_t end)
{
    for (size_t i = end; i > 0 && end - i < DISORDER_REACH; i--) {
        struct mark *mark = &pairing->marks[side][stretch.steps[i - 1]];
        if (!(pairing_step(pairing, side, stretch.steps[i - 1])->flags & STEP_UNORDERED)) {
            break;
        }
        mark->fate = mark->fate == FATE_ALONE ? FATE_BEYOND : mark->fate;
    }
}

void pass_mark_beyond(struct pairing *pairing, const struct stretch stretches[SIDES])
{
    size_t starts[SIDES];
    size_t left_over[SIDES] = {0};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct mark *marks = pairing->marks[side];
        starts[side] = stretches[side].length;
        while (starts[side] > 0 && marks[stretches[side].steps[starts[side] - 1]].fate != FATE_PAIRED) {
            left_over[side] += is_own_and_alone(marks[stretches[side].steps[--starts[side]]]);
        }
    }
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (stretches[other_side(side)].is_open) {
            mark_early(pairing, side, stretches[side], starts[side]);
        }
        /* As many as the other side has left are what this one did instead. */
        size_t instead = left_over[other_side(side)];
        for (size_t i = starts[side]; stretches[other_side(side)].is_open && i < stretches[side].length;
             i++) {
            struct mark *mark = &pairing->marks[side][stretches[side].steps[i]];
            if (instead > 0) {
                instead -= is_own_and_alone(*mark);
            } else if (mark->fate == FATE_ALONE) {
                mark->fate = FATE_BEYOND;
            }
        }
    }
}
