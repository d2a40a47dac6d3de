/* What the scenarios of a program that does awkward things share. */
#ifndef P2PTRACE_TEST_GUEST_H
#define P2PTRACE_TEST_GUEST_H

#include "api.h"
#include "tests/programs/recorder/scenarios.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static inline void call_many(long count)
{
    for (long i = 0; i < count; i++) {
        api_call();
    }
}

static inline pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, run, argument));
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result = NULL;
    OK(pthread_join(thread, &result));
    return result;
}

static inline int status_of(pid_t child)
{
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    return status;
}

static inline void raise_flag(int *flag) /* NOLINT(readability-non-const-parameter): it is raised */
{
    __atomic_fetch_add(flag, 1, __ATOMIC_SEQ_CST);
}

static inline int read_flag(const int *flag)
{
    return __atomic_load_n(flag, __ATOMIC_SEQ_CST);
}

static inline void await_flag(const int *flag, int height)
{
    while (read_flag(flag) < height) {
        usleep(200);
    }
}

/* Runs a shell command, untraced. */
static inline void shell(const char *command)
{
    unsetenv("LD_PRELOAD");
    OK(system(command)); /* NOLINT(cert-env33-c) */
}

#endif
