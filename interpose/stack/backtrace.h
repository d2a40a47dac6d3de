/* The stack of a thread that was caught anywhere. It takes no lock, and survives any contents of memory. */
#ifndef P2PTRACE_BACKTRACE_H
#define P2PTRACE_BACKTRACE_H

#include "include/journal.h"
#include "interpose/arch/arch.h"
#include "interpose/base/readable.h"

enum {
    STACK_COPY_BYTES = 64 * 1024
};

/* The inner part of a stack at one moment. What lies beyond it changes seldom, and is read in place. */
struct stack_copy {
    struct frame_registers innermost;
    bool has_bp;
    struct address_range range;
    unsigned char bytes[STACK_COPY_BYTES];
};

struct backtrace {
    enum journal_stack_quality quality;
    const char *note; /* why it is not complete */
    uint8_t count;
    uint64_t frames[JOURNAL_MAX_FRAMES]; /* as the journal has them, without our own */
};

/* Safe in a signal handler. */
void backtrace_copy_stack(struct stack_copy *stack, struct frame_registers innermost, bool has_bp);

void backtrace_take(struct stack_copy *stack, struct backtrace *trace);

/* For this thread's own stack: what the innermost running signal handler interrupted, or null. */
const ucontext_t *backtrace_find_interruption(struct stack_copy *stack);

#endif
