/* Finds the pending GPU work that may touch an MPI call's buffer. */
#ifndef P2PTRACE_ANALYZE_HAZARDS_H
#define P2PTRACE_ANALYZE_HAZARDS_H

#include "analyze/model/model.h"
#include "analyze/rules/report.h"

/* The model's pending work, indexed by the allocations that it names. */
struct hazards {
    GHashTable *by_allocation; /* queues of the latest uses */
    GHashTable *verdicts;      /* a kernel's struct buffer -> itself if it is a pointer to const, else null */
    int64_t indexed;           /* the id of the last call that it covers */
};

struct hazard {
    enum severity severity;
    const struct work *work;     /* null if there is no hazard */
    const struct call *call;     /* the work's own or, in an NCCL group, one of its operations */
    const struct buffer *buffer; /* of that call */
};

void hazards_init(void *hazards);
void hazards_clear(void *hazards);

/* The gravest for a buffer of the MPI call `posted`, which the observed call `now` puts to use. */
struct hazard hazards_find(struct hazards *hazards, const struct model *model, const struct call *now,
                           const struct call *posted, const struct buffer *buffer);

#endif
