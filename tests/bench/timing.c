#include "timing.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    FRAMES = 10,
    MOST_THREADS = 16
};

struct worker {
    const struct operation *operation;
    pthread_barrier_t *start;
    double elapsed_ns;
};

static _Thread_local int depth_seen;

static void find_depth(int unused)
{
    (void)unused;
    void *frames[4 * FRAMES];
    depth_seen = backtrace(frames, sizeof frames / sizeof *frames);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static void descend(int levels, void (*run)(int), int count)
{
    if (levels == 0) {
        run(count);
    } else {
        descend(levels - 1, run, count);
    }
    __asm__ volatile("");
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

__attribute__((noinline)) static double measure(int levels, void (*run)(int), int rounds)
{
    double start = now_ns();
    for (int round = 0; round < rounds; round++) {
        descend(levels, run, 1 + round % MOST_COUNT);
    }
    return now_ns() - start;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    const struct operation *operation = worker->operation;
    measure(0, find_depth, 1);
    int levels = FRAMES - depth_seen;
    if (levels < 0) {
        abort();
    }
    measure(levels, operation->run, operation->rounds > 1);
    pthread_barrier_wait(worker->start);
    worker->elapsed_ns = measure(levels, operation->run, operation->rounds);
    return NULL;
}

/* The slowest thread's. */
static double elapsed_ns(const struct operation *operation)
{
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, operation->threads > 0 ? (unsigned)operation->threads : 1);
    struct worker workers[MOST_THREADS] = {{operation, &start, 0}};
    pthread_t threads[MOST_THREADS];
    if (operation->threads == 0) {
        work(workers);
    }
    for (int i = 0; i < operation->threads; i++) {
        workers[i] = (struct worker){operation, &start, 0};
        if (pthread_create(&threads[i], NULL, work, &workers[i]) != 0) {
            abort();
        }
    }
    double slowest = operation->threads == 0 ? workers[0].elapsed_ns : 0;
    for (int i = 0; i < operation->threads; i++) {
        pthread_join(threads[i], NULL);
        slowest = workers[i].elapsed_ns > slowest ? workers[i].elapsed_ns : slowest;
    }
    pthread_barrier_destroy(&start);
    return slowest;
}

void time_operations(const struct operation *operations, size_t count, char **names)
{
    for (; *names != NULL; names++) {
        for (const struct operation *operation = operations; operation < operations + count; operation++) {
            if (strcmp(*names, operation->name) == 0) {
                int calls = operation->rounds * operation->calls;
                printf("timed %s %.1f %d\n", *names, elapsed_ns(operation) / calls,
                       calls * (operation->threads > 0 ? operation->threads : 1));
            }
        }
    }
}
