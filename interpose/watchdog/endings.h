/* Puts on record which thread ended the process, and from where. Safe in any signal handler. */
#ifndef P2PTRACE_ENDINGS_H
#define P2PTRACE_ENDINGS_H

#include "interpose/arch/arch.h"

#include <signal.h>

/* For a signal that is about to take its default action. */
void endings_note_signal(const siginfo_t *info, const ucontext_t *context);

void endings_note_exit(int status, struct frame_registers caller);

#endif
