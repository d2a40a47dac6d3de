/* Programs that crash or exit, with every kind of handler. They print the same whether traced or not. */
#include "rig.h"

#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int zero;
static int *volatile nowhere = (int *)16;
static void (*volatile no_function)(void);
static sigjmp_buf recovery;

APART static void crash(const char *how)
{
    if (strcmp(how, "SEGV") == 0) {
        *nowhere = 1; /* SEGV */
    } else if (strcmp(how, "FPE") == 0) {
        zero = getpid() / zero; /* FPE */
    } else if (strcmp(how, "ILL") == 0) {
        __builtin_trap(); /* ILL */
    } else if (strcmp(how, "BUS") == 0) {
        volatile char *past_end = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
        zero = *past_end == 0; /* BUS */
    } else if (strcmp(how, "NULL_CALL") == 0) {
        no_function(); /* NULL_CALL */
    } else {
        abort(); /* ABRT */
    }
    puts("survived");
}

static void describe(int signal)
{
    struct sigaction action;
    sigaction(signal, NULL, &action);
    printf("%d: %s, flags %x, blocks %d\n", signal, action.sa_handler == SIG_DFL ? "default" : "handled",
           (unsigned)action.sa_flags, sigismember(&action.sa_mask, SIGUSR1));
    fflush(stdout);
}

static void only_return(int signal)
{
    void *frames[64];
    printf("%d frames\n", backtrace(frames, 64));
    describe(signal);
}

static void reset(int number)
{
    REQUIRE(signal(number, SIG_DFL) == reset);
    describe(number);
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    describe(number);
}

static void recover(int signal)
{
    siglongjmp(recovery, signal);
}

static void leave(int signal)
{
    _exit(signal); /* LEAVE */
}

static void install(const char *style, int signal)
{
    static const struct {
        const char *name;
        void (*handler)(int);
        unsigned flags;
    } styles[] = {
        {"one_shot", only_return, SA_RESETHAND}, {"reset", reset, 0},     {"raise_later", raise_again, 0},
        {"raise_now", raise_again, SA_NODEFER},  {"recover", recover, 0}, {"leave", leave, 0}};
    for (size_t i = 0; i < sizeof styles / sizeof *styles; i++) {
        if (strcmp(styles[i].name, style) == 0) {
            sigaction(signal,
                      &(struct sigaction){.sa_handler = styles[i].handler, .sa_flags = (int)styles[i].flags},
                      NULL);
        }
    }
}

/* Arguments: how to crash, the style of SIGSEGV's handler, and whether it is installed `early`. */
SCENARIO(crashes)
{
    install(arguments[2] != NULL ? arguments[1] : "", SIGSEGV);
    make_progress();
    describe(SIGSEGV);
    install(arguments[2] == NULL ? arguments[1] : "", SIGSEGV);
    describe(SIGSEGV);
    if (sigsetjmp(recovery, 1) == 0) {
        crash(arguments[0]);
    }
}

/* Prints what a debugger, or a core file, has of the signal that ends the child. */
SCENARIO(watched_crash)
{
    pid_t child = fork();
    if (child == 0) {
        OK(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
        make_progress();
        crash("SEGV");
    }
    int status = 0;
    siginfo_t info = {0};
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        ptrace(PTRACE_GETSIGINFO, child, NULL, &info);
        ptrace(PTRACE_CONT, child, NULL, (long)WSTOPSIG(status));
    }
    printf("signal %d, code %d, address %p\n", WTERMSIG(status), info.si_code, info.si_addr);
}

static void exit_in_handler(int signal)
{
    exit(signal);
}

SCENARIO(exits)
{
    make_progress();
    if (vfork() == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        _exit(1);
    }
    if (strcmp(arguments[0], "EXIT") == 0) {
        exit(5); /* EXIT */
    }
    if (strcmp(arguments[0], "QUICK") == 0) {
        _Exit(6); /* QUICK */
    }
    signal(SIGTERM, strcmp(arguments[0], "HANDLER") == 0 ? exit_in_handler : SIG_DFL);
    raise(SIGTERM);
}

SCENARIO(has_exit_as_handler)
{
    make_progress();
    signal(SIGTERM, _exit);
    signal(SIGTERM, signal(SIGTERM, SIG_IGN));
    describe(SIGTERM);
    raise(SIGTERM);
}

static void *crash_in_thread(void *unused)
{
    crash("ABRT");
    return unused;
}

/* Untraced, the process would be gone before the main thread could leave. */
SCENARIO(exits_after_a_crash)
{
    make_progress();
    REQUIRE(!crash_is_noted());
    start_thread("crasher", crash_in_thread);
    while (!crash_is_noted()) {
    }
    _exit(0);
}
