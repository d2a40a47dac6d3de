#include "interpose/base/loader_error.h"

#include "interpose/base/memory.h"

#include <dlfcn.h>

/* In a program's first libraries, thread-local variables lie the same distance apart in every thread. */
static THREAD_LOCAL void *landmark;
static uintptr_t distance;

/* Before 2.34, glibc keeps the error out of reach, and the landmark stands in for it. */
static void **error_of_thread(void)
{
    return (void **)((uintptr_t)&landmark + __atomic_load_n(&distance, __ATOMIC_RELAXED));
}

__attribute__((constructor)) static void find_error(void)
{
    void *error = dlvsym(RTLD_NEXT, "__libc_dlerror_result", "GLIBC_PRIVATE");
    if (error != NULL) {
        __atomic_store_n(&distance, (uintptr_t)error - (uintptr_t)&landmark, __ATOMIC_RELAXED);
    }
    dlerror();
}

void *loader_error_set_aside(void)
{
    void *error = *error_of_thread();
    *error_of_thread() = NULL;
    return error;
}

void loader_error_put_back(void *error)
{
    /* The first call gives the text, and the second frees it. */
    if (dlerror() != NULL) {
        dlerror();
    }
    *error_of_thread() = error;
}
