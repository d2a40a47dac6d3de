/* A process's calls, one a line, as strace prints them. */
#ifndef P2PTRACE_ANALYZE_LISTING_H
#define P2PTRACE_ANALYZE_LISTING_H

#include "analyze/trace/reader.h"
#include "analyze/trace/selection.h"

#include <stdio.h>

struct listing {
    FILE *out;
    const struct trace *trace;
    const struct call_selection *selection;
    bool with_stacks;

    int64_t calls_read;
    GHashTable *notes; /* a set of strings: why lines are missing */
};

/* A reader_visitor whose data is a struct listing. */
void listing_print_process(struct reader *reader, void *data);

#endif
