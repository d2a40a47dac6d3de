#include "interpose/base/spare_stack.h"

#include "interpose/arch/arch.h"
#include "interpose/base/memory.h"
#include "interpose/base/readable.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SPARE_BYTES = 256 * 1024,
    ENOUGH_BYTES = 64 * 1024
};

/* A signal would start at the top of the alternate stack, over the handler that we may have been called from.
 */
static void run_without_alternate(void *job)
{
    stack_t alternate = {.ss_flags = SS_DISABLE};
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &alternate);
    ((void (*)(void))job)();
    sigaltstack(&alternate, NULL);
}

void spare_stack_run(void (*job)(void))
{
    unsigned char *stack = memory_map(SPARE_BYTES);
    if (stack == NULL) {
        job();
        return;
    }
    arch_call_on_stack(run_without_alternate, (void *)job, stack + SPARE_BYTES);
    munmap(stack, SPARE_BYTES);
}

void spare_stack_run_if_cramped(void (*job)(void))
{
    /* The main thread's stack is large, and slow to ask about. */
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (gettid() == getpid() || range_holds(readable_thread_stack(), here - ENOUGH_BYTES, ENOUGH_BYTES)) {
        job();
    } else {
        spare_stack_run(job);
    }
}
