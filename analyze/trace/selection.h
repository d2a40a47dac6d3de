/* Which of a trace's calls a user has asked for. */
#ifndef P2PTRACE_ANALYZE_SELECTION_H
#define P2PTRACE_ANALYZE_SELECTION_H

#include "analyze/base/ranks.h"
#include "analyze/trace/call.h"
#include "analyze/trace/trace.h"

struct call_selection {
    struct ranks ranks; /* empty for all */
    GPtrArray *names;   /* globs, ending with a null; empty for any name */
    bool only_failed;
    int64_t since_ns; /* these two count from the launch's start */
    int64_t until_ns;
    int max_depth;
};

struct call_selection selection_of_all(void);
void selection_clear(struct call_selection *selection);

typedef struct call_selection selection_handle;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(selection_handle, selection_clear);

bool selection_has_process(const struct call_selection *selection, const struct process *process);
bool selection_has_call(const struct call_selection *selection, const struct trace *trace,
                        const struct call *call);

/* Whether the process dropped calls that may have been in the chosen period. */
bool selection_has_gap(const struct call_selection *selection, const struct trace *trace,
                       const struct process *process);

#endif
