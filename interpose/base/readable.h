/* Reads memory that may not be there, asking the kernel only about pages not known to be. */
#ifndef P2PTRACE_READABLE_H
#define P2PTRACE_READABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct address_range {
    uintptr_t start;
    uintptr_t size;
};

static inline bool range_holds(struct address_range range, uintptr_t address, size_t bytes)
{
    return address - range.start < range.size && bytes <= range.size - (address - range.start);
}

enum {
    READABLE_CHECKED_RANGES = 4
};

struct readable {
    struct address_range stack;
    size_t checks; /* set it to 0 to forget their answers, since pages come and go */
    struct address_range checked[READABLE_CHECKED_RANGES];
};

/* The calling thread's stack; empty if unknown. */
struct address_range readable_thread_stack(void);

/* The part of the stack that is in use, which is none on a coroutine's or a signal's stack. */
static inline struct address_range readable_above(struct address_range stack, uintptr_t sp)
{
    return (struct address_range){sp, range_holds(stack, sp, 0) ? stack.start + stack.size - sp : 0};
}

/* Rules out null, and the small numbers that stand for "ignore this". */
static inline bool is_address(uintptr_t address)
{
    return address >= 4096;
}

bool readable_check(struct readable *known, uintptr_t address, size_t bytes);

static inline bool is_readable(struct readable *known, uintptr_t address, size_t bytes)
{
    return range_holds(known->stack, address, bytes) || readable_check(known, address, bytes);
}

/* Safe even if the memory goes meanwhile. Returns the number of bytes before the first unreadable page. */
size_t readable_copy(void *to, uintptr_t from, size_t bytes);

/* Only if the kernel says so, and not where it refuses to be asked. */
bool readable_is_wild(uintptr_t address);

/* The length of the string at the address, up to `most`; false if it runs into unreadable memory. */
bool readable_string(struct readable *known, uintptr_t address, size_t most, size_t *length);

#endif
