/* Healthy programs that do something awkward while their stacks are taken. */
#include "rig.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096
};

static const char *plugin;
static void (*wait_in_plugin)(void);

static void spin(void)
{
    for (volatile long i = 0; i < 10000; i++) {
    }
}

static void rest(void)
{
    usleep(1000);
}

static void *enter_plugin(void *unused)
{
    wait_in_plugin();
    return unused;
}

static int hide_unwind_table(struct dl_phdr_info *file, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (size_t i = 0; i < file->dlpi_phnum && strcmp(file->dlpi_name, plugin) == 0; i++) {
        uintptr_t start = file->dlpi_addr + file->dlpi_phdr[i].p_vaddr;
        if (file->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME) {
            OK(mprotect((void *)(start - start % PAGE_BYTES), PAGE_BYTES, PROT_NONE));
        }
    }
    return 0;
}

/* Holds still the instant at which a library is unloaded: its code was just seen, and its tables are gone. */
SCENARIO(loses_a_library)
{
    plugin = arguments[0];
    wait_in_plugin = (void (*)(void))dlsym(dlopen(plugin, RTLD_NOW), "wait_in_plugin");
    dl_iterate_phdr(hide_unwind_table, NULL);
    start_thread("visitor", enter_plugin);
    go_through_stalls(2, rest);
}

static void ignore(int signal)
{
    (void)signal;
}

/* The stack is too small for a signal's frame on many processors, and never used on the others. */
SCENARIO(has_a_stack_for_crashes)
{
    static char stack[2048];
    static const char untouched[sizeof stack];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_ONSTACK}, NULL);
    go_through_stalls(1, spin);
    OK(memcmp(stack, untouched, sizeof stack));
}

/* As Go has, whose own stacks have no room for a signal. */
SCENARIO(has_a_stack_for_signals)
{
    static char stack[65536];
    static const char untouched[sizeof stack];
    OK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    sigaction(SIGURG, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_ONSTACK}, NULL);
    go_through_stalls(1, spin);
    REQUIRE(memcmp(stack, untouched, sizeof stack) != 0);
}

/* A debugger stops the program at any signal that it does not know. */
SCENARIO(is_debugged)
{
    pid_t child = fork();
    if (child == 0) {
        OK(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
        go_through_stalls(1, spin);
        exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (WIFSTOPPED(status)) {
        kill(child, SIGKILL);
    }
    REQUIRE(status == 0);
}

/* As a container's filter does. */
SCENARIO(is_refused)
{
    static const struct {
        const char *name;
        unsigned number;
    } calls[] = {{"process_vm_readv", SYS_process_vm_readv},
                 {"close_range", SYS_close_range},
                 {"rt_tgsigqueueinfo", SYS_rt_tgsigqueueinfo}};
    OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        struct sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 1),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        if (strstr(arguments[0], calls[i].name) != NULL) {
            OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                     &(struct sock_fprog){sizeof filter / sizeof *filter, filter}));
        }
    }
    go_through_stalls(1, spin);
    abort();
}

APART static void sleep_deep(int levels) /* NOLINT(misc-no-recursion): the depth is the point */
{
    if (levels > 0) {
        sleep_deep(levels - 1);
    } else {
        pause();
    }
    spin();
}

static void *sleeper(void *unused)
{
    sleep_deep(100);
    return unused;
}

static void fork_a_caller(void)
{
    pid_t child = fork();
    if (child == 0) {
        make_progress();
        _exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(forks_meanwhile)
{
    for (int i = 0; i < 20; i++) {
        start_thread("sleeper", sleeper);
    }
    go_through_stalls((int)number(arguments[0]), fork_a_caller);
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    OK(getrusage(RUSAGE_SELF, &usage));
    return usage.ru_maxrss;
}

SCENARIO(has_a_long_journal)
{
    for (int i = 0; i < 300000; i++) {
        make_progress();
    }
    long before = peak_kilobytes();
    /* A stall is not sampled until the copy for the one before is finished. */
    glob_t link;
    while (glob("p2ptrace-out/*/*.original", 0, NULL, &link) != 0) {
        rest();
    }
    globfree(&link);
    go_through_stalls(1, rest);
    REQUIRE(peak_kilobytes() < before + 4096);
}
