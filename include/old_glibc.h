/* What glibc 2.28 and its kernel headers lack. The build includes this first in every file. */
#ifndef P2PTRACE_OLD_GLIBC_H
#define P2PTRACE_OLD_GLIBC_H

#include <features.h>

#if !__GLIBC_PREREQ(2, 32)
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline const char *sigabbrev_np(int number)
{
#define NAMED(name) [SIG##name] = #name
    static const char *const names[] = {
        NAMED(HUP),  NAMED(INT),    NAMED(QUIT), NAMED(ILL),  NAMED(TRAP),   NAMED(ABRT), NAMED(BUS),
        NAMED(FPE),  NAMED(KILL),   NAMED(USR1), NAMED(SEGV), NAMED(USR2),   NAMED(PIPE), NAMED(ALRM),
        NAMED(TERM), NAMED(STKFLT), NAMED(CHLD), NAMED(CONT), NAMED(STOP),   NAMED(TSTP), NAMED(TTIN),
        NAMED(TTOU), NAMED(URG),    NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH),
        NAMED(POLL), NAMED(PWR),    NAMED(SYS),
    };
#undef NAMED
    return (size_t)number < sizeof names / sizeof names[0] ? names[number] : NULL;
}

#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426 /* on every processor */
#endif
#endif

#if !__GLIBC_PREREQ(2, 30)
static inline pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

static inline ssize_t getdents64(int folder, void *entries, size_t bytes)
{
    return syscall(SYS_getdents64, folder, entries, bytes);
}
#endif

#endif
