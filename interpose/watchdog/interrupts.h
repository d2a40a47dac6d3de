/*
 * Copies a running thread's stack, from a signal that a timer on its own processor time raises. Such a signal
 * comes only as the thread goes back to its own code, so unlike a plain one it cuts no system call short.
 */
#ifndef P2PTRACE_INTERRUPTS_H
#define P2PTRACE_INTERRUPTS_H

#include "interpose/stack/backtrace.h"

#include <signal.h>
#include <sys/types.h>

struct interrupt;

/* Borrows a real-time signal that has no handler and is not in the mask, unless one is borrowed. 0 for none.
 */
int interrupts_borrow_signal(uint64_t unwanted);

/* The borrowed signal's. A child that is forked meanwhile keeps it, where it acts as the default. */
void interrupts_handler(int number, siginfo_t *info, void *context);

/* Ends every interrupt, and leaves the signal as it was found. */
void interrupts_return_signal(void);

/* Whether the program is waiting for that. */
bool interrupts_signal_is_wanted(void);

/* Null if none can be had now. */
struct interrupt *interrupt_start(pid_t thread);

/* Null until the thread has answered. */
struct stack_copy *interrupt_answer(struct interrupt *interrupt);

void interrupt_end(struct interrupt *interrupt);

/* These bracket the program's own dealings with a real-time signal, so that it never finds one borrowed. */
void interrupts_hold_off(int number);
void interrupts_allow(void);

#endif
