#include "analyze/diff/neighbours.h"

#include "analyze/base/table.h"
#include "include/hash.h"

/* The program's own steps on either side of one. Null where a choice or the lane's end comes first. */
struct setting {
    const struct step *before;
    const struct step *step;
    const struct step *after;
};

static uint32_t index_at(const struct neighbours *neighbours, enum side side, int64_t position)
{
    return g_array_index(neighbours->lane->steps[side], uint32_t, position);
}

static bool is_own(const struct neighbours *neighbours, enum side side, int64_t position)
{
    return neighbours->pairing->marks[side][index_at(neighbours, side, position)].role == ROLE_OWN;
}

static const struct step *neighbour(const struct neighbours *neighbours, enum side side, int64_t position,
                                    int direction)
{
    uint32_t choices = pairing_step(neighbours->pairing, side, index_at(neighbours, side, position))->choices;
    for (position += direction; position >= 0 && position < neighbours->lane->steps[side]->len;
         position += direction) {
        if (is_own(neighbours, side, position)) {
            const struct step *step =
                pairing_step(neighbours->pairing, side, index_at(neighbours, side, position));
            return step->choices == choices ? step : NULL;
        }
    }
    return NULL;
}

static struct setting setting_at(const struct neighbours *neighbours, enum side side, guint position)
{
    return (struct setting){neighbour(neighbours, side, position, -1),
                            pairing_step(neighbours->pairing, side, index_at(neighbours, side, position)),
                            neighbour(neighbours, side, position, 1)};
}

static int64_t key_of(const struct step *first, const struct step *second)
{
    return (int64_t)hash_word(first ? first->hash : 0, second ? second->hash : 0);
}

static intptr_t surplus_on(const struct neighbours *neighbours, enum side side, int64_t key)
{
    return (intptr_t)table_get(neighbours->surplus, key) * (side == SIDE_A ? 1 : -1);
}

static void count(struct neighbours *neighbours, enum side side, int64_t key)
{
    table_set(neighbours->surplus, key,
              (void *)(surplus_on(neighbours, SIDE_A, key) + (side == SIDE_A ? 1 : -1)));
}

void neighbours_init(struct neighbours *neighbours, const struct pairing *pairing, const struct lane *lane)
{
    *neighbours = (struct neighbours){pairing, lane, table_new(NULL)};
    for (enum side side = SIDE_A; side < SIDES; side++) {
        for (guint i = 0; i < lane->steps[side]->len; i++) {
            if (!is_own(neighbours, side, i)) {
                continue;
            }
            struct setting setting = setting_at(neighbours, side, i);
            count(neighbours, side, key_of(setting.before, setting.step));
            if (!setting.after) {
                count(neighbours, side, key_of(setting.step, NULL));
            }
        }
    }
}

void neighbours_clear(struct neighbours *neighbours)
{
    g_hash_table_unref(neighbours->surplus);
}

/* Whether the other side has two calls from different sites the other way round. */
static bool is_reversed(const struct neighbours *neighbours, enum side side, const struct step *earlier,
                        const struct step *later)
{
    return earlier && later && earlier->source != later->source &&
           surplus_on(neighbours, side, key_of(later, earlier)) < 0;
}

bool neighbours_displace(const struct neighbours *neighbours, enum side side, guint position)
{
    struct setting setting = setting_at(neighbours, side, position);
    /* Batches put handlers side by side with no choice between, so it takes more to tell. */
    if (setting.step->flags & STEP_AFTER_BATCH &&
        !is_reversed(neighbours, side, setting.before, setting.step) &&
        !is_reversed(neighbours, side, setting.step, setting.after)) {
        return false;
    }
    return (setting.before || setting.after) &&
           surplus_on(neighbours, side, key_of(setting.before, setting.step)) > 0 &&
           surplus_on(neighbours, side, key_of(setting.step, setting.after)) > 0;
}
