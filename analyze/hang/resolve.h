/* Holds what a wait needs against what the other ranks have done. */
#ifndef P2PTRACE_ANALYZE_RESOLVE_H
#define P2PTRACE_ANALYZE_RESOLVE_H

#include "analyze/hang/steps.h"

struct resolver {
    struct hang *hang;
    GHashTable *shared; /* a description -> struct answer, so that n ranks in a collective cost n links */
    GHashTable *nccl_members; /* communicator + rank -> party */
};

enum lack {
    LACK_NOTHING,
    LACK_PERHAPS, /* the wait may be over without it */
    LACK_CERTAINLY,
};

/* The node is what is lacking or, if nothing is, a sign that all concerned have long been there. */
struct answer {
    enum lack lack;
    struct node *node;
};

struct answer resolve_mpi(const struct resolver *resolver, const struct activity *activity,
                          const struct need *need);

/* Of a need, or of a pending operation that is put as one. */
struct answer resolve_nccl(const struct resolver *resolver, const struct need *need);

/* The answer that is filed under this description, which it takes. A new one has no node yet. */
struct answer *resolver_shared(const struct resolver *resolver, char *description);
char *need_key(const struct need *need);

/* Whether the party is known to have made a collective that is not the one needed. */
bool made_other_collective(const struct party *party, struct channel channel, const struct need *need);

#endif
