#include "interpose/recorder/recording.h"

#include "interpose/base/guard.h"
#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/say.h"
#include "interpose/base/spare_stack.h"
#include "interpose/journal/blocks.h"
#include "interpose/journal/clock.h"
#include "interpose/journal/facts.h"
#include "interpose/journal/file.h"
#include "interpose/process/trace_files.h"
#include "interpose/recorder/buffer_kinds.h"
#include "interpose/stack/stacks.h"
#include "interpose/stack/unwinder.h"
#include "interpose/store/store.h"
#include "interpose/watchdog/afterlife.h"
#include "interpose/watchdog/endings.h"
#include "interpose/watchdog/signals.h"
#include "interpose/watchdog/watchdog.h"

#include <dlfcn.h>
#include <stdlib.h>

static bool begin(bool can_unwind)
{
    struct launcher launcher;
    launcher_detect(&launcher);
    bool speaks_for_launch = launcher.rank <= 0;
    recording_claim(settings_read(speaks_for_launch));
    if (!trace_files_create(recording_settings(), &launcher)) {
        return false;
    }
    if (!can_unwind) {
        fact_property(SECTION_BLIND_SPOT, "stacks", ARCH_LIBUNWIND " could not be loaded");
        if (speaks_for_launch) {
            say("cannot load %s; each call is recorded with its caller alone", ARCH_LIBUNWIND);
        }
    } else if (!unwinder_has_survived_fork()) {
        fact_property(SECTION_BLIND_SPOT, "stacks", "the process was forked while a stack was being unwound");
    }
    stacks_refresh_modules();
    signals_stand_in();
    return true;
}

static void start(void)
{
    bool can_unwind = unwinder_load();
    signals_prepare();
    /* Now, because exit may be called from a signal handler that has interrupted malloc. */
    sqlite_load(&(struct store_error){0});
    lock_acquire();
    if (recording_state == RECORDING_NOT_STARTED) {
        __atomic_store_n(&recording_state, begin(can_unwind) ? RECORDING_ON : RECORDING_OFF,
                         __ATOMIC_RELEASE);
    }
    lock_release();
}

bool recording_start(void)
{
    if (__atomic_load_n(&recording_state, __ATOMIC_ACQUIRE) == RECORDING_NOT_STARTED) {
        spare_stack_run_if_cramped(start);
    }
    return recording_is_on();
}

void recording_count_missed_call(void)
{
    if (recording_is_on()) {
        buffer_kinds_forget(); /* it may be a free */
        __atomic_fetch_add(&journal_header->unrecorded_calls, 1, __ATOMIC_RELAXED);
    }
}

void recording_abandon_lock(void)
{
    struct guard guard = guard_enter();
    const bool ends = lock_is_held() && recording_state != RECORDING_OFF;
    if (ends) {
        recording_count_missed_call();
        __atomic_store_n(&recording_state, RECORDING_OFF, __ATOMIC_RELEASE);
    }
    lock_abandon();
    if (ends) {
        say("recording ends here: a signal handler has left the library in the middle of a change");
    }
    guard_leave(guard);
}

static void write_database(void)
{
    stacks_refresh_modules();
    blocks_freeze();
    if (!journal_file_is_lost()) {
        trace_files_finish();
    }
}

static void finish(int status, void *unused)
{
    (void)unused;
    if (!recording_is_on() || !recording_is_ours()) {
        return;
    }
    endings_note_exit(status, arch_frame_caller(__builtin_frame_address(0)));
    struct guard guard = guard_enter();
    __atomic_store_n(&recording_state, RECORDING_OFF, __ATOMIC_RELEASE);
    journal_header->exit_code = status & 0xff;
    journal_header->exit_time = clock_slow_now();
    /* If exit was called from a signal handler that interrupted us, the journal is safest left as it is. */
    if (!guard.was_up) {
        afterlife_begin(status);
        watchdog_stop();
        spare_stack_run(write_database);
    }
    guard_leave(guard);
}

/* Handlers run in reverse, so one registered this early runs after the program's and after every destructor.
 */
__attribute__((constructor)) static void register_finish(void)
{
    on_exit(finish, NULL);
}

/* Another library may be loaded at the same address, and must not inherit this one's stacks. */
EXPORTED int dlclose(void *handle)
{
    int result = loader_next_dlclose(handle);
    struct guard guard = guard_enter();
    if (recording_is_on() && !guard.was_up) {
        stacks_refresh_modules();
    }
    guard_leave(guard);
    return result;
}
