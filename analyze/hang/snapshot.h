/* The steps by which a party is taken from the model of its process. */
#ifndef P2PTRACE_ANALYZE_SNAPSHOT_H
#define P2PTRACE_ANALYZE_SNAPSHOT_H

#include "analyze/hang/party.h"

struct snapshot {
    const struct model *model;
    struct graph *graph;
    struct party *party;
    GHashTable *work_nodes; /* struct work -> its node, unless it cannot hold anything up */
};

void snapshot_counts(const struct snapshot *snapshot);
void snapshot_gpu_work(const struct snapshot *snapshot);
void snapshot_activities(const struct snapshot *snapshot);
void snapshot_ending(const struct snapshot *snapshot);

struct recent *snapshot_recent(const struct snapshot *snapshot, const struct operation *operation);
struct sighting snapshot_sighting(const struct snapshot *snapshot, const struct sample *sample);

/* Each adds what an open call or a poll needs, as alternatives from *alternative on. */
void snapshot_mpi_needs(const struct snapshot *snapshot, struct activity *activity, const struct call *call,
                        int *alternative);
void snapshot_gpu_needs(const struct snapshot *snapshot, struct activity *activity, const struct call *call,
                        int *alternative);

/* The pending work that a CUDA call waits for, as one node. Null if there is none. */
struct node *snapshot_awaited_work(const struct snapshot *snapshot, const struct call *call);

/* Of MPI_Win_lock or MPI_Win_lock_all. */
struct lock lock_of(const struct call *call);

/* How a call differs from an earlier one of its function, in words. Interned. */
const char *describe_change(const struct call *earlier, const struct call *call);

/* An argument of an MPI call that the standard forbids, in words. Interned, or null. */
const char *describe_bad_argument(const struct comms *comms, const struct call *call);

#endif
