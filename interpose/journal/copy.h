/* Brings a journal that is being written to where other nodes can read it. */
#ifndef P2PTRACE_JOURNAL_COPY_H
#define P2PTRACE_JOURNAL_COPY_H

#include <stdbool.h>

/* Into a new file. */
bool journal_copy_whole(const char *journal, const char *copy);

/* Updates the heartbeat, and what the watchdog has seen, in such a copy. */
void journal_copy_pulse(const char *copy);

/* Writes out the mapped pages. */
void journal_copy_to_disk(const char *journal);

#endif
