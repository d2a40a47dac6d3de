/* Finds out what each thread is doing during a stall. */
#ifndef P2PTRACE_STALL_H
#define P2PTRACE_STALL_H

#include <stdint.h>
#include <sys/types.h>

/* Saves a sample of every thread but the caller and `other`. It gives up if that stall ends meanwhile. */
void stall_sample(uint64_t stall, pid_t other);

#endif
