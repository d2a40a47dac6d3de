/* The process's recording as a whole: it starts with the first traced call, and ends at exit. */
#ifndef P2PTRACE_RECORDING_H
#define P2PTRACE_RECORDING_H

#include "interpose/process/recording_state.h"

/* Starts it if that has not been tried, and says whether it is on. Under the guard, and not under the lock.
 */
bool recording_start(void);

/* As lock_abandon. If the thread had the lock, what that protects may be half changed, and the recording
 * ends. */
void recording_abandon_lock(void);

/* Counts a call that can be neither recorded nor tallied. */
void recording_count_missed_call(void);

#endif
