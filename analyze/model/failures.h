/* The calls that failed, each with its circumstances and with what the program did next. */
#ifndef P2PTRACE_ANALYZE_FAILURES_H
#define P2PTRACE_ANALYZE_FAILURES_H

#include "analyze/model/kernels.h"
#include "analyze/model/peers.h"

/*
 * The calls at depth 0 that failed alike at one site. Failures inside a call belong to that call, and a
 * last-error call that repeats a known error is no failure. MPI_Abort is one.
 */
struct failure {
    struct call call;  /* the first of them */
    struct call inner; /* the last call to fail inside it */
    int64_t count;
    struct peer_enable *enable; /* if it is an enable */
    GArray *kernels;            /* of struct queued_kernel, if the error is sticky */

    /* What followed the last of them on its thread. */
    struct call latest;
    struct call cleared;  /* the cudaGetLastError that took the error away */
    struct call retried;  /* for want of memory: the allocation that worked in its place */
    int64_t next_work_ns; /* when the thread next did work with success; 0 if it never did */

    struct finding *finding; /* that explains it. Rules set this, so that one cause gives one finding */
};

struct failures {
    GPtrArray *all; /* of struct failure, in order */
    GHashTable *by_key;
    GHashTable *threads;
    GHashTable *results; /* the errors that runtime calls have returned */
    struct failure *sticky;
    int64_t last_use_ns; /* when any thread last copied, filled or launched with success */
    bool aborted;        /* through MPI_Abort */
};

/* The state that a failure takes its circumstances from. */
struct circumstances {
    const struct thread *thread;
    const struct devices *devices;
    const struct peers *peers;
    const struct streams *streams;
    bool after_gap; /* earlier calls may be missing */
};

void failures_init(struct failures *failures);
void failures_clear(struct failures *failures);
void failures_feed(struct failures *failures, const struct circumstances *now, const struct call *call);

/* The failure that a failed call at depth 0 counts towards. Null if it only repeats a known error. */
struct failure *failures_of_call(const struct failures *failures, const struct call *call);

#endif
