/* What one process posted and waited for, in order: its part in a replay. */
#ifndef P2PTRACE_ANALYZE_REPLAY_PART_H
#define P2PTRACE_ANALYZE_REPLAY_PART_H

#include "analyze/rules/messages/postings.h"

enum {
    MOST_STEPS = 1 << 23 /* of a job, and so of a process */
};

struct step {
    const struct quote *call;
    struct transfer *transfer; /* null for a collective */
    guint collective;          /* or else its index in the part's list */
    bool posts;
    bool waits;
    bool flexible; /* the program takes whatever comes, so that another run need not wait for this */
    /* The rest is the script's. */
    struct player *player;
    struct meeting *meeting; /* null if the other side is not on record */
    struct step *next_absent;
};

struct numbered_collective {
    struct channel channel;
    int64_t number;
};

struct replay_part {
    GArray *steps;
    GArray *collectives; /* of struct numbered_collective */
    struct citations citations;
    GHashTable *by_request; /* the call that made a collective's request -> its index */
    int64_t thread;
    bool threaded;
    bool probed; /* since the last receive */
};

void replay_part_init(void *part);
void replay_part_clear(void *part);

/* The postings have seen the call already. */
void replay_part_observe(struct replay_part *part, const struct postings *postings, const struct model *model,
                         const struct call *call);

#endif
