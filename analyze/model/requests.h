/* MPI's live requests. */
#ifndef P2PTRACE_ANALYZE_REQUESTS_H
#define P2PTRACE_ANALYZE_REQUESTS_H

#include "analyze/model/spans.h"

struct request {
    uint64_t handle;
    struct call made;    /* it has the peers, the tags and the buffers */
    struct call started; /* the same call or, if persistent, the latest MPI_Start */
    int64_t number;      /* `sequence` of that start: see docs/mpi.md. 0 for a wildcard */
    bool active;         /* started and not completed */
    bool cancelled;      /* MPI_Cancel was called, which need not work */
    bool maybe_done;     /* one that shared its handle has ended, and the two may have been confused */
    bool wait_failed;    /* a wait or a test on it failed, which may have completed it */
    GList link;
    struct span spans[2]; /* of its first buffers; only a one-sided request has more */
};

struct requests {
    GQueue live;           /* of struct request, in order of their latest start */
    GHashTable *by_handle; /* queues, because live requests can share a handle */
    GTree *spans;          /* of the active ones */
    int64_t cut_wait_id;   /* the latest wait or test that has more requests than its record lists */
};

void requests_init(struct requests *requests);
void requests_clear(struct requests *requests);
void requests_feed(struct requests *requests, const struct call *call);

/* Ends the requests that were completed up to that time by calls which are not on record in full. */
void requests_expire(struct requests *requests, int64_t now_ns);

/*
 * A new array of the requests that a wait, test or start names, by position. An element is null for
 * MPI_REQUEST_NULL and for a request that is not on record; *complete says whether there is none of the
 * latter.
 */
GPtrArray *requests_given(const struct requests *requests, const struct call *call, bool *complete);

/* Whether a live request that is not among those given has this one's handle, and so may be the one meant. */
bool requests_may_confuse(const struct requests *requests, const GPtrArray *given,
                          const struct request *request);

/* MPI_Start or MPI_Startall. */
bool call_starts_requests(const struct call *call);

/* Whether a wait or a test that returned has completed the request at that position. */
bool call_completes_request(const struct call *call, guint position);

#endif
