/* Puts kernels on record by name. */
#ifndef P2PTRACE_KERNEL_NAMES_H
#define P2PTRACE_KERNEL_NAMES_H

#include "interpose/recorder/call.h"

/* The index of the value that is a kernel, or NO_VALUE. */
size_t kernel_index(const struct call *call);

/* True of a kernel's launch, but not of a graph's. */
static inline bool kernel_is_launched_by(const struct call *call)
{
    return (call->signature->row->classes & CLASS_LAUNCH) != 0 && call->signature->has_api_values;
}

void kernel_names_describe(struct call *call);

/* Names the kernel of a runtime call that is already on record. */
void kernel_names_set(struct call *call, const char *name);

#endif
