/* A process's sends and receives, with what became of each. */
#ifndef P2PTRACE_ANALYZE_POSTINGS_H
#define P2PTRACE_ANALYZE_POSTINGS_H

#include "analyze/model/blocks.h"
#include "analyze/rules/messages/citations.h"

enum {
    MOST_TRANSFERS = 1 << 22 /* of a job, and so of a process */
};

struct transfer {
    struct channel channel; /* a wildcard's becomes that of its message */
    int64_t number;         /* 0 if it is unknown or cannot be trusted */
    struct block block;
    int64_t element_bytes; /* of a receive's datatype */
    int64_t thread;
    const struct quote *call;
    const struct quote *ending; /* the call that failed over it, or never returned; else null */
    struct transfer *partner;
    struct transfer *sibling; /* the receive of the same MPI_Isendrecv */
    struct meeting *meeting;  /* of a send with its receive, once the replay has made it */
    bool wildcard;            /* it was posted as one */
    bool uncertain;           /* its recorded number may be another's */
    bool cancelling;          /* MPI_Cancel was called, with no known outcome */
    bool cancelled;
    bool after_gap; /* transfers before it are not on record */
    bool spans_gap; /* a receive that was pending during dropped calls, which may have cancelled it or a rival
                     */
    bool stuck;     /* its ending never returned */
    bool truncated; /* its ending returned an error that a long message can cause */
    bool excess;    /* its job has no room for it, so it goes with its process */
};

/* What one process has posted, as far as it has been read. */
struct postings {
    GPtrArray *all;         /* of struct transfer, in order */
    GPtrArray *begun;       /* by the latest call */
    GPtrArray *ended;       /* by the latest call, with success and for certain */
    GHashTable *by_request; /* the call that made it -> struct transfer */
    GHashTable *by_message; /* the handle that a matching probe gave -> struct transfer */
    struct citations citations;
    bool incomplete;
};

void postings_init(void *postings);
void postings_clear(void *postings);
void postings_observe(struct postings *postings, const struct model *model, const struct call *call);

/* Whether it still has a wildcard. */
bool channel_is_open(const struct channel *channel);

bool transfer_sends(const struct transfer *transfer);
bool transfer_is_nccl(const struct transfer *transfer);

#endif
