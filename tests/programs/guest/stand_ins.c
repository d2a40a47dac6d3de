/* A program that stands in for functions of the C library, to bring about what is otherwise rare. */
#include "guest.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

__typeof__(calloc) __libc_calloc;

static _Thread_local void *next_allocation;

void *calloc(size_t nmemb, size_t size)
{
    void *memory = next_allocation;
    next_allocation = NULL;
    return memory != NULL ? memory : __libc_calloc(nmemb, size);
}

/* The first context is still current when it has gone, and the second, on another GPU, gets its handle. */
SCENARIO(reuses_a_context_handle)
{
    CUcontext first = NULL;
    CUcontext second = NULL;
    OK(cuInit(0));
    OK(cuCtxCreate(&first, NULL, 0, 0));
    OK(cuCtxPushCurrent(first));
    OK(cuCtxSynchronize());
    OK(cuCtxDestroy(first));
    next_allocation = first;
    OK(cuCtxCreate(&second, NULL, 0, 1));
    REQUIRE(second == first);
    OK(cuCtxSynchronize());
}

struct start {
    void *(*run)(void *);
    void *argument;
};

static int threads_made;
static int threads_started;

static void *start_slowly(void *data)
{
    const struct start start = *(struct start *)data;
    free(data);
    usleep(100000);
    raise_flag(&threads_started);
    return start.run(start.argument);
}

/* A sanitizer's does the same, and holds its allocator's lock meanwhile. */
int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    struct start *start = malloc(sizeof *start);
    REQUIRE(start != NULL);
    *start = (struct start){start_routine, arg};
    raise_flag(&threads_made);
    return create(newthread, attr, start_slowly, start);
}

SCENARIO(forks_after_its_first_call)
{
    api_call();
    pid_t child = fork();
    if (child == 0) {
        _exit(threads_made - threads_started);
    }
    printf("%d threads, of which %d were starting\n", threads_made, WEXITSTATUS(status_of(child)));
}

const char *gnu_get_libc_version(void)
{
    const char *claimed = getenv("GLIBC_VERSION");
    return claimed != NULL ? claimed : ((__typeof__(gnu_get_libc_version) *)dlsym(RTLD_NEXT, __func__))();
}

/* Each of these calls has every thread do the same, by a signal. */
SCENARIO(sets_its_ids)
{
    api_call();
    OK(setgid(getgid()));
    OK(setuid(getuid()));
    api_call();
    shell("grep -c ' r-xp .*/libc[.-]' /proc/$PPID/maps");
}
