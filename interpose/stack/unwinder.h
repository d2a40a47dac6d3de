/*
 * libunwind, driven through accessors of our own. It reads unwind tables and never the stack, so none of the
 * hazards of its local mode arise: see docs/architecture.md.
 */
#ifndef P2PTRACE_UNWINDER_H
#define P2PTRACE_UNWINDER_H

#include "interpose/arch/arch.h"
#include "interpose/stack/modules.h"

/* Not under the lock. Without libunwind every rule is FRAME_UNKNOWN, and a stack is its first frame. */
bool unwinder_load(void);

/*
 * For the start of recording, when no thread is unwinding. False in a child that was forked while one was:
 * libunwind's own lock may then be held for ever, and it is not used again.
 */
bool unwinder_has_survived_fork(void);

/* These need no lock and no malloc. The module may be null. */

/* For a frame of the calling thread, whose library therefore stays. */
struct frame_rule unwinder_rule(const struct module *module, uintptr_t return_address);

/* The other two are slower, and survive a library that is unloaded meanwhile. */
struct frame_rule unwinder_rule_with_care(const struct module *module, uintptr_t return_address);

/* Where the function that holds the call starts, or 0. */
uintptr_t unwinder_function(const struct module *module, uintptr_t return_address);

#endif
