/* Programs that would notice a careless watchdog. Each fails if it does. */
#include "rig.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    STALLS = 6
};

static void work(long amount)
{
    for (volatile long i = 0; i < amount; i++) {
    }
}

static void spin(void)
{
    work(10000);
}

static void *read_zeros(void *unused)
{
    static char buffer[4 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    while (read(zeros, buffer, sizeof buffer) == sizeof buffer) {
    }
    fputs("short read\n", stderr);
    _exit(1);
    return unused;
}

/* It is busy for long enough to be interrupted, and never far from a call that a signal would end. */
static void work_and_wait(void)
{
    static int events;
    static int round;
    events = events != 0 ? events : epoll_create(1);
    OK(poll(NULL, 0, 0));
    work(200);
    if (++round % 20000 == 0) {
        OK(nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL));
        OK(epoll_wait(events, &(struct epoll_event){0}, 1, 1));
    }
}

static void *sleep_long(void *unused)
{
    sleep(1000);
    fputs("short sleep\n", stderr);
    _exit(1);
    return unused;
}

SCENARIO(undisturbed)
{
    start_thread("zeros", read_zeros);
    start_thread("sleeper", sleep_long);
    go_through_stalls(STALLS * 3, work_and_wait);
}

static void complain(int signal)
{
    _exit(signal);
}

SCENARIO(handles_every_signal)
{
    for (int number = 1; number < NSIG; number++) {
        signal(number, complain);
    }
    go_through_stalls(2, spin);
}

static sigset_t blocked;

static void spin_and_take_signals(void)
{
    spin();
    REQUIRE(sigtimedwait(&blocked, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
}

/* Blocks every signal but for so many of the first real-time ones. */
SCENARIO(blocks_signals)
{
    sigfillset(&blocked);
    for (int i = 0; i < number(arguments[0]); i++) {
        sigdelset(&blocked, SIGRTMIN + i);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    go_through_stalls(2, spin_and_take_signals);
}

static void wait_for_signals(void)
{
    work(300000);
    REQUIRE(sigtimedwait(&blocked, NULL, &(struct timespec){.tv_nsec = 100000}) < 0 && errno == EAGAIN);
}

SCENARIO(waits_for_signals)
{
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    go_through_stalls(STALLS, wait_for_signals);
}

static void ask_about_signals(void)
{
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        struct sigaction action;
        REQUIRE(sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    }
    work(5000000);
}

SCENARIO(asks_about_signals)
{
    go_through_stalls(STALLS, ask_about_signals);
}

static void open_lowest(void)
{
    int file = dup(STDERR_FILENO);
    REQUIRE(file == 3 && close(file) == 0);
}

SCENARIO(counts_on_descriptors)
{
    int ends[2];
    make_progress();
    closefrom(3);
    go_through_stalls(STALLS, open_lowest);
    /* Nor does the watchdog keep a descriptor alive. */
    OK(pipe(ends));
    go_through_stalls(1, spin);
    close(ends[1]);
    REQUIRE(read(ends[0], &(char){0}, 1) == 0);
}

static pthread_t main_thread;
static _Thread_local const char *thread_role = "another thread";

static void say_who_exits(void)
{
    printf("%s runs the exit handlers\n", thread_role);
}

static void *outlive_main(void *makes_calls)
{
    thread_role = "the last thread";
    pthread_join(main_thread, NULL);
    if (makes_calls != NULL) {
        go_through_stalls(1, spin);
    }
    return NULL;
}

SCENARIO(main_thread_leaves)
{
    pthread_t thread;
    main_thread = pthread_self();
    atexit(say_who_exits);
    make_progress();
    pthread_create(&thread, NULL, outlive_main, arguments[0]);
    pthread_exit(NULL);
}

static void *call_once(void *unused)
{
    make_progress();
    return unused;
}

SCENARIO(only_a_thread_calls)
{
    pthread_t thread;
    pthread_create(&thread, NULL, call_once, NULL);
    pthread_join(thread, NULL);
    while (latest_stall() == 0) {
        usleep(1000);
    }
}
