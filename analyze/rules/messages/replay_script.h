/* What each rank posted and waited for, in order, for a replay. */
#ifndef P2PTRACE_ANALYZE_REPLAY_SCRIPT_H
#define P2PTRACE_ANALYZE_REPLAY_SCRIPT_H

#include "analyze/rules/messages/replay_part.h"
#include "analyze/rules/messages/routes.h"

/* A message or a collective, which is over when all who take part have posted it. */
struct meeting {
    struct step *absent; /* a list of the steps that post it; the first has not been taken yet */
    GSList *waiting;     /* of struct player */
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
    GPtrArray *quotes;
    GPtrArray *players;
    GPtrArray *meetings;
    GHashTable *collectives; /* channel -> number -> struct meeting */
    guint step_count;
};

void replay_script_init(void *script);
void replay_script_clear(void *script);
/* After routes_add_process: takes as many of its steps as there is room for. */
void replay_script_add_part(struct replay_script *script, struct replay_part *part,
                            const struct inquiry *inquiry);

/* After routes_match: joins the steps that meet. */
void replay_script_link(struct replay_script *script);

#endif
