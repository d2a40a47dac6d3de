/* Streams and events, and the order that they give to pending work. */
#ifndef P2PTRACE_ANALYZE_STREAMS_H
#define P2PTRACE_ANALYZE_STREAMS_H

#include "analyze/model/devices.h"
#include "analyze/model/work.h"

struct stream {
    struct call made; /* none for a default stream, or if the call is not on record */
    int device;
    bool legacy;
    bool non_blocking; /* it does not take turns with the legacy stream */
    int64_t capture;   /* the id of the call that began its latest capture; 0 for none */
    struct work *last;
};

struct event {
    struct call made;
    int64_t capture;
    struct work *work; /* that it was last recorded behind */
};

struct streams {
    GQueue pending;      /* of struct work, in the order of their calls. Captured work is never here */
    GHashTable *streams; /* by handle */
    GHashTable *defaults;
    GHashTable *fronts;   /* by device */
    GHashTable *captures; /* the set of the ids of those under way */
    GHashTable *events;
    GHashTable *groups; /* thread -> array of the NCCL calls in its open group */
    const struct devices *devices;
    bool launches_block;
    bool captured_nccl; /* so a graph may depend on other ranks */
};

void streams_init(struct streams *streams, const struct devices *devices, bool launches_block);
void streams_clear(struct streams *streams);

/* Takes the program's and MPI's CUDA calls, and NCCL calls; not the CUDA calls made inside those two. */
void streams_feed(struct streams *streams, const struct call *call, bool inside_mpi);

/* Whether the call's stream is being captured, so that its work goes into a graph. */
bool streams_capture_call(const struct streams *streams, const struct call *call);

/*
 * The NCCL operations that a call which has not been fed yet starts: itself outside a group, or those of the
 * group that it ends with no failure. Returns how many.
 */
guint streams_nccl_started(const struct streams *streams, const struct call *call,
                           const struct call **started);

/* For when the calls that followed are not on record. */
void streams_finish_all(struct streams *streams);

/*
 * A new array of the last pending work that a call would have to wait for. If it is not known to synchronise,
 * that is all of its device's, since the driver may wait for that inside any call.
 */
GPtrArray *streams_awaited(const struct streams *streams, const struct call *call);

#endif
