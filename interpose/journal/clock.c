#include "interpose/journal/clock.h"

#include "interpose/base/memory.h"
#include "interpose/base/text_file.h"
#include "interpose/journal/file.h"

#include <string.h>
#include <time.h>

enum {
    READING_ATTEMPTS = 3
};

PROCESS_LOCAL uint64_t clock_next_calibration;

struct reading {
    uint64_t ticks;
    uint64_t ns;
};

static PROCESS_LOCAL struct {
    bool uses_counter;
    struct reading origin;
} state;

static uint64_t nanoseconds(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* The tightest of a few, in case the thread is preempted between the two clocks. */
static struct reading read_both_clocks(void)
{
    struct reading best = {0};
    uint64_t best_spread = UINT64_MAX;
    for (int i = 0; i < READING_ATTEMPTS; i++) {
        uint64_t before = arch_ticks();
        uint64_t ns = nanoseconds(CLOCK_MONOTONIC);
        uint64_t spread = arch_ticks() - before;
        if (spread < best_spread) {
            best = (struct reading){before + spread / 2, ns};
            best_spread = spread;
        }
    }
    return best;
}

void clock_start(void)
{
    /* The kernel takes a counter off this list when it finds that cores disagree. */
    char sources[128];
    text_file_read("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                   sizeof sources);
    state.uses_counter = strstr(sources, ARCH_CLOCK_SOURCE " ") != NULL;
    state.origin = read_both_clocks();
    journal_header->origin_unix_ns = nanoseconds(CLOCK_REALTIME);
    journal_header->origin_ticks = state.uses_counter ? state.origin.ticks : state.origin.ns;
    journal_header->tick_length = UINT64_C(1) << JOURNAL_TICK_SHIFT;
}

uint64_t clock_slow_now(void)
{
    if (!state.uses_counter) {
        return nanoseconds(CLOCK_MONOTONIC);
    }
    struct reading now = read_both_clocks();
    uint64_t elapsed = now.ticks - state.origin.ticks;
    unsigned __int128 scaled_ns = (unsigned __int128)(now.ns - state.origin.ns) << JOURNAL_TICK_SHIFT;
    __atomic_store_n(&journal_header->tick_length, (uint64_t)(scaled_ns / (elapsed | 1)), __ATOMIC_RELAXED);
    /* Again when the run is twice as long, so that no time lies far beyond what was measured. */
    __atomic_store_n(&clock_next_calibration, now.ticks + elapsed, __ATOMIC_RELAXED);
    return now.ticks;
}

uint64_t clock_nanoseconds_in(uint64_t ticks)
{
    uint64_t length = __atomic_load_n(&journal_header->tick_length, __ATOMIC_RELAXED);
    return (uint64_t)((unsigned __int128)ticks * length >> JOURNAL_TICK_SHIFT);
}
