/* Programs that stall, for the samples that they leave. */
#include "rig.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int never;
static int fifo;
static int arrivals;

static void arrive(void)
{
    __atomic_fetch_add(&arrivals, 1, __ATOMIC_RELEASE);
}

static void rest(void)
{
    usleep(20000);
}

static void wait_for_kill(void)
{
    while (!never) {
        pause();
    }
}

APART static void loop_in_own_code(void)
{
    /* clang-format off */
    while (!never) {} /* OWN_LOOP */
    /* clang-format on */
}

/* Leaves return addresses where the next call has its variables. */
APART static int litter_stack(int depth) /* NOLINT(misc-no-recursion) */
{
    int result = depth == 0 ? never : litter_stack(depth - 1);
    return result + never;
}

APART static void read_fifo(void)
{
    char buffer[300000];
    REQUIRE(read(fifo, buffer, sizeof buffer) > 0); /* READ */
}

static void *reader(void *unused)
{
    litter_stack(200);
    arrive();
    read_fifo();
    return never ? &fifo : unused;
}

static void *poller(void *unused)
{
    struct pollfd entry = {.fd = fifo, .events = POLLIN};
    arrive();
    REQUIRE(poll(&entry, 1, -1) > 0); /* POLL */
    return unused;
}

static void *locker(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    arrive();
    while (!never) {
        pthread_cond_wait(&condition, &mutex); /* FUTEX */
    }
    return unused;
}

/* A filter that allows every call has nothing to report, so asking for a report waits for ever. */
static void *controller(void *unused)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    int listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                                &(struct sock_fprog){1, &allow});
    struct seccomp_notif report = {0};
    arrive();
    OK(ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &report)); /* IOCTL */
    return unused;
}

static void *napper(void *unused)
{
    arrive();
    /* clang-format off */
    while (!never) { usleep(100); } /* NAP */
    /* clang-format on */
    return unused;
}

static void open_fifo(void)
{
    mkfifo("fifo", S_IRWXU);
    fifo = open("fifo", O_RDWR);
}

/* A sample is taken once, so the threads must be in their places before the stall begins. */
static void await_arrivals(int count)
{
    while (__atomic_load_n(&arrivals, __ATOMIC_ACQUIRE) < count) {
        usleep(1000);
    }
}

SCENARIO(crowd)
{
    open_fifo();
    start_thread("reader", reader);
    start_thread("poller", poller);
    start_thread("locker", locker);
    start_thread("controller", controller);
    start_thread("napper", napper);
    await_arrivals(5);
    make_progress();
    loop_in_own_code();
    REQUIRE(never);
}

SCENARIO(inside_call)
{
    void *memory = NULL;
    OK(cudaMalloc(&memory, 1)); /* INSIDE_CALL */
}

SCENARIO(polls_a_stream)
{
    make_progress();
    while (cudaStreamQuery(0) != cudaErrorInvalidValue) {
        usleep(1000);
    }
}

SCENARIO(busy)
{
    for (;;) {
        make_progress();
        rest();
    }
}

/* The file `ask` makes it ask a question, which is no progress, and `go` ends its stall. */
SCENARIO(recovers)
{
    make_progress();
    while (access("ask", F_OK) != 0) {
        rest();
    }
    int count = 0;
    OK(cudaGetDeviceCount(&count));
    while (access("go", F_OK) != 0) {
        rest();
    }
    busy(arguments);
}

static void *sleeper(void *unused)
{
    wait_for_kill();
    return unused;
}

SCENARIO(many_threads)
{
    for (long i = 0; i < number(arguments[0]); i++) {
        start_thread("sleeper", sleeper);
    }
    go_through_stalls((int)number(arguments[1]), rest);
}

SCENARIO(in_new_library)
{
    make_progress();
    void (*function)(void) = (void (*)(void))dlsym(dlopen(arguments[0], RTLD_NOW), "wait_in_plugin");
    function();
}

static int keep_loader_locked(struct dl_phdr_info *info, size_t size, void *has_lock)
{
    __atomic_store_n((bool *)has_lock, info != NULL && size > 0, __ATOMIC_RELEASE);
    wait_for_kill();
    return 0;
}

static bool has_loader_lock;

static void *iterator(void *unused)
{
    dl_iterate_phdr(keep_loader_locked, &has_loader_lock);
    return unused;
}

/* A call from a new stack takes the library's lock, and then waits for the loader's. */
SCENARIO(holding_locks)
{
    /* From one stack, which needs no lock once it is known, so that no stall comes early. */
    for (volatile int round = 0; !__atomic_load_n(&has_loader_lock, __ATOMIC_ACQUIRE); round++) {
        make_progress();
        if (round == 1) {
            start_thread("iterator", iterator);
        }
        usleep(1000);
    }
    OK(cudaDeviceSynchronize()); /* LOCKED_OUT */
}

SCENARIO(forks)
{
    make_progress();
    pid_t child = fork();
    if (child == 0) {
        go_through_stalls((int)number(arguments[0]), rest);
        make_progress();
        exit(3);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
}
