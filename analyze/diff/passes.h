/* Pairs the steps of two stretches. Each pass works in the gaps that earlier ones have left. */
#ifndef P2PTRACE_ANALYZE_PASSES_H
#define P2PTRACE_ANALYZE_PASSES_H

#include "analyze/diff/pairing.h"

/* Some steps of one thread, in the order in which they are aligned. */
struct stretch {
    const uint32_t *steps;
    size_t length;
    bool is_open; /* the record stops there, but the thread may not have */
};

enum pass {
    PASS_OWN_NUMBERED, /* the n-th with the n-th, of a call that both make equally often */
    PASS_OWN_EQUAL,
    PASS_OWN_BY_NAME,
    PASS_ANY_EQUAL,
    PASS_PROVEN_BY_NAME, /* adds the sites that have been paired elsewhere, and so pass calls on */
    PASS_ANY_BY_NAME,
};

void pass_run(struct pairing *pairing, const struct stretch stretches[SIDES], enum pass pass);

/* Marks the steps that lie past the other side's open end. */
void pass_mark_beyond(struct pairing *pairing, const struct stretch stretches[SIDES]);

#endif
