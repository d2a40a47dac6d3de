/* Stubs for functions that the program finds at run time. Each distinct address gets its own. */
#ifndef P2PTRACE_ENTRY_POOL_H
#define P2PTRACE_ENTRY_POOL_H

#include "include/entry_code.h"

#include <stdint.h>

struct pooled_stub {
    void *target;
    uint32_t code;
};

extern struct pooled_stub pool_bindings[POOLED_STUBS];

/* A function that records the call and goes on to the target; the target itself if the pool is used up. */
void *pool_wrap(uint32_t code, void *target);

#endif
