/* The parts of a summary, each of which sees one process's calls and then its whole model. */
#ifndef P2PTRACE_ANALYZE_SUMMARY_GATHER_H
#define P2PTRACE_ANALYZE_SUMMARY_GATHER_H

#include "analyze/summary/summary.h"

struct gathering {
    struct summary *summary;
    const struct model *model;
    struct node *node;
    GHashTable *sites_seen;  /* site -> whether any of its calls was at depth 0 */
    GHashTable *thread_uses; /* thread and device -> struct thread_use */
    GHashTable *positions;   /* thread -> its position, unless it is the main one */
};

struct node *nodes_claim(struct summary *summary, const char *host);
void nodes_free(void *node);
void nodes_observe(const struct gathering *gathering, const struct call *call);
void nodes_add_copy(const struct gathering *gathering, int from, int to, int64_t bytes);
void nodes_end_process(const struct gathering *gathering);

void traffic_observe(const struct gathering *gathering, const struct call *call);

void sites_observe(const struct gathering *gathering, const struct call *call);
void sites_end_process(const struct gathering *gathering);

void thread_uses_observe(const struct gathering *gathering, const struct call *call);
void thread_uses_end_process(const struct gathering *gathering);

#endif
