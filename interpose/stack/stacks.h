/* Call stacks: walked by cached rules, and written to the journal once each. */
#ifndef P2PTRACE_STACKS_H
#define P2PTRACE_STACKS_H

#include "interpose/stack/probes.h"

struct site;

/* What a check reads comes last, and the probes' arrays straight after it. */
struct stack {
    struct stack *same_hash;
    struct stack *older;
    struct site *sites; /* the recorder's */
    const struct frame_rule *rules;
    uint32_t id;
    uint16_t own_frames; /* those in this library: one for each traced call that is still open */
    uint8_t count;
    bool is_complete;
    struct probes probes; /* as it lay when first seen */
    uintptr_t ips[];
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

/* The first becomes 0 when one of the stack's libraries is unloaded. */
static inline uintptr_t stack_ip(const struct stack *stack, size_t level)
{
    return __atomic_load_n(&stack->ips[level], __ATOMIC_RELAXED);
}

/* Whether stack_matches_fixed may be used from this stack pointer. */
static inline bool stack_is_fixed(const struct stack *stack, uintptr_t sp, const struct readable *memory)
{
    return probes_fit(&stack->probes, sp, memory->stack);
}

/* Whether the live stack is this one, with frames of the sizes that it first had. */
__attribute__((always_inline)) static inline bool stack_matches_fixed(const struct stack *stack,
                                                                      struct frame_registers frame)
{
    return frame.ip == stack_ip(stack, 0) && probes_match(&stack->probes, stack->ips, stack->count, frame);
}

/* The same whatever the sizes, by a true unwind that only skips the search for each rule. */
bool stack_unwinds_alike(const struct stack *stack, struct frame_registers frame, struct readable *memory);

static inline bool stack_matches(const struct stack *stack, struct frame_registers frame,
                                 struct readable *memory)
{
    return (stack_is_fixed(stack, frame.sp, memory) && stack_matches_fixed(stack, frame)) ||
           stack_unwinds_alike(stack, frame, memory);
}

#endif
