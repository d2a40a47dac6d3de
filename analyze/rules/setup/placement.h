/* Which ranks of a job work on which GPU. GPUs go by UUID, since ordinals and host names can both mislead. */
#ifndef P2PTRACE_ANALYZE_PLACEMENT_H
#define P2PTRACE_ANALYZE_PLACEMENT_H

#include "analyze/base/ranks.h"
#include "analyze/model/quote.h"

/* A rank whose work goes mostly to one GPU. */
struct tenant {
    struct quote choice; /* its selection of that GPU, or else its first work there */
    bool chose;
    int device;
};

struct seat {
    struct gpu gpu;
    const char *host;
    GArray *tenants;       /* of struct tenant, one for each rank */
    GPtrArray *neighbours; /* of struct seat: the GPUs of the same model that a tenant can see */
    bool in_use;
    bool may_be_in_use; /* by a process that has not settled, or whose calls are missing */
};

struct placement {
    GHashTable *by_uuid;
    GPtrArray *seats;
    GHashTable *unsettled_hosts; /* where a process that has not finished has yet to start CUDA */
    struct ranks traced;
    int size; /* of the job; 0 if unknown */
};

void placement_init(struct placement *placement);
void placement_clear(struct placement *placement);
void placement_add(struct placement *placement, const struct model *model);

/* A GPU that the seat's tenants can see and that no process is known to use; null for none. */
const struct seat *placement_idle_neighbour(const struct seat *seat);

/* Whether the trace proves that no process of the job used that GPU. */
bool placement_is_surely_idle(const struct placement *placement, const struct seat *seat);

#endif
