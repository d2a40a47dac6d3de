/* Watches a running launch for run --timeout. */
#ifndef P2PTRACE_ANALYZE_STALL_H
#define P2PTRACE_ANALYZE_STALL_H

#include <stdbool.h>
#include <stdint.h>

struct stall_watch {
    const char *folder; /* the launch's */
    int64_t limit_ns;
    int64_t changed_us; /* on our monotonic clock, when anything last moved */
    int64_t checked_us; /* and when we last looked */
    int64_t fingerprint;
};

void stall_watch_start(struct stall_watch *watch, const char *folder, int64_t limit_ns);

/* Whether no process has made progress for the limit, and each has saved its stacks. */
bool stall_watch_expired(struct stall_watch *watch);

#endif
