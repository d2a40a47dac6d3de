/* Brackets the library's own code: errno is left as it was, and calls made meanwhile are not recorded. */
#ifndef P2PTRACE_GUARD_H
#define P2PTRACE_GUARD_H

#include "interpose/base/memory.h"

#include <errno.h>

extern THREAD_LOCAL bool guard_is_up;

struct guard {
    int *errno_location;
    int saved_errno;
    bool was_up; /* by a signal handler's call, or by a library that we are asking something */
};

/* Enough by itself for code that cannot change errno. */
static inline void guard_set(bool is_up)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    guard_is_up = is_up;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline struct guard guard_enter(void)
{
    struct guard guard = {&errno, errno, guard_is_up};
    guard_set(true);
    return guard;
}

static inline void guard_leave(struct guard guard)
{
    guard_set(guard.was_up);
    *guard.errno_location = guard.saved_errno;
}

#endif
