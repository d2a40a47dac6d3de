/* The device, context and peer state that a call found, in words. */
#ifndef P2PTRACE_ANALYZE_DIFF_STATE_H
#define P2PTRACE_ANALYZE_DIFF_STATE_H

#include "analyze/diff/walk.h"

#define SWITCH_FIELD "hidden switch"

/* Adds fields for the walk's current call. The call that made its context may be null. */
void state_describe(GArray *state, const struct walk *walk, const struct call *context_maker);

/* For each call made inside that one: notes if the thread is now on another device than it chose. */
void state_note_switch(GArray *state, const struct walk *walk);

/* "halo.c:41" */
char *call_position(struct reader *reader, const struct call *call);

#endif
