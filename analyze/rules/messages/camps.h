/* The members of a communicator, grouped by what they made of one collective. */
#ifndef P2PTRACE_ANALYZE_CAMPS_H
#define P2PTRACE_ANALYZE_CAMPS_H

#include "analyze/rules/messages/series.h"
#include "analyze/rules/rule.h"

/* Members that made the same call. */
struct camp {
    const struct turn *turn;
    const struct member *first;
    struct ranks ranks;
    struct ranks
        nccl_ranks; /* empty unless a process holds several members, which its rank cannot tell apart */
    int size;
};

/* A new array of struct camp, the largest first. */
GPtrArray *camps_form(const struct series *series, int64_t number);

/*
 * Of two camps or more: the ranks outside the first, which a tie may change. With no majority, and no sign
 * that one side skipped a call, all the ranks.
 */
struct ranks camps_choose_odd_ranks(const struct series *series, GPtrArray *camps);

/* As in "ranks 0-2". */
char *camp_describe(const struct camp *camp);

void camps_cite(struct finding *finding, const struct series *series, const GPtrArray *camps, int64_t number);

#endif
