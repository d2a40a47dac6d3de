/* The parts of a summary, each of which sees one process's calls and then its whole model. */
#ifndef P2PTRACE_ANALYZE_SUMMARY_GATHER_H
#define P2PTRACE_ANALYZE_SUMMARY_GATHER_H

#include "analyze/summary/summary.h"

/* Processes are observed side by side, so the summary is not touched before a process's end. */
struct gathering {
    const struct model *model;
    struct summary *summary; /* this and the node are null until then */
    struct host_node *node;
    struct rows crossings; /* between its devices */
    struct rows traffic;
    GHashTable *sites_seen;  /* site -> whether any of its calls was at depth 0 */
    GPtrArray *threads;      /* of struct thread_use */
    GHashTable *thread_uses; /* the same, by thread and device */
    GHashTable *positions;   /* thread -> its position, unless it is the main one */
};

struct host_node *nodes_claim(struct summary *summary, const char *host);
void nodes_free(void *node);
void nodes_observe(struct gathering *gathering, const struct call *call);
void nodes_add_copy(struct gathering *gathering, int from, int to, int64_t bytes);
void nodes_end_process(const struct gathering *gathering);

void traffic_observe(struct gathering *gathering, const struct call *call);
void traffic_end_process(const struct gathering *gathering);

void sites_observe(const struct gathering *gathering, const struct call *call);
void sites_end_process(const struct gathering *gathering);

void thread_uses_observe(const struct gathering *gathering, const struct call *call);
void thread_uses_end_process(const struct gathering *gathering);

#endif
