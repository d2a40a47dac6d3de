/* The heartbeat, and whether the program is getting on. */
#ifndef P2PTRACE_PULSE_H
#define P2PTRACE_PULSE_H

#include "interpose/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* On a cache line of its own, which is written twice a beat however many threads make calls. */
struct pulse_flag {
    _Alignas(CACHE_LINE) bool has_progress;
};

extern struct pulse_flag pulse_flag;

static inline void pulse_note_progress(void)
{
    if (__builtin_expect(!__atomic_load_n(&pulse_flag.has_progress, __ATOMIC_RELAXED), 0)) {
        __atomic_store_n(&pulse_flag.has_progress, true, __ATOMIC_RELAXED);
    }
}

/* The first beat, which counts as progress. */
void pulse_start(double stall_seconds);
void pulse_beat(void);

/* Takes the first beat back, when no other will follow. */
void pulse_withdraw(void);

/* Names the present stall by the time at which it began. 0 if there is none, or if stalls are not wanted. */
uint64_t pulse_stall(void);

#endif
