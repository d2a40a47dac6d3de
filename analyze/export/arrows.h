/* The messages whose two ends are certain and selected. */
#ifndef P2PTRACE_ANALYZE_ARROWS_H
#define P2PTRACE_ANALYZE_ARROWS_H

#include "analyze/export/lanes.h"

/* A moment inside a call: just after a send's start, or just before the end of the call that received. */
struct arrow_end {
    guint process; /* an index into trace.processes */
    int peer;      /* the rank at the other end: for NCCL, in the communicator */
    int lane;
    int64_t thread;
    int64_t time_ns;
};

struct arrow {
    struct arrow_end from;
    struct arrow_end to;
    uint64_t comm;
    int64_t bytes; /* or UNKNOWN_SIZE */
    int tag;       /* negative for NCCL, which has none */
};

/* Reads the selected processes, and returns an array of struct arrow. Counts the selected sends. */
GArray *arrows_find(struct trace *trace, const struct call_selection *selection, int64_t *sends);

#endif
