/* What the watchdog saw of a process, and how the process ended. */
#ifndef P2PTRACE_ANALYZE_SAMPLES_H
#define P2PTRACE_ANALYZE_SAMPLES_H

#include "analyze/base/duration.h"
#include "analyze/trace/cells.h"
#include "include/journal.h"

#define DEFAULT_STALL_NS (10 * SECOND_NS)

/* One thread at one moment. Strings are interned, or null. */
struct sample {
    enum journal_sample_reason reason;
    int64_t thread;
    int64_t time_ns;
    const char *state;
    const char *system_call;
    const char *file;
    const char *quality;
    const char *note;
    bool has_stack;
    int64_t stack;
    bool has_signal; /* for an exit, it was called from a signal handler */
    int signal;
    uint64_t address;
    int exit_code;
};

struct watch {
    bool ran;
    int64_t stall_ns; /* the setting or, where that is off, its default */
    int64_t progress_ns;
    int64_t resumed_ns; /* after the process was last suspended */
    int64_t longest_beat_ns;
    GArray *samples; /* of struct sample */
};

void watch_take(struct watch *watch, const struct watch_cells *row);
void watch_take_sample(const struct watch *watch, const struct sample_cells *row);

/* The first for that reason, of that thread or, with 0, of any. Null for none. */
const struct sample *watch_sample(const struct watch *watch, enum journal_sample_reason reason,
                                  int64_t thread);

#endif
