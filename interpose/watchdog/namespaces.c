/* A process with several threads may not change its user, mount or time namespace, so ours step out. */
#include "interpose/base/guard.h"
#include "interpose/base/loader.h"
#include "interpose/process/recording_state.h"
#include "interpose/watchdog/watchdog.h"

#include <sched.h>

static void *next_unshare;
static void *next_setns;

/* Early, because these are called in children that may not use the loader. */
__attribute__((constructor)) static void find_next(void)
{
    loader_next(&next_unshare, "unshare");
    loader_next(&next_setns, "setns");
}

static bool change_watchdog(bool is_needed, void (*change)(void))
{
    if (!is_needed || !recording_is_ours() || guard_is_up) {
        return false;
    }
    struct guard guard = guard_enter();
    change();
    guard_leave(guard);
    return true;
}

EXPORTED int unshare(int flags)
{
    find_next();
    bool needs_one_thread = (flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0;
    bool is_paused = change_watchdog(needs_one_thread, watchdog_pause);
    int result = ((__typeof__(unshare) *)next_unshare)(flags);
    change_watchdog(is_paused, watchdog_resume);
    return result;
}

EXPORTED int setns(int fd, int nstype)
{
    find_next();
    /* A type of 0 allows any. */
    bool needs_one_thread =
        nstype == 0 || (nstype & ~(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWPID)) != 0;
    bool is_paused = change_watchdog(needs_one_thread, watchdog_pause);
    int result = ((__typeof__(setns) *)next_setns)(fd, nstype);
    change_watchdog(is_paused, watchdog_resume);
    return result;
}
