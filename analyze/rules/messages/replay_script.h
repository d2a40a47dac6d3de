/* What each rank posted and waited for, in order, for a replay. */
#ifndef P2PTRACE_ANALYZE_REPLAY_SCRIPT_H
#define P2PTRACE_ANALYZE_REPLAY_SCRIPT_H

#include "analyze/rules/messages/routes.h"

/* A message or a collective, which is over when all who take part have posted it. */
struct meeting {
    struct step *absent; /* a list of the steps that post it; the first has not been taken yet */
    GSList *waiting;     /* of struct player */
};

struct step {
    struct player *player;
    const struct quote *call;
    struct transfer *transfer; /* null for a collective */
    struct meeting *meeting;   /* null if the other side is not on record */
    struct step *next_absent;
    bool posts;
    bool waits;
    bool flexible; /* the program takes whatever comes, so that another run need not wait for this */
};

struct player {
    GArray *steps;
    /* The rest is the replay's. */
    guint next;
    bool queued;
    bool diverged; /* it was let past a flexible wait, and no collective has brought it back in line */
    guint64 visit;
    GHashTable *listening; /* communicator -> how many of its wildcard receives are pending */
    GHashTable *buffered;  /* the set of causes that have been reported, and so no longer wait */
};

struct replay_script {
    struct citations citations;
    GPtrArray *players;
    GPtrArray *meetings;
    GHashTable *collectives; /* channel -> number -> struct meeting */
    guint64 step_count;

    /* Of the present process. */
    struct player *player;
    GHashTable *by_request; /* the call that made a collective's request -> struct meeting */
    int64_t thread;
    bool threaded;
    bool probed; /* since the last receive */
};

void replay_script_init(void *script);
void replay_script_clear(void *script);
/* The postings have seen the call already. */
void replay_script_observe(struct replay_script *script, const struct postings *postings,
                           const struct model *model, const struct call *call);
void replay_script_end_process(struct replay_script *script, const struct inquiry *inquiry);

/* After routes_match: joins the steps that meet. */
void replay_script_link(struct replay_script *script);

#endif
