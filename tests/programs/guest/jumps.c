/* A program whose timeout lands while the library grows its journal, and so holds its lock. */
#include "guest.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>

enum {
    CALLS = 20000 /* enough for the journal to grow */
};

static _Thread_local bool is_armed;
static sigjmp_buf timeout;

int posix_fallocate(int fd, off_t offset, off_t len)
{
    if (is_armed) {
        is_armed = false;
        raise(SIGALRM);
    }
    return ftruncate(fd, offset + len) == 0 ? 0 : errno;
}

static void jump_out(int signal)
{
    siglongjmp(timeout, signal);
}

static void jump_within(int signal)
{
    sigjmp_buf inside;
    if (sigsetjmp(inside, 1) == 0) {
        siglongjmp(inside, signal);
    }
}

static void end_thread(int signal)
{
    (void)signal;
    pthread_exit(NULL); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do it all the same */
}

static void *call_on(void *unused)
{
    call_many(CALLS);
    return unused;
}

static void *call_until_timeout(void *unused)
{
    static char stack[1 << 16];
    OK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    api_call();
    if (sigsetjmp(timeout, 1) == 0) {
        is_armed = true;
        call_many(CALLS);
    }
    join(start(call_on, NULL));
    return unused;
}

/* out|within|exit FLAGS */
SCENARIO(times_out)
{
    const struct sigaction action = {.sa_handler = strcmp(arguments[0], "out") == 0      ? jump_out
                                                   : strcmp(arguments[0], "within") == 0 ? jump_within
                                                                                         : end_thread,
                                     .sa_flags = (int)strtoul(arguments[1], NULL, 0)};
    OK(sigaction(SIGALRM, &action, NULL));
    join(start(call_until_timeout, NULL));
    call_on(NULL);
}
