#include "analyze/doctor/isolation.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAUSE_MICROSECONDS = 2000,
    SECONDS_TO_DIE = 5
};

static bool ends_within(pid_t child, double seconds, int *status)
{
    g_autoptr(GTimer) timer = g_timer_new();
    while (waitpid(child, status, WNOHANG) == 0) {
        if (g_timer_elapsed(timer, NULL) > seconds) {
            return false;
        }
        g_usleep(PAUSE_MICROSECONDS);
    }
    return true;
}

static struct isolation await(pid_t child, double seconds)
{
    struct isolation isolation = {ENDING_DIED, ""};
    int status = 0;
    if (!ends_within(child, seconds, &status)) {
        kill(child, SIGKILL);
        /* One that is stuck inside the kernel cannot be ended, and must not hold up the rest. */
        bool has_ended = ends_within(child, SECONDS_TO_DIE, &status);
        isolation.ending = ENDING_TIMED_OUT;
        g_snprintf(isolation.how, sizeof isolation.how, "did not finish in %g s%s", seconds,
                   has_ended ? "" : ", and its process could not be ended");
    } else if (WIFSIGNALED(status)) {
        g_snprintf(isolation.how, sizeof isolation.how, "was ended by signal %d", WTERMSIG(status));
    } else if (WEXITSTATUS(status) != 0) {
        g_snprintf(isolation.how, sizeof isolation.how, "exited with code %d", WEXITSTATUS(status));
    } else {
        isolation.ending = ENDING_FINISHED;
    }
    return isolation;
}

static struct isolation not_started(void)
{
    struct isolation isolation = {ENDING_NOT_STARTED, ""};
    g_snprintf(isolation.how, sizeof isolation.how, "could not get a process: %s", g_strerror(errno));
    return isolation;
}

struct isolation isolate(void (*work)(void *state), void *state, size_t bytes, double seconds)
{
    void *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return not_started(); /* cppcheck-suppress memleak ; it takes MAP_FAILED for a mapping */
    }
    memcpy(shared, state, bytes);
    /* While SIGCHLD is ignored, the kernel discards exit codes. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* Whatever the driver prints stays out of the report. */
        dup2(STDERR_FILENO, STDOUT_FILENO);
        if (getppid() == parent) {
            work(shared);
        }
        _exit(0);
    }
    struct isolation isolation = child < 0 ? not_started() : await(child, seconds);
    memcpy(state, shared, bytes);
    munmap(shared, bytes);
    return isolation;
}
