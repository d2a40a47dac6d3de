/* What the three peer-enable rules share. */
#ifndef P2PTRACE_ANALYZE_PEER_ENABLE_H
#define P2PTRACE_ANALYZE_PEER_ENABLE_H

#include "analyze/rules/triage.h"

/* The end of each one's explanation. */
#define PEER_ENABLE_QUIET_FOR                                                                                \
    "Stays quiet for error 704 (already enabled), and for enables inside a call that succeeded.\n"           \
    "Errors 3, 34, 35 and 100 mean that CUDA did not start, and are left to `failed-call`.\n"

/* triage_next, for enables that CUDA got as far as trying. */
struct failure *peer_enable_next(const struct model *model, guint *index);

/* inquiry_find, with a message that ends in the reason. */
struct finding *peer_enable_find(const struct inquiry *inquiry, struct failure *failure,
                                 enum severity severity, const char *reason);

/* Quotes the query about a link, if there was one. */
void peer_enable_cite_query(const struct inquiry *inquiry, struct finding *finding,
                            const struct peer_link *link);

/* Adds the pair's topology, unless the trace has none. */
void peer_enable_cite_topology(const struct inquiry *inquiry, struct finding *finding,
                               const struct peer_enable *enable);

/* If the result or the arguments give the cause away, says so and gives advice. Returns whether they do. */
bool peer_enable_name_cause(const struct inquiry *inquiry, struct finding *finding,
                            const struct failure *failure);

#endif
