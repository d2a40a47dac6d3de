/* Reads a call's arguments and results into its record, as its row describes them. */
#ifndef P2PTRACE_CAPTURE_H
#define P2PTRACE_CAPTURE_H

#include "interpose/recorder/call.h"

void capture_arguments(struct call *call);

/* Then, or after a saved draft has been copied: adds what differs between equal calls, and runs the row's
 * hook. */
void capture_prepare(struct call *call);

void capture_results(struct call *call, enum outcome outcome);

/* Whether a call has the results that its record, which is an earlier call's, holds already. */
bool capture_finds_same_results(const struct call *call);

#endif
