/* Whether this process is being recorded, and with which settings. */
#ifndef P2PTRACE_RECORDING_STATE_H
#define P2PTRACE_RECORDING_STATE_H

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

/* When recording is about to start. */
void recording_claim(struct settings settings);

/* False in a vfork child, which shares our memory, and until the claim. */
bool recording_is_ours(void);

const struct settings *recording_settings(void);

/*
 * For a signal handler. A journal that is truncated, or removed from another node, raises SIGBUS. Then this
 * ends the recording and is true, and the handler has only to return.
 */
bool recording_survives(const siginfo_t *fault);

#endif
