/* What a stub and a return address settle about a call. Each thread remembers its recent ones. */
#ifndef P2PTRACE_ARRIVALS_H
#define P2PTRACE_ARRIVALS_H

#include "interpose/base/memory.h"
#include "interpose/recorder/sites.h"

struct arrival {
    _Alignas(CACHE_LINE) uintptr_t return_address;
    uint64_t unloads; /* it holds only until the next */
    uint32_t stub;
    uint32_t code;
    void *target;
    const struct origin *origin; /* null if its calls are not recorded */
    uint32_t caller;             /* MPI's enum caller_kind */
};

enum {
    ARRIVAL_SLOT_BITS = 8
};

struct arrivals {
    struct arrival slots[1 << ARRIVAL_SLOT_BITS];
};

static inline struct arrival *arrivals_slot(struct arrivals *arrivals, uint32_t stub,
                                            uintptr_t return_address)
{
    return &arrivals
                ->slots[((uint32_t)return_address + stub) * UINT32_C(0x9e3779b1) >> (32 - ARRIVAL_SLOT_BITS)];
}

#endif
