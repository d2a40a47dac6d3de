#ifndef P2PTRACE_ANALYZE_CHILD_H
#define P2PTRACE_ANALYZE_CHILD_H

#include <stdbool.h>

struct child_outcome {
    bool started;
    bool expired;
    int status; /* as a shell gives it: the exit code, 128 + a signal, or 127 or 126 if it did not start */
};

/* Asked a few times a second whether the command should be ended. */
struct child_limit {
    bool (*expired)(void *data);
    void *data;
};

/*
 * Runs a command to its end, passing on the signals that are meant to stop it. Says why if it cannot start.
 * The limit may be null.
 */
struct child_outcome child_run(char *const *command, char *const *environment,
                               const struct child_limit *limit);

#endif
