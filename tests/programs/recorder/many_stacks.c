/* A program with far more stacks than the library has memory for. */
#include "scenarios.h"

#include <pthread.h>
#include <string.h>

enum {
    THREADS = 16
};

static unsigned levels;
static pthread_barrier_t all_done;

/* Each bit of the path picks one of two return addresses. */
__attribute__((noinline)) static int descend(unsigned path, unsigned level) /* NOLINT(misc-no-recursion) */
{
    volatile int result = 0;
    if (level == 0) {
        int version = 0;
        OK(cuDriverGetVersion(&version));
    } else if (path % 2 == 0) {
        result = descend(path / 2, level - 1) + 1;
    } else {
        result = descend(path / 2, level - 1) * 3;
    }
    return result;
}

static void *take_every_path(void *unused)
{
    for (unsigned path = 0; path < 1U << levels; path++) {
        descend(path, levels);
    }
    pthread_barrier_wait(&all_done);
    return unused;
}

/* LEVELS: prints the KiB of private memory that it ends with. */
SCENARIO(has_many_stacks)
{
    pthread_t threads[THREADS];
    levels = (unsigned)number(arguments[0]);
    OK(pthread_barrier_init(&all_done, NULL, THREADS));
    for (size_t i = 0; i < THREADS; i++) {
        OK(pthread_create(&threads[i], NULL, take_every_path, NULL));
    }
    for (size_t i = 0; i < THREADS; i++) {
        OK(pthread_join(threads[i], NULL));
    }
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status != NULL);
    for (char line[256]; fgets(line, sizeof line, status) != NULL;) {
        if (strncmp(line, "RssAnon:", strlen("RssAnon:")) == 0) {
            printf("%ld\n", number(line + strlen("RssAnon:")));
        }
    }
    fclose(status);
}
