/* Each process has its own clock, by which a message can seem to arrive before it was sent. */
#ifndef P2PTRACE_ANALYZE_CLOCKS_H
#define P2PTRACE_ANALYZE_CLOCKS_H

#include "analyze/export/arrows.h"

/*
 * A new array with the least delay for each process that makes every arrow go forwards. It is all zeros if no
 * constant delays can, as when clocks drift.
 */
int64_t *clocks_align(const GArray *arrows, guint processes);

/* How much later its receiver must be for the arrow to go forwards; 0 or less if it does. */
int64_t clocks_shortfall(const struct arrow *arrow, const int64_t *delays);

#endif
