/* Every rank's collectives, lined up by communicator and number. What repeats another rank's is not stored.
 */
#ifndef P2PTRACE_ANALYZE_SERIES_H
#define P2PTRACE_ANALYZE_SERIES_H

#include "analyze/base/ranks.h"
#include "analyze/rules/messages/turns.h"

enum {
    /* How far past a mismatch the calls are kept, to tell whether they are shifted. */
    SERIES_LOOKAHEAD = 8
};

struct member {
    int rank; /* of its process */
    int nccl_rank;
    struct ranks numbers; /* of its calls that are on record */
    GHashTable *own; /* number -> struct turn, where that differs from the common one or did not succeed */
    int64_t count;
    int64_t stuck_at;             /* the first number that it had not finished when its trace ended; or 0 */
    const struct quote *finalize; /* if it reached MPI_Finalize, and its count is certain */
    bool derailed;                /* a call gave its number back, so the later ones say nothing */
};

struct series {
    uint64_t comm;
    bool nccl;
    bool shares_process;      /* two of its members are in one */
    const struct quote *made; /* null for MPI_COMM_WORLD, for NCCL, and if that is not on record */
    GHashTable *common;       /* number -> the first struct turn seen, refined by those that agree */
    GPtrArray *members;       /* of struct member */
    int64_t first_mismatch;   /* INT64_MAX for none */
};

struct series_table {
    GPtrArray *all; /* of struct series */
    GHashTable *by_comm;
    GPtrArray *quotes;
};

void series_table_init(void *table);
void series_table_clear(void *table);
void series_table_add_process(struct series_table *table, const struct turns *turns,
                              const struct model *model);

/* Null if that call is not on record. The quote may be of another member that made the same call. */
const struct turn *series_turn(const struct series *series, const struct member *member, int64_t number);

#endif
