/* What the set-up scenarios share. A step that goes wrong ends the program, so a quiet test shows that it
 * ran. */
#ifndef P2PTRACE_TESTS_SETUP_STEPS_H
#define P2PTRACE_TESTS_SETUP_STEPS_H

#include "../rules/scenario.h"

#include <cuda_runtime.h>

#define MUST(call) must((int)(call), #call)

enum {
    BYTES = 256
};

void must(int result, const char *call);

/* Allocates, fills and frees on the current device. */
int work(void);

/* Makes enough calls to overflow a 1M journal. */
void flood(void);

/* Runs the function on a new thread, and waits for it. */
void on_thread(int (*function)(void));

#endif
