/* Programs with handlers of their own. */
#include "guest.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/time.h>

static int handled;

static void call_from_handler(int signal)
{
    (void)signal;
    api_call(); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do it all the same */
    raise_flag(&handled);
}

/* Signals land all over the library. The number of calls, which varies, goes to a file. */
SCENARIO(calls_from_handlers)
{
    long calls = 1;
    /* A thread of MPI's own could still be in the handler when MPI ends, so those must inherit a block. */
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    OK(pthread_sigmask(SIG_BLOCK, &timer, NULL));
    api_start();
    OK(pthread_sigmask(SIG_UNBLOCK, &timer, NULL));
    api_call();
    signal(SIGALRM, call_from_handler);
    OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL));
    for (errno = EDOM; read_flag(&handled) < 500; calls++) {
        api_call();
    }
    REQUIRE(errno == EDOM);
    signal(SIGALRM, SIG_IGN);
    api_end();
    FILE *count = fopen("count", "w");
    REQUIRE(count != NULL);
    fprintf(count, "%ld\n", calls + read_flag(&handled));
    fclose(count);
}

static void call_and_exit(int signal)
{
    api_call();
    exit(signal);
}

/* The stack has a guard page, and so many KiB beyond what the signal itself takes. */
SCENARIO(exits_on_a_signal_stack)
{
    const size_t page = (size_t)getpagesize();
    const size_t bytes = (size_t)sysconf(_SC_MINSIGSTKSZ) + (size_t)number(arguments[0]) * 1024;
    char *stack = mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(mprotect(stack, page, PROT_NONE));
    OK(sigaltstack(&(stack_t){.ss_sp = stack + page, .ss_size = bytes}, NULL));
    OK(sigaction(SIGTERM, &(struct sigaction){.sa_handler = call_and_exit, .sa_flags = SA_ONSTACK}, NULL));
    api_call();
    raise(SIGTERM);
}

static char *guarded;
static struct sigaction earlier;

/* As a garbage collector or a virtual machine does. */
static void repair_or_pass_on(int signal, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_addr == guarded) {
        mprotect(guarded, 1, PROT_READ | PROT_WRITE);
        raise_flag(&handled);
    } else {
        sigaction(signal, &earlier, NULL);
    }
}

SCENARIO(lives_on_faults)
{
    api_call();
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = repair_or_pass_on, .sa_flags = SA_SIGINFO},
                 &earlier));
    for (int i = 0; i < 100; i++) {
        OK(mprotect(guarded, 1, PROT_NONE));
        api_call();
        *(volatile char *)guarded = 1;
    }
    printf("%d %d\n", read_flag(&handled), earlier.sa_handler == SIG_DFL);
    fflush(stdout);
    OK(mprotect(guarded, 1, PROT_NONE));
    ((volatile char *)guarded)[1] = 1;
}

SCENARIO(dumps_core)
{
    pid_t child = fork();
    if (child == 0) {
        api_call();
        abort();
    }
    printf("%#x\n", status_of(child));
}

static void note_bus_error(int signal)
{
    (void)signal;
    raise_flag(&handled);
}

/* FLAGS COMMAND: its handler must get the one signal that is its own, and none that the command causes. */
SCENARIO(handles_bus_errors)
{
    struct sigaction action = {.sa_handler = note_bus_error, .sa_flags = (int)strtoul(arguments[0], NULL, 0)};
    api_call();
    OK(sigaction(SIGBUS, &action, NULL));
    shell(arguments[1]);
    call_many(1000);
    raise(SIGBUS);
    OK(sigaction(SIGBUS, NULL, &action));
    printf("%d %d %#x\n", read_flag(&handled), action.sa_handler == note_bus_error, action.sa_flags);
}

static __typeof__(sigaction) *plain_sigaction;
static struct sigaction before_the_last;

static void end_the_chain(int signal)
{
    _exit(signal);
}

static void pass_on_plainly(int signal)
{
    REQUIRE(read_flag(&handled) == 0);
    raise_flag(&handled);
    plain_sigaction(signal, &earlier, NULL);
    raise(signal);
}

static void pass_on(int signal)
{
    sigaction(signal, &before_the_last, NULL);
    raise(signal);
}

/* As with Open MPI, then UCX, which goes straight to the C library, and then Python's faulthandler. */
SCENARIO(chains_bus_handlers)
{
    api_call();
    plain_sigaction = (__typeof__(sigaction) *)dlsym(dlopen("libc.so.6", RTLD_NOW), "sigaction");
    signal(SIGBUS, end_the_chain);
    OK(plain_sigaction(SIGBUS, &(struct sigaction){.sa_handler = pass_on_plainly}, &earlier));
    OK(sigaction(SIGBUS, &(struct sigaction){.sa_handler = pass_on}, &before_the_last));
    raise(SIGBUS);
}
