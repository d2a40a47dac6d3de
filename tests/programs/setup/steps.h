/* What the set-up scenarios share. */
#ifndef P2PTRACE_TESTS_SETUP_STEPS_H
#define P2PTRACE_TESTS_SETUP_STEPS_H

#include "../scenario.h"

#include <cuda_runtime.h>

enum {
    BYTES = 256
};

/* Allocates, fills and frees on the current device. */
int work(void);

/* Makes enough calls to overflow a 1M journal. */
void flood(void);

/* Runs the function on a new thread, and waits for it. */
void on_thread(int (*function)(void));

#endif
