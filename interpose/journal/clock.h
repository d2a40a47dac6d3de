/* Time in ticks: the processor's counter where the kernel trusts it across cores, and nanoseconds otherwise.
 */
#ifndef P2PTRACE_CLOCK_H
#define P2PTRACE_CLOCK_H

#include "interpose/arch/arch.h"

enum {
    NS_PER_SECOND = 1000000000
};

/* Ticks from this one on need clock_slow_now; without the counter it is 0. */
extern uint64_t clock_next_calibration;

void clock_start(void);

/* Also measures the length of a tick anew, and puts it in the journal. */
uint64_t clock_slow_now(void);

uint64_t clock_nanoseconds_in(uint64_t ticks);

static inline uint64_t clock_now(void)
{
    uint64_t now = arch_ticks();
    return now < __atomic_load_n(&clock_next_calibration, __ATOMIC_RELAXED) ? now : clock_slow_now();
}

#endif
