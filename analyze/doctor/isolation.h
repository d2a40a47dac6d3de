/* Runs work that may hang or crash in a child process. The command itself never starts CUDA. */
#ifndef P2PTRACE_DOCTOR_ISOLATION_H
#define P2PTRACE_DOCTOR_ISOLATION_H

#include <stddef.h>

enum ending {
    ENDING_FINISHED,
    ENDING_TIMED_OUT,
    ENDING_DIED,
    ENDING_NOT_STARTED,
};

struct isolation {
    enum ending ending;
    char how[128]; /* unless it finished, as in "did not finish in 30 s" */
};

/* The state is copied to the child, and comes back as far as the child got with it. */
struct isolation isolate(void (*work)(void *state), void *state, size_t bytes, double seconds);

#endif
