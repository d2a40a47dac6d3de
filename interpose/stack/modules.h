/* The executable and its libraries, each on record with its build id. */
#ifndef P2PTRACE_MODULES_H
#define P2PTRACE_MODULES_H

#include "interpose/base/readable.h"

struct module {
    struct module *next;
    struct address_range range;
    struct address_range gap; /* the widest between its segments, which other files can lie in */
    uintptr_t bias;
    uintptr_t unwind_table; /* .eh_frame_hdr, or 0 */
    uint64_t identity;
    uint32_t id;
    bool is_cupti;
    bool is_cuda; /* the driver or the shared runtime */
    bool is_loaded;
};

/* Catches up with the loader, and passes each module that has gone to `forget`. Needs the lock. */
void modules_refresh(void (*forget)(struct address_range range));

/* Adds new libraries without the loader's lock, and only if ours can be had. */
void modules_discover(void);

const struct module *modules_find(uintptr_t address);

/* A return address as the journal has it. */
uint64_t modules_frame(const struct module *module, uintptr_t ip);

#endif
