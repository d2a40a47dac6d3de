/*
 * Lays a process's calls out in lanes. A viewer wants the slices of one track nested or apart, but the runs
 * of different polls overlap, so a thread gets further lanes as it needs them.
 */
#ifndef P2PTRACE_ANALYZE_LANES_H
#define P2PTRACE_ANALYZE_LANES_H

#include "analyze/trace/selection.h"

enum {
    MOST_LANES = 64
};

struct slot {
    int64_t thread;
    int lane; /* 0 is the thread's own */
    int64_t start_ns;
    int64_t end_ns;
};

struct lanes {
    const struct call_selection *selection;
    const struct trace *trace;
    const struct process *process;
    GHashTable *threads;
};

struct lanes lanes_new(const struct call_selection *selection, const struct trace *trace,
                       const struct process *process);
void lanes_clear(struct lanes *lanes);

/* Takes every call, in order. Returns false for one that is not selected. */
bool lanes_place(struct lanes *lanes, const struct call *call, struct slot *slot);

#endif
