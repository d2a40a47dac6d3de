#include "interpose/watchdog/afterlife.h"

#include "interpose/process/recording_state.h"
#include "interpose/watchdog/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static pthread_t exiting_thread;
static int exit_status;

/* A thread that is still running may touch what the destructors have torn down. */
static void stop_thread(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)context;
    if (recording_survives(info)) {
        return;
    }
    if (pthread_equal(pthread_self(), exiting_thread)) {
        _exit(exit_status);
    }
    for (;;) {
        pause();
    }
}

void afterlife_begin(int status)
{
    exiting_thread = pthread_self();
    exit_status = status;
    for (int number = 1; number < NSIG; number++) {
        if (signals_is_crash(number)) {
            signals_set(number, &(struct sigaction){.sa_sigaction = stop_thread, .sa_flags = SA_SIGINFO},
                        NULL);
        }
    }
    /* In glibc this is exit's own flush: it closes nothing and, unlike fflush, waits for no reader's lock. */
    fcloseall();
}
