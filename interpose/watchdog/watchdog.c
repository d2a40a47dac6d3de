#include "interpose/watchdog/watchdog.h"

#include "interpose/base/loader.h"
#include "interpose/base/say.h"
#include "interpose/journal/facts.h"
#include "interpose/process/trace_files.h"
#include "interpose/recorder/guard.h"
#include "interpose/recorder/recording.h"
#include "interpose/watchdog/pulse.h"
#include "interpose/watchdog/stall.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BEAT_NS = 50000000,
    LONGEST_REFRESH_SECONDS = 8,
    STACK_BYTES = 256 * 1024,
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
    watchdog.heart.id = gettid();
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
            stall_sample(published, watchdog.heart.id);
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

/* The program's thread-local variables come out of the stack. */
static int create(pthread_t *thread, void *(*run)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES + loader_thread_local_bytes());
    int error = pthread_create(thread, &attributes, run, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

static bool start_worker(struct worker *worker, void *(*run)(void *))
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    errno = create(&worker->thread, run);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    worker->is_running = errno == 0;
    if (!worker->is_running) {
        SAY_ONCE("cannot start the watchdog (%m); no stacks will be saved at a stall");
        fact_property(SECTION_BLIND_SPOT, "watchdog", "its thread could not be started");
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
extern void __tsan_init(void) __attribute__((weak));

static void start(void)
{
    if (__tsan_init != NULL) {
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

static void count_holders(int change)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&watchdog.mutex);
    watchdog.holders += (size_t)change;
    bool is_held = watchdog.holders > 0 || __atomic_load_n(&main_thread_of, __ATOMIC_RELAXED) == getpid();
    if (!is_held || !recording_is_on()) {
        stop();
    } else if (change > 0 && !watchdog.heart.is_running && !watchdog.has_failed) {
        start();
    }
    pthread_mutex_unlock(&watchdog.mutex);
    pthread_setcancelstate(cancel_state, NULL);
}

void watchdog_hold(void)
{
    count_holders(1);
}

void watchdog_release(void)
{
    count_holders(-1);
}

void watchdog_stop(void)
{
    count_holders(0);
}

static void end_main_thread(void *unused)
{
    (void)unused;
    struct guard guard = guard_enter();
    __atomic_store_n(&main_thread_of, 0, __ATOMIC_RELAXED);
    if (recording_is_on()) {
        count_holders(0);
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
