#include "interpose/watchdog/pulse.h"

#include "interpose/base/memory.h"
#include "interpose/journal/clock.h"
#include "interpose/journal/file.h"

#include <sys/param.h>

enum {
    SUSPENSION_NS = NS_PER_SECOND,
    LONGEST_STALL_SECONDS = 1000000000, /* as nanoseconds, more could overflow */
};

PROCESS_LOCAL struct pulse_flag pulse_flag;

static PROCESS_LOCAL uint64_t stall;

void pulse_start(double stall_seconds)
{
    struct journal_watch *watch = &journal_header->watch;
    uint64_t now = clock_now();
    watch->stall_ns = (uint64_t)(MIN(stall_seconds, LONGEST_STALL_SECONDS) * NS_PER_SECOND + 0.5);
    __atomic_store_n(&journal_header->heartbeat, now, __ATOMIC_RELEASE);
    __atomic_store_n(&watch->progress, now, __ATOMIC_RELEASE);
    __atomic_store_n(&stall, 0, __ATOMIC_RELAXED);
}

void pulse_withdraw(void)
{
    journal_header->watch.progress = 0;
    journal_header->heartbeat = 0;
}

void pulse_beat(void)
{
    struct journal_watch *watch = &journal_header->watch;
    uint64_t before = journal_header->heartbeat;
    uint64_t now = clock_now();
    now = MAX(now, before);
    if (clock_nanoseconds_in(now - before) > SUSPENSION_NS) {
        __atomic_store_n(&watch->resumed, now, __ATOMIC_RELAXED);
    } else {
        __atomic_store_n(&watch->longest_beat, MAX(watch->longest_beat, now - before), __ATOMIC_RELAXED);
    }
    if (__atomic_load_n(&pulse_flag.has_progress, __ATOMIC_RELAXED)) {
        /* Before the flag is cleared, so that pulse_stall never sees the old stall come back. */
        __atomic_store_n(&stall, 0, __ATOMIC_SEQ_CST);
        __atomic_store_n(&pulse_flag.has_progress, false, __ATOMIC_SEQ_CST);
        __atomic_store_n(&watch->progress, now, __ATOMIC_RELAXED);
    }
    /* Last, so that a kill in between cannot make the process look stalled. */
    __atomic_store_n(&journal_header->heartbeat, now, __ATOMIC_RELEASE);
    uint64_t since = journal_quiet_since(watch);
    bool is_stalled = watch->stall_ns != 0 && clock_nanoseconds_in(now - since) >= watch->stall_ns;
    __atomic_store_n(&stall, is_stalled ? since : 0, __ATOMIC_SEQ_CST);
}

uint64_t pulse_stall(void)
{
    return __atomic_load_n(&pulse_flag.has_progress, __ATOMIC_SEQ_CST)
               ? 0
               : __atomic_load_n(&stall, __ATOMIC_SEQ_CST);
}
