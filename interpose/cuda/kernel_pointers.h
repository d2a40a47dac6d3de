/* Records the pointers to CUDA's memory among a kernel's arguments, and nothing else of them. */
#ifndef P2PTRACE_KERNEL_POINTERS_H
#define P2PTRACE_KERNEL_POINTERS_H

#include "interpose/recorder/call.h"

/* For a launch whose kernel has been named. A runtime's launch gets the pointers in place of the driver's. */
void kernel_pointers_describe(struct call *call);

#endif
