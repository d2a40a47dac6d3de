/* What timing decides about a thread's calls: whether some are made at all, and the order of others. */
#ifndef P2PTRACE_ANALYZE_TIMING_H
#define P2PTRACE_ANALYZE_TIMING_H

#include "analyze/diff/script.h"
#include "analyze/diff/walk.h"

struct timing {
    uint32_t flags; /* for its next steps */
    uint32_t choices;
    bool after_poll; /* nothing but questions came since its latest poll, which the next four describe */
    struct handles polled;
    struct step poll;
    bool was_idle;
    GArray *questions; /* the indices of those steps */
};

void timing_init(struct timing *timing);
void timing_clear(struct timing *timing);

/* Completes the step of the walk's call, which is at depth 0. Returns whether to append it to the script. */
bool timing_see(struct timing *timing, struct script *script, struct walk *walk, struct step *step);

/* For a process with no exit: a loop of polls hangs with no call open. Returns that poll, or null. */
const struct step *timing_last_poll(struct timing *timing, struct script *script);

#endif
