/* Where a stub's call goes, and how it is recorded. */
#ifndef P2PTRACE_ENTRY_H
#define P2PTRACE_ENTRY_H

#include "interpose/recorder/arrivals.h"

/* Under the guard. A call that is made while that was up already gets no origin. */
struct arrival entry_resolve(uint32_t stub, uintptr_t return_address, bool was_guarded);

/* How calls with this code are recorded, or null if they are not. Under the guard. */
const struct origin *entry_origin(uint32_t code);

#endif
