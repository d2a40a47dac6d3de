#include "analyze/launch/child.h"

#include "analyze/base/text.h"
#include "analyze/launch/descendants.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_EXECUTE = 126,
    NOT_FOUND = 127,
    KILLED_BY_SIGNAL = 128,
    LIMIT_CHECK_NS = 200000000,
};

/* Schedulers send the user signals to warn of a time limit. */
static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

/* What we inherited, and so what the command must inherit. */
struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

static void take_signals(sigset_t *awaited, struct signal_state *original)
{
    sigemptyset(awaited);
    sigaddset(awaited, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
        sigaddset(awaited, passed_on[i]);
    }
    sigprocmask(SIG_BLOCK, awaited, &original->mask);
    /* While SIGCHLD is ignored, the kernel discards exit codes. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original->on_child);
}

static void restore_signals(const struct signal_state *original)
{
    sigaction(SIGCHLD, &original->on_child, NULL);
    sigprocmask(SIG_SETMASK, &original->mask, NULL);
}

/* Returns 0 or an errno. The pipe closes on exec, so anything read from it is the reason why that failed. */
static int start(char *const *command, char *const *environment, const struct signal_state *original,
                 pid_t *child)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0) {
        return errno;
    }
    *child = fork();
    int cause = *child < 0 ? errno : 0;
    if (*child == 0) {
        restore_signals(original);
        execvpe(command[0], command, environment);
        cause = errno;
        _exit(write(report[1], &cause, sizeof cause) < 0 ? CANNOT_EXECUTE : 0);
    }
    close(report[1]);
    if (*child > 0 && read(report[0], &cause, sizeof cause) > 0) {
        waitpid(*child, NULL, 0);
    }
    close(report[0]);
    return cause;
}

/* Adopted orphans are reaped too, or a script that waits for one to vanish would wait for ever. */
static bool has_ended(pid_t child, int *status, GHashTable *spared)
{
    pid_t reaped = 0;
    while ((reaped = waitpid(spared ? -1 : child, status, WNOHANG)) > 0 && reaped != child) {
        g_hash_table_remove(spared, GSIZE_TO_POINTER(reaped));
    }
    return reaped != 0;
}

static void wait_for(pid_t child, const sigset_t *awaited, const struct child_limit *limit,
                     GHashTable *spared, struct child_outcome *outcome)
{
    int status = 0;
    while (!has_ended(child, &status, spared)) {
        if (limit && limit->expired(limit->data)) {
            outcome->expired = true;
            descendants_end(spared);
            return;
        }
        siginfo_t info;
        const struct timespec pause = {.tv_nsec = LIMIT_CHECK_NS};
        int received = sigtimedwait(awaited, &info, limit ? &pause : NULL);
        /* The terminal sends Ctrl-C to the command too, and a second one makes mpirun give up cleaning. */
        bool from_keyboard = (received == SIGINT || received == SIGQUIT) && info.si_code == SI_KERNEL;
        if (received > 0 && received != SIGCHLD && !from_keyboard) {
            kill(child, received);
        }
    }
    outcome->status = WIFSIGNALED(status) ? KILLED_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

struct child_outcome child_run(char *const *command, char *const *environment,
                               const struct child_limit *limit)
{
    g_autoptr(GHashTable) spared = limit ? descendants_adopt() : NULL;
    sigset_t awaited;
    struct signal_state original;
    take_signals(&awaited, &original);

    pid_t child = 0;
    int cause = start(command, environment, &original, &child);
    struct child_outcome outcome = {.started = cause == 0};
    if (outcome.started) {
        wait_for(child, &awaited, limit, spared, &outcome);
    } else {
        print_diagnostic("cannot run %s: %s", command[0], g_strerror(cause));
        outcome.status = cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    }
    /* The signal that ended the command may still be pending here. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0) {
    }
    restore_signals(&original);
    return outcome;
}
