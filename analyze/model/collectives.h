/* What the members of a collective must agree on. */
#ifndef P2PTRACE_ANALYZE_COLLECTIVES_H
#define P2PTRACE_ANALYZE_COLLECTIVES_H

#include "analyze/model/comms.h"

/* Strings are interned. What this rank need not share with the others is null or negative. */
struct collective {
    const char *name;
    const char *operation;
    const char *signature;
    int64_t bytes; /* of one rank's block */
    int root;
    int in_place;
};

/* For an MPI or an NCCL call. */
struct collective collective_of(const struct comms *comms, const struct call *call);

/* What two members disagree in, such as "root"; null if nothing. */
const char *collective_difference(const struct collective *left, const struct collective *right);

/* Takes from one that agrees with it what it leaves open, as MPI_BYTE does the type. Returns whether it did.
 */
bool collective_refine(struct collective *known, const struct collective *other);

#endif
