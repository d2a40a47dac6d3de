/* Ranks are counted through and listed, so a wild one would cost time and memory everywhere. */
#ifndef P2PTRACE_ANALYZE_LIMITS_H
#define P2PTRACE_ANALYZE_LIMITS_H

#include "analyze/trace/process.h"

enum {
    MOST_RANKS = 1 << 22
};

bool limits_check(const struct process *process, GError **error);

#endif
