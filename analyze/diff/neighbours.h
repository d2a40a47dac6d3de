/*
 * Tells a call that the program has moved from one that the order of completion has. The latter takes its
 * handler's other calls along, or stays next to its choice, so it keeps a neighbour.
 */
#ifndef P2PTRACE_ANALYZE_NEIGHBOURS_H
#define P2PTRACE_ANALYZE_NEIGHBOURS_H

#include "analyze/diff/pairing.h"

struct neighbours {
    const struct pairing *pairing;
    const struct lane *lane;
    GHashTable *surplus; /* for two calls in a row: how much more often A has them */
};

void neighbours_init(struct neighbours *neighbours, const struct pairing *pairing, const struct lane *lane);
void neighbours_clear(struct neighbours *neighbours);

/* Whether the step at that position of the lane has, before and after it, what the other side has less often.
 */
bool neighbours_displace(const struct neighbours *neighbours, enum side side, guint position);

#endif
