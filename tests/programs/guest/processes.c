/* Children, and the start and end of a process. */
#include "guest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>

SCENARIO(calls)
{
    call_many(number(arguments[0]));
    puts("done");
}

static void run_vforked(char **command)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Vfork): as shells and Python do */
        signal(SIGSEGV, SIG_DFL);
        execv(command[0], command);
        _exit(9);
    }
    printf("vfork %#x\n", status_of(child));
}

/* PROGRAM: three children make two calls each, and two cannot start. */
SCENARIO(spawns)
{
    char *command[] = {arguments[0], (char[]){"calls"}, (char[]){"2"}, NULL};
    char *missing[] = {(char[]){"./missing"}, NULL};
    char line[4096];
    pid_t child = 0;
    api_start();
    api_call();
    run_vforked(command);
    run_vforked(missing);
    OK(posix_spawn(&child, command[0], NULL, NULL, command, environ));
    printf("posix_spawn %#x\n", status_of(child));
    printf("posix_spawn %d\n", posix_spawn(&child, missing[0], NULL, NULL, missing, environ));
    snprintf(line, sizeof line, "'%s' calls 2; exit 4", command[0]);
    printf("system %#x\n", system(line)); /* NOLINT(cert-env33-c) */
    api_call();
    api_end();
}

static pid_t child_of_callback;

static void fork_here(void)
{
    child_of_callback = fork();
}

/* The child returns through a call that only its parent has on record. */
SCENARIO(forks_inside_a_call)
{
    api_start();
    api_call_back(fork_here);
    api_call();
    if (child_of_callback == 0) {
        _exit(3);
    }
    printf("%#x\n", status_of(child_of_callback));
    api_end();
}

SCENARIO(exits_quickly)
{
    call_many(2);
    printf("never flushed");
    _exit(6);
}

static void exit_here(void)
{
    api_call();
    api_end();
    exit(5);
}

SCENARIO(exits_inside_a_call)
{
    api_start();
    printf("flushed");
    api_call_back(exit_here);
}

static void end_late(void)
{
    api_call();
    api_end();
    puts("ended");
}

SCENARIO(ends_in_a_handler)
{
    api_start();
    OK(atexit(end_late));
}

SCENARIO(closes_everything)
{
    api_call();
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        close(descriptor);
    }
    FILE *files[3];
    for (size_t i = 0; i < 3; i++) {
        REQUIRE((files[i] = fopen("own", "a")) != NULL && fileno(files[i]) == (int)i);
    }
    call_many(20000);
    fputs("mine\n", files[2]);
}

SCENARIO(lists_descriptors)
{
    api_call();
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder != NULL);
    for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        printf("%s ", entry->d_name);
    }
    closedir(folder);
}

static void report(int result)
{
    printf("%d\n", result == 0 ? 0 : errno);
}

static void count_threads(void)
{
    shell("ls /proc/$PPID/task | wc -l >threads");
}

SCENARIO(changes_namespaces)
{
    api_call();
    int mounts = open("/proc/self/ns/mnt", O_RDONLY);
    report(setns(mounts, 0));
    OK(chdir(arguments[0]));
    report(unshare(CLONE_NEWUSER));
    report(setns(-1, CLONE_NEWUSER));
    api_call();
    count_threads();
}

SCENARIO(drops_root)
{
    api_call();
    report(setgid(65534));
    report(setuid(65534));
    call_many(20000);
}

static rlim_t address_space_in_use(void)
{
    char pages[32] = "";
    FILE *sizes = fopen("/proc/self/statm", "r");
    REQUIRE(sizes != NULL && fgets(pages, sizeof pages, sizes) != NULL);
    fclose(sizes);
    return (rlim_t)number(pages) * (rlim_t)getpagesize();
}

/* KIND AMOUNT CALLS_BEFORE: memory is so many KiB beyond what is in use. */
SCENARIO(is_limited)
{
    puts("started");
    call_many(number(arguments[2]));
    rlim_t limit = (rlim_t)number(arguments[1]);
    int resource = strcmp(arguments[0], "files") == 0 ? RLIMIT_NOFILE : RLIMIT_NPROC;
    if (strcmp(arguments[0], "memory") == 0) {
        resource = RLIMIT_AS;
        limit = address_space_in_use() + limit * 1024;
    } else if (resource == RLIMIT_NPROC && geteuid() == 0) {
        OK(setreuid(65534, 0)); /* the limit counts for the real user, and never for root */
    }
    OK(setrlimit(resource, &(struct rlimit){limit, limit}));
    call_many(20000);
    puts("done");
}

/* BEFORE COMMAND AFTER: so many calls on each side of something that is done to the trace. */
SCENARIO(is_disturbed)
{
    api_start();
    call_many(number(arguments[0]));
    shell(arguments[1]);
    call_many(number(arguments[2]));
    api_end();
    puts("done");
}
