/* Writes samples. None of this waits for the lock, which a stuck or crashed thread may hold. */
#ifndef P2PTRACE_SAMPLES_H
#define P2PTRACE_SAMPLES_H

#include "include/journal.h"

/* What goes with the fixed part of a sample. */
struct sample_details {
    const uint64_t *frames;
    const char *texts[SAMPLE_TEXTS]; /* null for none; long ones are cut */
};

/* A stall's samples replace those of the one before, and are visible only after the commit. */
void samples_begin_stall(void);
void samples_add_to_stall(const struct journal_sample *sample, const struct sample_details *details);
void samples_commit_stall(uint64_t time);

/* A signal's or an exit's sample, once before the stack is known and once after. */
void samples_write_ending(const struct journal_sample *sample, const struct sample_details *details,
                          bool is_final);

#endif
