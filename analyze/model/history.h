/* Earlier calls to hold a stuck one against. */
#ifndef P2PTRACE_ANALYZE_HISTORY_H
#define P2PTRACE_ANALYZE_HISTORY_H

#include "analyze/trace/call.h"

struct history {
    struct call longest_wait; /* that ended, start-up aside */
    GHashTable *finished;     /* function and communicator -> its latest call that succeeded */
};

void history_init(struct history *history);
void history_clear(struct history *history);
void history_feed(struct history *history, const struct call *call);

/* The last such call of that function, on the same communicator if there was one. Null for none. */
const struct call *history_last_like(const struct history *history, const struct call *call);

#endif
