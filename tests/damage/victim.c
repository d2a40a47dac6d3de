/*
 * Usage: victim FILE PHASE NANOSECONDS. Has the kernel send it SIGKILL that long after the phase begins, and
 * keeps in FILE how many calls each thread has seen return. Every memset's value is that number, so a trace
 * shows its gaps.
 */
#include "../programs/recorder/scenarios.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    THREADS = 4,
    CALLS_BEFORE_EXIT = 1000, /* by each thread */
    CALLS_TO_WRAP = 12000,    /* a journal of 1 MiB, by one */
};

struct progress {
    uint64_t thread;
    uint64_t returned;
};

static const char *phase;
static long delay_ns;
static CUcontext context;
static CUdeviceptr memory;
static __thread volatile struct progress *progress;

static void count(CUresult result)
{
    OK(result);
    progress->returned++;
}

static bool is_phase(const char *name)
{
    return strcmp(phase, name) == 0;
}

/* A timer needs no core of its own, so on a busy machine it is more exact than another process. */
static void begin_phase(const char *name)
{
    timer_t timer;
    struct itimerspec once = {.it_value = {delay_ns / 1000000000, delay_ns % 1000000000}};
    if (is_phase(name)) {
        REQUIRE(timer_create(CLOCK_MONOTONIC,
                             &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                             &timer) == 0);
        REQUIRE(timer_settime(timer, 0, &once, NULL) == 0);
    }
}

static void poll_until_done(CUstream stream)
{
    for (CUresult result = CUDA_ERROR_NOT_READY; result == CUDA_ERROR_NOT_READY; progress->returned++) {
        result = cuStreamQuery(stream);
    }
}

static void *work(void *own)
{
    progress = own;
    progress->thread = (uint64_t)gettid();
    CUstream stream = NULL;
    count(cuCtxSetCurrent(context));
    count(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (long round = 0; !is_phase("exit") || round < CALLS_BEFORE_EXIT; round++) {
        count(cuMemsetD32Async(memory, (unsigned)progress->returned, 1, stream));
        if (is_phase("polls")) {
            poll_until_done(stream);
        } else if (round == CALLS_TO_WRAP) {
            begin_phase("wrap");
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    phase = argv[2];
    delay_ns = number(argv[3]);
    struct progress *all =
        mmap(NULL, THREADS * sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
    REQUIRE(all != MAP_FAILED);
    progress = all;
    progress->thread = (uint64_t)gettid();

    begin_phase("start");
    count(cuInit(0));
    count(cuDevicePrimaryCtxRetain(&context, 0));
    count(cuCtxSetCurrent(context));
    count(cuMemAlloc(&memory, sizeof(unsigned)));
    pthread_t threads[THREADS];
    for (int i = 1; i < THREADS; i++) {
        REQUIRE(pthread_create(&threads[i], NULL, work, &all[i]) == 0);
    }
    begin_phase("polls");
    work(all);
    for (int i = 1; i < THREADS; i++) {
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    }
    begin_phase("exit");
    return 0;
}
