/*
 * The library's one lock, for everything off the usual path. It nests, and holds off cancellation.
 * Never call dlopen, dlsym or dladdr under it: a constructor can make a traced call with the loader locked.
 */
#ifndef P2PTRACE_LOCK_H
#define P2PTRACE_LOCK_H

#include <stdbool.h>
#include <stdint.h>

void lock_acquire(void);

/* Gives up after a moment, and at once if this thread has it: a signal may have interrupted the holder. */
bool lock_try(void);

void lock_release(void);

/* Where on its stack this thread asked for the lock, from then until its release is over; otherwise 0. */
uintptr_t lock_frame(void);

/* By this thread. */
bool lock_is_held(void);

/* For a thread that has such a frame, and that a signal handler keeps from ever going back to it. */
void lock_abandon(void);

#endif
