/* Whether a job hangs, and because of whom. docs/hangs.md explains the reasoning. */
#ifndef P2PTRACE_ANALYZE_HANG_H
#define P2PTRACE_ANALYZE_HANG_H

#include "analyze/base/ranks.h"
#include "analyze/hang/party.h"

/* In rising order of gravity. */
enum hang_verdict {
    HANG_NONE,
    HANG_UNKNOWN,
    HANG_ALL_ARRIVED,
    HANG_GPU_STUCK,
    HANG_MISSING_RANK,
    HANG_DEADLOCK,
    HANG_RANK_DIED,
};

/* Threads in one state, at one call and stack. The first speaks for them all. */
struct group {
    const struct activity *first;
    struct ranks ranks;
    int size;
    struct ranks waits_for;
    bool waits_for_any; /* there are several, and one of them would do */
    int64_t lasted_ns;  /* the shortest */
    GPtrArray *nodes;
};

struct note {
    char *text;
    struct quote quote;
};

struct hang {
    const char *job; /* as in struct entry */
    struct graph graph;
    GPtrArray *parties;
    GHashTable *by_rank;
    int size; /* of the world, untraced ranks included */
    int64_t call_count;

    /* The rest is set by hang_conclude. */
    enum hang_verdict verdict;
    bool proved;
    bool running;
    struct ranks culprits;
    struct ranks waiters; /* that the verdict is about */
    const char *doubt;    /* why it is unknown; interned */
    char *summary;
    GPtrArray *groups; /* of struct group, the odd ones first */
    GArray *notes;
    const char *advice;
};

/* What one process adds to a hang. It can be made on any thread, and outlasts the model. */
struct arrival;
struct arrival *arrival_new(const struct model *model);
void arrival_free(void *data);

/* Admit each process of one job, in order, then conclude. */
void hang_init(struct hang *hang);
void hang_admit(void *digest, void *data); /* takes an arrival into a hang */
void hang_conclude(struct hang *hang);
void hang_clear(struct hang *hang);

/* Takes a job's hang, and clears whichever has the milder verdict. The first to keep is a fresh one. */
void hang_keep_graver(struct hang *kept, struct hang *job);

/* All of that. Of several jobs, the one with the gravest verdict. */
void hang_of_trace(struct hang *hang, struct trace *trace);

const char *hang_verdict_name(enum hang_verdict verdict);

#endif
