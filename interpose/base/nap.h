#ifndef P2PTRACE_NAP_H
#define P2PTRACE_NAP_H

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Sleeps for less than a second. Unlike nanosleep, it does not let the thread be cancelled. */
static inline void nap(long nanoseconds)
{
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

#endif
