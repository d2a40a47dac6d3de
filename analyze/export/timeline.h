/* A trace as a timeline: one pass finds the messages, and a second streams the events. */
#ifndef P2PTRACE_ANALYZE_TIMELINE_H
#define P2PTRACE_ANALYZE_TIMELINE_H

#include "analyze/trace/selection.h"

#include <stdio.h>

struct timeline_totals {
    bool any_process_read;
    int64_t calls_read;
    int64_t calls; /* this and the rest count only what is selected */
    int64_t sends;
    int64_t arrows;
    int64_t backward_arrows; /* left out, and not among `arrows` */
    int64_t longest_delay_ns;
};

struct timeline_totals timeline_print(FILE *out, struct trace *trace, const struct call_selection *selection);

#endif
