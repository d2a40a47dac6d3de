/*
 * The words that one unwind of a stack depended on, by their distance from its stack pointer. If a live stack
 * has the same words there, it would unwind the same way, and comparing them takes no decisions.
 */
#ifndef P2PTRACE_PROBES_H
#define P2PTRACE_PROBES_H

#include "include/journal.h"
#include "interpose/arch/arch.h"
#include "interpose/base/readable.h"

struct stack_step {
    uintptr_t ip;
    struct frame_rule rule;
};

/* A saved frame or stack pointer that a later step starts from. */
struct stack_link {
    uint32_t slot;
    uint32_t target;
};

struct probes {
    uint32_t span;    /* of the stack that they read; 0 if this stack cannot be probed */
    uint32_t live_bp; /* where the frame pointer must point, plus one; 0 if nothing depends on it */
    uint16_t link_count;
    const uint32_t *slots; /* of each frame's return address, from the second frame on */
    const struct stack_link *links;
};

struct probes_draft {
    struct probes probes;
    uint32_t slots[JOURNAL_MAX_FRAMES];
    struct stack_link links[2 * JOURNAL_MAX_FRAMES];
};

/* For the live stack, which has just been walked into `steps`. */
void probes_plan(struct probes_draft *draft, const struct stack_step *steps, size_t count,
                 struct frame_registers frame, struct address_range in_use);

static inline uintptr_t probes_word(uintptr_t sp, uint32_t slot)
{
    uintptr_t word = 0;
    __builtin_memcpy(&word, (const void *)(sp + slot), sizeof word);
    return word;
}

static inline bool probes_fit(const struct probes *probes, uintptr_t sp, struct address_range in_use)
{
    return probes->span != 0 && range_holds(in_use, sp, probes->span);
}

/* They must fit. The first return address is the caller's to compare. */
__attribute__((always_inline)) static inline bool
probes_match(const struct probes *probes, const uintptr_t *ips, size_t count, struct frame_registers frame)
{
    uintptr_t difference = probes->live_bp == 0 ? 0 : frame.bp - frame.sp + 1 - probes->live_bp;
    const uint32_t *slots = probes->slots;
    size_t rest = count;
    /* Four at a time by hand, since the compiler's own unrolling costs as much as it saves. */
    for (; rest > 4; rest -= 4) {
        difference |= (probes_word(frame.sp, slots[rest - 1]) ^ ips[rest - 1]) |
                      (probes_word(frame.sp, slots[rest - 2]) ^ ips[rest - 2]) |
                      (probes_word(frame.sp, slots[rest - 3]) ^ ips[rest - 3]) |
                      (probes_word(frame.sp, slots[rest - 4]) ^ ips[rest - 4]);
    }
    for (; rest > 1; rest--) {
        difference |= probes_word(frame.sp, slots[rest - 1]) ^ ips[rest - 1];
    }
    for (size_t i = 0; i < probes->link_count; i++) {
        difference |= probes_word(frame.sp, probes->links[i].slot) - frame.sp - probes->links[i].target;
    }
    return difference == 0;
}

#endif
