/* The system call that a thread sleeps in, in words. */
#ifndef P2PTRACE_SYSTEM_CALLS_H
#define P2PTRACE_SYSTEM_CALLS_H

#include "interpose/watchdog/tasks.h"

/* Either is empty for none. */
struct system_call {
    char name[32];
    char file[320];
};

void system_call_describe(pid_t thread, const struct task_position *position, struct system_call *call);

#endif
