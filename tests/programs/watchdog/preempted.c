/* Keeps the main thread inside the watchdog's handler, where every signal is blocked, for one look at it. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static _Atomic enum {
    OUTSIDE,
    INSIDE,
    SEEN,
    RELEASED
} stage;

static int is_in_handler(void)
{
    sigset_t blocked;
    return gettid() == getpid() && sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 &&
           sigismember(&blocked, SIGUSR1);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t process_vm_readv(pid_t pid, const struct iovec *to, unsigned long to_count, const struct iovec *from,
                         unsigned long from_count, unsigned long flags)
{
    if (stage == OUTSIDE && is_in_handler()) {
        for (stage = INSIDE; stage != RELEASED;) {
        }
    }
    return syscall(SYS_process_vm_readv, pid, to, to_count, from, from_count, flags);
}

static void note_look(void)
{
    if (stage == INSIDE) {
        stage = SEEN;
    } else if (stage == SEEN) {
        stage = RELEASED;
        mkdir("preempted", 0700);
    }
}

int open(const char *file, int oflag, ...)
{
    char status[64];
    snprintf(status, sizeof status, "/proc/self/task/%d/status", (int)getpid());
    if (strcmp(file, status) == 0) {
        note_look();
    }
    return (int)syscall(SYS_openat, AT_FDCWD, file, oflag, 0600);
}
