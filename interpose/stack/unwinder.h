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

/* These two need no lock and no malloc. The module may be null. */
struct frame_rule unwinder_rule(const struct module *module, uintptr_t return_address);

/* Where the function that holds the call starts, or 0. */
uintptr_t unwinder_function(const struct module *module, uintptr_t return_address);

#endif
