/* The functions and source files that a call came through, in a form that outlasts its process's reader. */
#ifndef P2PTRACE_ANALYZE_TRAIL_H
#define P2PTRACE_ANALYZE_TRAIL_H

#include "analyze/trace/reader.h"

/* Interned; either may be null. */
struct trail_step {
    const char *function;
    const char *file;
};

/* Holds struct trail_step: the traced function, then its stack. Interned, so ranks share it. */
GBytes *trail_of_site(struct reader *reader, const struct site *site);

#endif
