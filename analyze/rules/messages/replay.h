/* Plays a script with nothing buffered: a send waits for its receive, and a collective for all its members.
 */
#ifndef P2PTRACE_ANALYZE_REPLAY_H
#define P2PTRACE_ANALYZE_REPLAY_H

#include "analyze/rules/messages/replay_script.h"

/*
 * Each step of the cycle waits for the player of the next, and the last for the first's. The first is one
 * that buffering let through in the real run.
 */
typedef void cycle_visitor(const GPtrArray *cycle, const void *data);

/* Visits each deadlock, then buffers that rank's calls from that line and plays on. */
void replay(struct replay_script *script, cycle_visitor *visit, const void *data);

bool step_sends_nothing(const struct step *step);

#endif
