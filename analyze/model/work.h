/* GPU work that was queued, and what it must wait for. */
#ifndef P2PTRACE_ANALYZE_WORK_H
#define P2PTRACE_ANALYZE_WORK_H

#include "analyze/trace/call.h"

enum work_kind {
    WORK_ORDER, /* only joins streams, as a wait for an event does */
    WORK_KERNEL,
    WORK_GRAPH,
    WORK_TRANSFER, /* a copy or a fill */
    WORK_NCCL,
    WORK_OTHER, /* such as a host function, or a wait for a word in memory */
};

/* Counted by references. Work is pending until a call proves it finished; the GPU may be further on. */
struct work {
    struct call call;
    enum work_kind kind;
    int device;
    bool inside_mpi; /* queued by MPI for itself */
    bool finished;
    bool signalled;     /* something behind it can tell the host of its end, with no call to show for it */
    GPtrArray *after;   /* of struct work: what must finish before it starts. Null once finished */
    GArray *operations; /* of struct call, for NCCL: those of one group, which run together */
    GList link;         /* among the pending */
};

/* Appends new work to a queue of pending work, which holds the reference. */
struct work *work_queue(GQueue *pending, const struct call *call, enum work_kind kind, int device);
void work_follow(struct work *work, struct work *earlier);
void work_follow_all(struct work *work, const GPtrArray *earlier);

/* Finishes it and all that it waits for. Null is fine. */
void work_finish(GQueue *pending, struct work *work);
void work_finish_all(GQueue *pending, const GPtrArray *works);

/* Marks it, and all that it waits for, as signalled. */
void work_signal(struct work *work);

/* Replaces a counted reference; either may be null. */
void work_hold(struct work **holder, struct work *work);

static inline bool work_is_pending(const struct work *work)
{
    return work && !work->finished;
}

/* A kernel's mangled name, a graph's handle, or else the function's name. Interned. */
const char *work_name(const struct work *work);

#endif
