#include "interpose/watchdog/watchdog.h"

#include "interpose/base/guard.h"
#include "interpose/base/nap.h"
#include "interpose/base/say.h"
#include "interpose/base/thread.h"
#include "interpose/journal/facts.h"
#include "interpose/process/recording_state.h"
#include "interpose/process/trace_files.h"
#include "interpose/watchdog/pulse.h"
#include "interpose/watchdog/stall.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BEAT_NS = 50000000,
    LONGEST_REFRESH_SECONDS = 8,
    STACK_BYTES = 256 * 1024,
    NAP_NS = 100000,
    MOST_NAPS = 10000, /* a debugger can hold a thread that is starting or has ended */
};

struct worker {
    pthread_t thread;
    pid_t id;
    bool is_running;
    uint32_t calls; /* a futex, raised to wake it */
};

static PROCESS_LOCAL struct {
    pthread_mutex_t mutex; /* for starting and stopping */
    size_t holders;
    size_t pauses;
    bool is_stopping;
    bool has_failed;
    struct worker heart;
    struct worker saver; /* apart, because files can keep it waiting for long */
} watchdog;

/* The process whose main thread is alive and will say when it ends. */
static pid_t main_thread_of;
static pthread_key_t at_main_thread_exit;

static void wake(struct worker *worker)
{
    __atomic_fetch_add(&worker->calls, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &worker->calls, FUTEX_WAKE_PRIVATE, 1);
}

/* False when it is time to stop. */
static bool rest(struct worker *worker, uint32_t *calls_seen, const struct timespec *longest)
{
    if (!__atomic_load_n(&watchdog.is_stopping, __ATOMIC_SEQ_CST)) {
        syscall(SYS_futex, &worker->calls, FUTEX_WAIT_PRIVATE, *calls_seen, longest);
    }
    *calls_seen = __atomic_load_n(&worker->calls, __ATOMIC_SEQ_CST);
    return !__atomic_load_n(&watchdog.is_stopping, __ATOMIC_SEQ_CST);
}

static void *beat(void *unused)
{
    guard_enter();
    prctl(PR_SET_NAME, "p2ptrace-beat");
    __atomic_store_n(&watchdog.heart.id, gettid(), __ATOMIC_RELAXED);
    uint64_t stall = 0;
    for (uint32_t seen = 0; rest(&watchdog.heart, &seen, &(struct timespec){.tv_nsec = BEAT_NS});) {
        pulse_beat();
        uint64_t before = stall;
        if ((stall = pulse_stall()) != before) {
            wake(&watchdog.saver);
        }
    }
    pulse_note_progress(); /* ends any sampling */
    return unused;
}

/* With a table of its own, the thread takes none of the program's numbers. Linux before 5.9 refuses. */
static void leave_descriptors(void)
{
    enum {
        CLOSE_RANGE_CALL = 436, /* on every processor; older headers lack both */
        UNSHARE_FIRST = 2
    };
    syscall(CLOSE_RANGE_CALL, 0U, ~0U, UNSHARE_FIRST);
}

static void *save_stalls(void *unused)
{
    guard_enter();
    prctl(PR_SET_NAME, "p2ptrace-save");
    __atomic_store_n(&watchdog.saver.id, gettid(), __ATOMIC_RELAXED);
    uint64_t published = 0;
    struct timespec refresh = {0};
    for (uint32_t seen = 0; rest(&watchdog.saver, &seen, published != 0 ? &refresh : NULL);) {
        if (published != 0 && pulse_stall() == published) {
            trace_files_refresh();
            refresh.tv_sec = MIN(refresh.tv_sec + 1, LONGEST_REFRESH_SECONDS);
            continue;
        }
        if (published != 0) {
            trace_files_withdraw();
        }
        if ((published = pulse_stall()) != 0) {
            leave_descriptors();
            stall_sample(published, __atomic_load_n(&watchdog.heart.id, __ATOMIC_RELAXED));
        }
        if (published != 0 && pulse_stall() == published) {
            trace_files_publish();
        }
        refresh.tv_sec = 1;
    }
    if (published != 0) {
        trace_files_withdraw();
    }
    return unused;
}

