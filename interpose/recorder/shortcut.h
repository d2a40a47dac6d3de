/*
 * A call that is inside no other, as the recorder opened it, and all that this was made from. While none of
 * that changes, a repeat can be opened from it. Programs loop, so the one that came next last time is tried
 * first, and then nothing needs to be looked up. Saved drafts and repeated polls each build on this.
 */
#ifndef P2PTRACE_SHORTCUT_H
#define P2PTRACE_SHORTCUT_H

#include "interpose/base/loader.h"
#include "interpose/recorder/call.h"
#include "interpose/recorder/recording.h"
#include "interpose/recorder/sites.h"

/* How a call came in. The code is its stub's, unless it came through the Fortran bindings. */
struct way_in {
    uint32_t code;
    void *target;
};

struct shortcut {
    struct shortcut *next; /* only a guess, but never null */
    struct way_in way;
    uint64_t epoch;
    const struct stack *fixed_stack;               /* the call's, or null if only a full check can tell */
    uint64_t significant[ARCH_ARGUMENT_REGISTERS]; /* the bits that must be the same */
    uint64_t registers[ARCH_ARGUMENT_REGISTERS];   /* those bits of them */
    struct call call;
};

/* From a count of other changes. After an unload, the real function may be another. */
static inline uint64_t shortcut_epoch(const uint64_t *changes)
{
    return __atomic_load_n(changes, __ATOMIC_ACQUIRE) + loader_unloads();
}

static inline void shortcut_set_registers(struct shortcut *shortcut, const uint64_t *registers)
{
    for (size_t i = 0; i < ARCH_ARGUMENT_REGISTERS; i++) {
        shortcut->registers[i] = registers[i] & shortcut->significant[i];
    }
}

/* Once its call is filled in. */
static inline void shortcut_set_way(struct shortcut *shortcut, struct way_in way)
{
    const struct call *call = &shortcut->call;
    shortcut->way = way;
    const struct stack *stack = call->use->stack;
    shortcut->fixed_stack = stack_is_fixed(stack, call->caller_sp, call->memory) ? stack : NULL;
}

static inline void shortcut_follow(struct shortcut **latest, struct shortcut *shortcut)
{
    if (*latest != NULL) {
        (*latest)->next = shortcut;
    }
    *latest = shortcut;
}

__attribute__((always_inline)) static inline bool shortcut_has_registers(const struct shortcut *shortcut,
                                                                         const struct entry_frame *frame)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < ARCH_ARGUMENT_REGISTERS; i++) {
        if ((frame->registers[i] & shortcut->significant[i]) != shortcut->registers[i]) {
            return false;
        }
    }
    return true;
}

/* All but the arguments and the stack. */
__attribute__((always_inline)) static inline bool shortcut_applies(const struct shortcut *shortcut,
                                                                   uint32_t code,
                                                                   const struct entry_frame *frame,
                                                                   uint64_t epoch)
{
    return shortcut->way.code == code && shortcut->call.arguments == (const unsigned char *)frame &&
           shortcut->epoch == epoch && recording_is_on();
}

/* For one that applies, with the stub's code. It may say no where a full check would not. */
__attribute__((always_inline)) static inline bool shortcut_has_stack(const struct shortcut *shortcut,
                                                                     const struct entry_frame *frame)
{
    return shortcut->fixed_stack != NULL &&
           stack_matches_fixed(shortcut->fixed_stack, arch_entry_caller(frame));
}

#endif
