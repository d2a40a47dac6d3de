/* Where one process stood at the end of its trace: all that outlasts its reader. */
#ifndef P2PTRACE_ANALYZE_PARTY_H
#define P2PTRACE_ANALYZE_PARTY_H

#include "analyze/hang/graph.h"
#include "analyze/model/collectives.h"
#include "analyze/model/quote.h"

enum activity_state {
    ACTIVITY_WAITING,
    ACTIVITY_POLLING,
    ACTIVITY_OUTSIDE,
    ACTIVITY_EXITED,
    ACTIVITY_DIED,
};

/* A sample with its stack. */
struct sighting {
    struct sample sample;
    GArray *frames; /* of struct frame; null if there is no sample */
    struct place place;
};

enum need_kind {
    NEED_OPERATION, /* the counterpart of an MPI operation */
    NEED_EPOCH,     /* the same for a window's epoch, with each of the members */
    NEED_LOCK,      /* nobody else holding the lock on the peer */
    NEED_MEETING,   /* the members in a call of the same name */
    NEED_NCCL,      /* the peers having called an operation or, with number 0, joined */
    NEED_NODE,
};

/* One thing that a wait needs. Lists of ranks are as in struct comm. */
struct need {
    enum need_kind kind;
    int alternative; /* the wait ends when all needs of any one alternative are met */
    bool certain;    /* it cannot end without this, as a standard send can without its receive */
    struct channel channel;
    int64_t number;
    int64_t call; /* the id of the one that asked for it */
    const char *members;
    const char *remote_members;
    int size; /* of an NCCL communicator */
    bool exclusive;
    struct collective collective;
    struct node *node;
};

/* One thread that the job may depend on. */
struct activity {
    struct party *party;
    int64_t thread;
    enum activity_state state;
    enum api api;
    struct quote call;      /* that it waits in, or else its last */
    const char *inner_call; /* the name of the deepest unfinished call inside that one */
    GArray *frames;         /* of the call; null without one */
    int64_t lasted_ns;
    struct sighting sighting;
    struct quote last_like;
    const char *likeness; /* what the members of a collective must agree on */
    const char *change;   /* from last_like, in words */

    GArray *needs;
    bool may_just_be_slow; /* a CUDA call that is not known to wait for the pending work */
    bool waits_for_gpu;    /* even if no work is on record */
    struct node *gpu_wait; /* of a CUDA call that MPI made */
    struct node *node;
    bool idle; /* the job does not depend on it after all */
    bool ended_inside;
};

enum death {
    DEATH_NONE,
    DEATH_SIGNAL,
    DEATH_ABORT,
    DEATH_BAD_ARGUMENT,
    DEATH_EXIT,
    DEATH_SILENT, /* its heartbeat stopped well before the others' */
};

struct ending {
    enum death death;
    int64_t time_ns;
    int64_t thread;
    int exit_code;
    struct sighting sighting;
    struct quote call;        /* that it ended in */
    const char *bad_argument; /* of that call, in words */
    bool first;               /* to go */
};

/* A receive that is posted and has not completed. */
struct posting {
    struct channel channel;
    int64_t call;
    bool counted;
    bool cancelled;
    bool matched;
    struct quote quote;
};

/* The latest operation of a channel, or a pending one. */
struct recent {
    struct channel channel;
    int64_t number;
    struct collective collective;
    struct quote quote;
    bool pending;
    struct node *start; /* of NCCL's: what it is queued behind */
    struct node *peers; /* and its wait for them, which is filled in once all are known */
    int size;
};

struct lock {
    uint64_t window;
    int target; /* or CHANNEL_ANY */
    bool exclusive;
};

struct pending_work {
    struct quote launch;
    const char *name;
    int64_t count;
    bool is_kernel;
};

struct party {
    struct process process;
    bool aside; /* a helper process beside its rank's own */
    bool culprit;
    bool running;
    bool held; /* stopped for a stall's length, while others ran on */
    bool watched;
    bool uses_mpi;
    bool finalizing;
    bool threads_allowed;
    bool holds_nccl_peers; /* several ranks of one communicator, perhaps with a thread each */
    bool counts_unreliable;
    int64_t stall_ns;
    int64_t quiet_ns;        /* from its last progress to its last sign of life */
    int64_t stopped_ns;      /* from that sign until now, if it is stopped */
    int64_t longest_beat_ns; /* by which its last sign of life may be out of date */
    int64_t longest_wait_ns;
    int64_t started_mpi_ns; /* when MPI_Init returned, or 0 */
    const char *mpi_settings;
    const char *nccl_settings;

    GPtrArray *activities;
    struct ending ending;
    GHashTable *counts;      /* a set of struct count */
    GHashTable *live_comms;  /* a set of ids */
    GHashTable *recent;      /* a set of struct recent, by channel and number */
    GArray *postings;        /* in order */
    GArray *locks;           /* held */
    GHashTable *open_access; /* the set of windows on which it has called MPI_Win_start and not completed */
    GArray *nccl_members;    /* of struct nccl_member */
    GArray *work;            /* of struct pending_work, the latest first */
    GHashTable *inbox;       /* a set of struct count: messages sent to it that no receive has taken */

    struct node *host;     /* its making further calls */
    struct node *mpi_host; /* the same for MPI's, which may be up to one thread */
    struct node *gpu;
    struct node *arrived;
};

struct count {
    struct channel channel;
    int64_t count;
    int64_t claimed; /* in an inbox: by receives that name this channel */
};

struct party *party_new(struct graph *graph, const struct model *model);
void party_free(void *data);

int64_t party_count(const struct party *party, struct channel channel);
const struct recent *party_recent(const struct party *party, struct channel channel, int64_t number);
bool party_is_stalled(const struct party *party);

bool party_finished(const struct party *party);
bool party_waits_in(const struct party *party, const struct quote *call);

static inline bool party_communicates(const struct party *party)
{
    return party->uses_mpi || party->nccl_members->len > 0;
}

/* Of its death if it died, else of the stall. */
static inline const struct sighting *activity_sighting(const struct activity *activity)
{
    bool gone = activity->state == ACTIVITY_EXITED || activity->state == ACTIVITY_DIED;
    return gone ? &activity->party->ending.sighting : &activity->sighting;
}

static inline bool activity_waits(const struct activity *activity)
{
    return activity->state == ACTIVITY_WAITING || activity->state == ACTIVITY_POLLING;
}

#endif
