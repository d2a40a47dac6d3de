/* A job's messages, by communicator, sender, receiver and tag. */
#ifndef P2PTRACE_ANALYZE_ROUTES_H
#define P2PTRACE_ANALYZE_ROUTES_H

#include "analyze/rules/messages/postings.h"
#include "analyze/rules/rule.h"

/* An MPI process, as a receiver. */
struct receiver {
    const struct quote *finalize; /* if that returned */
    GPtrArray *wildcards;         /* of struct transfer: the receives whose messages are unknown */
    GHashTable *counted;          /* the set of communicators with complete totals; null if all have them */
    bool shares_rank;             /* with another process, as programs do that were each started alone */
};

struct route_end {
    GPtrArray *transfers; /* in order of posting; null for none */
    int64_t count;        /* of those renumbered so far; -1 once the rest cannot be trusted */
    const struct process *process;
    bool disputed;  /* a wildcard or a cancellation may have put the recorded numbers out of order */
    bool unordered; /* several threads or processes took part */
};

struct route {
    struct channel channel; /* as the sender has it */
    int sender;
    struct route_end sends;
    struct route_end receives;
    int64_t received; /* dropped calls included */
    const struct receiver *receiver;
};

struct routes {
    GPtrArray *all; /* of struct route */
    GHashTable *by_key;
    GHashTable *receivers; /* by rank */
    GPtrArray *transfers;
    GPtrArray *quotes;
};

void routes_init(void *routes);
void routes_clear(void *routes);

/* Takes as many of a process's transfers as there is room for, and marks the rest as excess. */
void routes_add_process(struct routes *routes, struct postings *postings, const struct model *model);

/* After a process: lists the rule as not checked if some of its messages cannot be matched. */
void routes_report_shortfall(const struct routes *routes, const struct inquiry *inquiry);

/* After the last process: gives transfers their partners, and routes their receivers. */
void routes_match(struct routes *routes);

/*
 * The first receive with an unknown message that could have taken one of this route. Null for none. Only so
 * many are compared, and the next is taken to match.
 */
struct transfer *receiver_wildcard_for(const struct receiver *receiver, const struct route *route);

#endif
