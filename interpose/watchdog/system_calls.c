#include "interpose/watchdog/system_calls.h"

#include "include/array.h"
#include "interpose/base/readable.h"

#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>

enum {
    MOST_POLLED_FILES = 8
};

enum first_argument {
    OTHER,
    DESCRIPTOR,
    POLL_LIST,
};

/* clang-format off */
#define CALL(name, argument) {#name, SYS_##name, argument}
#define ON_FILE(name) {#name, SYS_##name, DESCRIPTOR}
#define PLAIN(name) {#name, SYS_##name, OTHER}

/* Those that can keep a thread waiting. */
static const struct {
    const char *name;
    int number;
    enum first_argument argument;
} calls[] = {
    ON_FILE(read), ON_FILE(readv), ON_FILE(pread64), ON_FILE(preadv), ON_FILE(preadv2),
    ON_FILE(write), ON_FILE(writev), ON_FILE(pwrite64), ON_FILE(pwritev), ON_FILE(pwritev2),
    ON_FILE(ioctl), ON_FILE(fcntl), ON_FILE(flock), ON_FILE(fsync), ON_FILE(fdatasync), ON_FILE(ftruncate),
    ON_FILE(fallocate), ON_FILE(fstat), ON_FILE(lseek), ON_FILE(close), ON_FILE(getdents64),
    ON_FILE(sendfile), ON_FILE(splice), ON_FILE(copy_file_range), ON_FILE(io_uring_enter),
    ON_FILE(accept), ON_FILE(accept4), ON_FILE(connect), ON_FILE(recvfrom), ON_FILE(recvmsg),
    ON_FILE(recvmmsg), ON_FILE(sendto), ON_FILE(sendmsg), ON_FILE(sendmmsg), ON_FILE(epoll_pwait),
    ON_FILE(mq_timedreceive), ON_FILE(mq_timedsend), CALL(ppoll, POLL_LIST),
    PLAIN(pselect6), PLAIN(futex), PLAIN(nanosleep), PLAIN(clock_nanosleep), PLAIN(sched_yield),
    PLAIN(restart_syscall), PLAIN(rt_sigsuspend), PLAIN(rt_sigtimedwait), PLAIN(wait4), PLAIN(waitid),
    PLAIN(clone), PLAIN(execve), PLAIN(openat), PLAIN(newfstatat), PLAIN(statx), PLAIN(statfs),
    PLAIN(faccessat), PLAIN(mkdirat), PLAIN(unlinkat), PLAIN(readlinkat), PLAIN(sync),
    PLAIN(mmap), PLAIN(munmap), PLAIN(mremap), PLAIN(mprotect), PLAIN(madvise), PLAIN(mlock), PLAIN(msync),
    PLAIN(brk), PLAIN(semop), PLAIN(semtimedop), PLAIN(msgrcv), PLAIN(msgsnd), PLAIN(io_getevents),
    PLAIN(process_vm_readv), PLAIN(process_vm_writev), PLAIN(getrandom),
#ifdef SYS_poll /* newer processors have only the successors of these */
    CALL(poll, POLL_LIST), ON_FILE(epoll_wait), PLAIN(select), PLAIN(pause), PLAIN(vfork), PLAIN(open),
    PLAIN(stat), PLAIN(lstat), PLAIN(access), PLAIN(mkdir), PLAIN(rename), PLAIN(unlink), PLAIN(readlink),
#endif
};
/* clang-format on */

static void name_polled_files(pid_t thread, const struct task_position *position, struct system_call *call)
{
    struct pollfd entry;
    for (size_t i = 0; i < position->arguments[1] && i < MOST_POLLED_FILES; i++) {
        if (readable_copy(&entry, position->arguments[0] + i * sizeof entry, sizeof entry) == sizeof entry) {
            task_append_file(thread, entry.fd, call->file, sizeof call->file);
        }
    }
}

void system_call_describe(pid_t thread, const struct task_position *position, struct system_call *call)
{
    *call = (struct system_call){0};
    if (position->call <= TASK_NO_CALL) {
        return;
    }
    size_t i = 0;
    while (i < ARRAY_LENGTH(calls) && calls[i].number != position->call) {
        i++;
    }
    if (i == ARRAY_LENGTH(calls)) {
        snprintf(call->name, sizeof call->name, "syscall_%ld", position->call);
        return;
    }
    snprintf(call->name, sizeof call->name, "%s", calls[i].name);
    if (calls[i].argument == DESCRIPTOR) {
        task_append_file(thread, (int)position->arguments[0], call->file, sizeof call->file);
    } else if (calls[i].argument == POLL_LIST) {
        name_polled_files(thread, position, call);
    }
}
