#include "analyze/rules/messages/series_shift.h"

enum {
    LONGEST_LOOP = 4096
};

static bool agree(const struct turn *left, const struct turn *right)
{
    return left && right && !collective_difference(&left->collective, &right->collective);
}

static bool same_call(const struct turn *left, const struct turn *right)
{
    return agree(left, right) && left->call->place.frame.offset == right->call->place.frame.offset;
}

static bool runs_one_ahead(const struct series *series, const struct member *member,
                           const struct member *other)
{
    for (int64_t step = 0; step < SERIES_LOOKAHEAD; step++) {
        const struct turn *early = series_turn(series, member, series->first_mismatch + step);
        const struct turn *late = series_turn(series, other, series->first_mismatch + step + 1);
        if (!agree(early, late)) {
            return step > 0 && (!early || !late);
        }
    }
    return true;
}

/* Whether an earlier round of a loop went from the call before the mismatch through the other's to the
 * member's. */
static bool departs_from_loop(const struct series *series, const struct member *member,
                              const struct member *other)
{
    int64_t mismatch = series->first_mismatch;
    const struct turn *round[] = {series_turn(series, other, mismatch - 1),
                                  series_turn(series, other, mismatch),
                                  series_turn(series, member, mismatch)};
    for (int64_t first = mismatch - 3; first > MAX(mismatch - LONGEST_LOOP, 0); first--) {
        int64_t alike = 0;
        while (alike < 3 && same_call(series_turn(series, other, first + alike), round[alike])) {
            alike++;
        }
        if (alike == 3) {
            return true;
        }
    }
    return false;
}

bool series_shows_skip(const struct series *series, const struct member *member, const struct member *other)
{
    if (member->finalize && other->finalize) {
        return member->count < other->count && runs_one_ahead(series, member, other);
    }
    if (!series_turn(series, other, series->first_mismatch + 1)) {
        return departs_from_loop(series, member, other);
    }
    return runs_one_ahead(series, member, other) && !runs_one_ahead(series, other, member);
}

bool series_shows_swap(const struct series *series, const struct member *member, const struct member *other)
{
    int64_t number = series->first_mismatch;
    return member->count == other->count &&
           agree(series_turn(series, member, number), series_turn(series, other, number + 1)) &&
           agree(series_turn(series, member, number + 1), series_turn(series, other, number));
}
