/* What the trampoline calls: each takes the shortest way that the call allows. */
#ifndef P2PTRACE_DISPATCH_H
#define P2PTRACE_DISPATCH_H

#include "interpose/arch/arch.h"

/* Returns the function to call, and fills in the frame's token and stack words. */
void *entry_begin(uint32_t code, struct entry_frame *frame);
void entry_end(uint64_t token, int result);

#endif
