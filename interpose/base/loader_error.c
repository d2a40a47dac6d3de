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

/* The first call gives the text, and the second frees it. */
static void discard_error(void)
{
    if (dlerror() != NULL) {
        dlerror();
    }
}

/* The variable is glibc's private one, so it must be seen to come and go with an error before it is written.
 */
static bool holds_errors(void *const volatile *variable)
{
    if (*variable != NULL) {
        return false;
    }
    const bool is_set = dlvsym(RTLD_NEXT, "", "") == NULL && *variable != NULL;
    discard_error();
    return is_set && *variable == NULL;
}

__attribute__((constructor)) static void find_error(void)
{
    void **variable = (void **)dlvsym(RTLD_NEXT, "__libc_dlerror_result", "GLIBC_PRIVATE");
    if (variable != NULL && holds_errors(variable)) {
        __atomic_store_n(&distance, (uintptr_t)variable - (uintptr_t)&landmark, __ATOMIC_RELAXED);
    }
    discard_error();
}

void *loader_error_set_aside(void)
{
    void *error = *error_of_thread();
    *error_of_thread() = NULL;
    return error;
}

void loader_error_put_back(void *error)
{
    discard_error();
    *error_of_thread() = error;
}
