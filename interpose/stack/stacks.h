/* Call stacks: walked by cached rules, and written to the journal once each. */
#ifndef P2PTRACE_STACKS_H
#define P2PTRACE_STACKS_H

#include "include/journal.h"
#include "interpose/arch/arch.h"
#include "interpose/base/readable.h"

struct stack_step {
    uintptr_t ip;
    struct frame_rule rule;
};

struct site;

struct stack {
    struct stack *same_hash;
    struct stack *older;
    struct site *sites; /* the recorder's */
    uint32_t id;
    uint32_t fixed_bytes; /* its size if every frame has a fixed one, as most do when optimised; else 0 */
    uint16_t own_frames;  /* those in this library: one for each traced call that is still open */
    uint8_t count;
    bool is_complete;
    struct stack_step steps[];
};

/* Null when there is no room for it. `steps` is scratch space for JOURNAL_MAX_FRAMES. */
struct stack *stacks_find(struct frame_registers caller, struct readable *memory, struct stack_step *steps);

/* Puts newly loaded libraries on record, and forgets the stacks and rules of those that have gone. */
void stacks_refresh_modules(void);

static inline bool stack_read(void *memory, uintptr_t address, uintptr_t *word)
{
    if (!is_readable(memory, address, sizeof *word)) {
        return false;
    }
    __builtin_memcpy(word, (const void *)address, sizeof *word);
    return true;
}

static inline bool stack_matches_fixed(const struct stack *stack, struct frame_registers frame)
{
    /* Only the first step ever changes. */
    if (frame.ip != __atomic_load_n(&stack->steps[0].ip, __ATOMIC_RELAXED)) {
        return false;
    }
    const struct stack_step *last = &stack->steps[stack->count - 1];
#pragma GCC unroll 4
    for (const struct stack_step *step = stack->steps; step != last; step++) {
        arch_leave_fixed_frame(&frame, step->rule);
        if (frame.ip != step[1].ip) {
            return false;
        }
    }
    return true;
}

/* Whether stack_matches_fixed can do the work of stack_matches from this stack pointer. */
static inline bool stack_is_fixed(const struct stack *stack, uintptr_t sp, const struct readable *memory)
{
    return stack->fixed_bytes != 0 && range_holds(memory->stack, sp, stack->fixed_bytes);
}

/*
 * Whether the live stack is this one. It is a true unwind that only skips the search for each rule, so it is
 * exact under alloca and recursion, and reads no address remembered from an earlier call.
 */
static inline bool stack_matches(const struct stack *stack, struct frame_registers frame,
                                 struct readable *memory)
{
    if (stack_is_fixed(stack, frame.sp, memory)) {
        return stack_matches_fixed(stack, frame);
    }
    const struct stack_step *last = &stack->steps[stack->count - 1];
    for (const struct stack_step *step = stack->steps;; step++) {
        if (frame.ip != __atomic_load_n(&step->ip, __ATOMIC_RELAXED)) {
            return false;
        }
        if (!arch_leave_frame(&frame, step->rule, stack_read, memory)) {
            return step == last;
        }
        if (step == last) {
            return stack->count == JOURNAL_MAX_FRAMES;
        }
    }
}

#endif