/* A thread that is starting can hold a sanitizer's locks, which a child forked just then would never get. */
static void await_start(const struct worker *worker)
{
    for (int i = 0; i < MOST_NAPS && __atomic_load_n(&worker->id, __ATOMIC_RELAXED) == 0; i++) {
        nap(NAP_NS);
    }
}

static bool start_worker(struct worker *worker, void *(*run)(void *))
{
    __atomic_store_n(&worker->id, 0, __ATOMIC_RELAXED);
    worker->is_running = thread_start(&worker->thread, STACK_BYTES, run, NULL);
    if (!worker->is_running) {
        SAY_ONCE("cannot start the watchdog (%m); no stacks will be saved at a stall");
        fact_property(SECTION_BLIND_SPOT, "watchdog", "its thread could not be started");
    } else {
        await_start(worker);
    }
    return worker->is_running;
}

static void stop_worker(struct worker *worker)
{
    if (worker->is_running) {
        wake(worker);
        pthread_join(worker->thread, NULL);
        worker->is_running = false;
    }
}

/* ThreadSanitizer would report races in our threads, and end a forked child that starts one. */
static bool is_unwelcome(void)
{
#ifdef __SANITIZE_THREAD__
    return false; /* we are what it is testing */
#else
    extern void __tsan_init(void) __attribute__((weak));
    return __tsan_init != NULL;
#endif
}

static void start(void)
{
    if (is_unwelcome()) {
        fact_property(SECTION_BLIND_SPOT, "watchdog", "it does not run under ThreadSanitizer");
        watchdog.has_failed = true;
        return;
    }
    __atomic_store_n(&watchdog.is_stopping, false, __ATOMIC_SEQ_CST);
    pulse_start(recording_settings()->stall_seconds);
    if (!start_worker(&watchdog.heart, beat)) {
        pulse_withdraw();
        watchdog.has_failed = true;
    } else if (recording_settings()->stall_seconds > 0) {
        start_worker(&watchdog.saver, save_stalls);
    }
}

static void stop(void)
{
    __atomic_store_n(&watchdog.is_stopping, true, __ATOMIC_SEQ_CST);
    stop_worker(&watchdog.heart);
    stop_worker(&watchdog.saver);
}

static void change_counts(int holders, int pauses)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&watchdog.mutex);
    watchdog.holders += (size_t)holders;
    watchdog.pauses += (size_t)pauses;
    bool is_held = watchdog.holders > 0 || __atomic_load_n(&main_thread_of, __ATOMIC_RELAXED) == getpid();
    if (!is_held || watchdog.pauses > 0 || !recording_is_on()) {
        stop();
    } else if ((holders > 0 || pauses < 0) && !watchdog.heart.is_running && !watchdog.has_failed) {
        start();
    }
    pthread_mutex_unlock(&watchdog.mutex);
    pthread_setcancelstate(cancel_state, NULL);
}

void watchdog_hold(void)
{
    change_counts(1, 0);
}

void watchdog_release(void)
{
    change_counts(-1, 0);
}

void watchdog_stop(void)
{
    change_counts(0, 0);
}

/* The kernel counts a thread for a moment after it has been joined. */
static void await_leaving(const struct worker *worker)
{
    for (int i = 0; i < MOST_NAPS && syscall(SYS_tgkill, getpid(), worker->id, 0) == 0; i++) {
        nap(NAP_NS);
    }
}

void watchdog_pause(void)
{
    change_counts(0, 1);
    await_leaving(&watchdog.heart);
    await_leaving(&watchdog.saver);
}

void watchdog_resume(void)
{
    change_counts(0, -1);
}

static void end_main_thread(void *unused)
{
    (void)unused;
    struct guard guard = guard_enter();
    __atomic_store_n(&main_thread_of, 0, __ATOMIC_RELAXED);
    if (recording_is_on()) {
        change_counts(0, 0);
    }
    guard_leave(guard);
}

static void become_main_thread(void)
{
    if (pthread_setspecific(at_main_thread_exit, &main_thread_of) == 0) {
        main_thread_of = getpid();
    }
}

__attribute__((constructor)) static void follow_main_thread(void)
{
    if (pthread_key_create(&at_main_thread_exit, end_main_thread) == 0) {
        become_main_thread();
        pthread_atfork(NULL, NULL, become_main_thread);
    }
}
