/* Members of one NCCL communicator that are on one GPU, which NCCL refuses. */
#ifndef P2PTRACE_ANALYZE_NCCL_DUPLICATES_H
#define P2PTRACE_ANALYZE_NCCL_DUPLICATES_H

#include "analyze/model/quote.h"

/* A rank of a communicator whose creation failed or never ended. */
struct joiner {
    struct quote call;
    struct quote failure; /* how its process was told; none if it never was */
    bool gave_up;
    int rank; /* in the communicator */
    const char *uuid;
};

/* Appends the call to an array of struct call if it begins a communicator. */
void nccl_duplicates_observe(GArray *creations, const struct call *call);

GHashTable *nccl_duplicates_new(void);

/* Adds a process's creations to the job's table, whose values are the arrays of struct joiner on one GPU. */
void nccl_duplicates_add(GHashTable *table, const struct model *model, const GArray *creations);

#endif
