/* Times calls ten frames deep. */
#ifndef P2PTRACE_BENCH_TIMING_H
#define P2PTRACE_BENCH_TIMING_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SITES = 4,
    MOST_COUNT = 8
};

#define FOUR_TIMES(call)                                                                                     \
    call;                                                                                                    \
    call;                                                                                                    \
    call;                                                                                                    \
    call

/* Each function holds several sites, and keeps its last call from becoming a jump. */
#define OPERATION(name, call)                                                                                \
    __attribute__((noinline)) static void name(int count)                                                    \
    {                                                                                                        \
        FOUR_TIMES(call);                                                                                    \
        __asm__ volatile("" : : "r"(count));                                                                 \
    }

struct operation {
    const char *name;
    void (*run)(int count); /* the count goes from 1 to MOST_COUNT in turn */
    int calls;              /* in one run */
    int rounds;             /* if more than one, another goes before them untimed */
    int threads;            /* 0 for the main thread */
};

/* Prints each name, the nanoseconds that one call takes, and the number of calls timed. */
void time_operations(const struct operation *operations, size_t count, char **names);

#ifdef __cplusplus
}
#endif

#endif
