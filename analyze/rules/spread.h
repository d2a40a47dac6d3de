/* Which of a finding's ranks are at which lines. */
#ifndef P2PTRACE_ANALYZE_SPREAD_H
#define P2PTRACE_ANALYZE_SPREAD_H

#include "analyze/base/ranks.h"
#include "analyze/symbols/place.h"

/* Zeroed memory is empty. */
struct spread {
    GArray *lines;
};

void spread_add(struct spread *spread, const struct place *place, int rank);
void spread_add_all(struct spread *spread, const struct spread *other);
void spread_clear(struct spread *spread);

/* Whether each of its ranks is at that line, wherever else it is too. */
bool spread_meets_at(const struct spread *spread, const struct place *place);

#endif
