/* A pairing as the rows of a two-column listing, each with its verdict. */
#ifndef P2PTRACE_ANALYZE_ROWS_H
#define P2PTRACE_ANALYZE_ROWS_H

#include "analyze/diff/pairing.h"

enum relation {
    RELATION_EQUAL,
    RELATION_MOVED,
    RELATION_BEYOND,
    RELATION_ADDED,  /* by a library, on one side */
    RELATION_VARIED, /* by a library, on both, but not alike */
    /* These make the runs different. */
    RELATION_CHANGED,
    RELATION_REPLACED,
    RELATION_ONLY,
};

struct row {
    uint32_t steps[SIDES];
    uint32_t lane;
    enum relation relation;
};

static inline bool relation_counts(enum relation relation)
{
    return relation >= RELATION_CHANGED;
}

/* Of struct row, lane after lane. */
GArray *rows_build(const struct pairing *pairing);

/* Null where the row has none. */
const struct step *row_step(const struct pairing *pairing, const struct row *row, enum side side);

/* Whether two paired steps use objects of that sort which do not stand for each other. */
bool row_differs_in_object(const struct pairing *pairing, const struct row *row, enum sort sort);

#endif
