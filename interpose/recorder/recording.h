/* The process's recording as a whole: it starts with the first traced call, and ends at exit. */
#ifndef P2PTRACE_RECORDING_H
#define P2PTRACE_RECORDING_H

#include "interpose/process/settings.h"

#include <signal.h>

enum recording_state {
    RECORDING_NOT_STARTED, /* as in a forked child */
    RECORDING_ON,
    RECORDING_OFF,
};

extern enum recording_state recording_state;

static inline bool recording_is_on(void)
{
    return __atomic_load_n(&recording_state, __ATOMIC_ACQUIRE) == RECORDING_ON;
}

/* Starts it if that has not been tried, and says whether it is on. Under the guard, and not under the lock.
 */
bool recording_start(void);

/* False in a vfork child, which shares our memory, and until recording is about to start. */
bool recording_is_ours(void);

const struct settings *recording_settings(void);

/*
 * For a signal handler. A journal that is truncated, or removed from another node, raises SIGBUS. Then this
 * ends the recording and is true, and the handler has only to return.
 */
bool recording_survives(const siginfo_t *fault);

/* As lock_abandon. If the thread had the lock, what that protects may be half changed, and the recording
 * ends. */
void recording_abandon_lock(void);

/* Counts a call that can be neither recorded nor tallied. */
void recording_count_missed_call(void);

#endif
