#ifndef P2PTRACE_ANALYZE_CHECK_H
#define P2PTRACE_ANALYZE_CHECK_H

#include "analyze/model/model.h"
#include "analyze/rules/report.h"
#include "analyze/trace/trace.h"

/* Applies every rule to every process. The result does not depend on the number of cores. */
struct report *check_trace(struct trace *trace);

/* The same, leaving out what the user does not want. The policy must outlast the report. */
struct report *check_trace_under(struct trace *trace, const struct policy *policy);

struct hang;

/* Another analysis that shares the check's one pass over the calls. */
struct companion {
    /* These three are for one process, and run on any thread. The observer gets the state. */
    void *(*new_state)(void);
    model_observer *observe;
    GDestroyNotify free_state;
    /* These two run in order. */
    void (*end_process)(const struct model *model, void *state, void *data);
    void (*end_job)(struct hang *hang, void *data); /* it takes the hang, which is concluded */
    void *data;
};

/* The companion may be null. */
struct report *check_trace_with(struct trace *trace, const struct policy *policy,
                                const struct companion *companion);

#endif
