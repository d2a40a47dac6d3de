/*
 * Stands in for the default action of the signals that mean a crash, so that the crash goes on record. The
 * program's handlers are left to the kernel, but we go before one for SIGBUS or one that runs only once. Its
 * questions are answered as if we were not there.
 */
#ifndef P2PTRACE_SIGNALS_H
#define P2PTRACE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

static inline bool signals_is_crash(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT;
}

/* Finds the functions behind ours, which a signal handler could not. Not under the lock. */
void signals_prepare(void);

void signals_stand_in(void);

/* The sigaction behind ours. */
int signals_set(int number, const struct sigaction *action, struct sigaction *old);

/* For a handler of ours: once it returns, the signal comes again as it was, and takes its default action. */
void signals_take_default(int number, siginfo_t *info, ucontext_t *context);

#endif
