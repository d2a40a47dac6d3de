/* Contexts and threads on the wrong GPU, and their look-alikes. */
#include "steps.h"

#include <cuda.h>
#include <signal.h>

static int work_on_1(void)
{
    MUST(cudaSetDevice(1)); /* CHOOSE_1 */
    return work();
}

static int work_on_0(void)
{
    MUST(cudaSetDevice(0));
    return work();
}

static int pin_memory(void)
{
    void *memory = NULL;
    MUST(cudaMallocHost(&memory, BYTES)); /* TOO_EARLY */
    return 0;
}

SCENARIO(start_before_choosing)
{
    pin_memory();
    return work_on_1();
}

SCENARIO(start_on_new_thread)
{
    work_on_1();
    on_thread(pin_memory);
    return 0;
}

SCENARIO(reset_stray_at_the_end)
{
    start_before_choosing();
    MUST(cudaSetDevice(0));
    return cudaDeviceReset();
}

SCENARIO(create_stray_through_driver)
{
    CUcontext context = NULL;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0)); /* RETAIN */
    return work_on_1();
}

/* Each of devices 2 to 4 has a context and no work, for a reason of its own. */
SCENARIO(hold_contexts_for_a_reason)
{
    MUST(cudaSetDevice(2));
    MUST(cudaDeviceReset());
    MUST(cudaSetDevice(3));
    MUST(cudaDeviceEnablePeerAccess(1, 0));
    work_on_1();
    MUST(cudaDeviceEnablePeerAccess(4, 0));
    return work_on_0();
}

SCENARIO(only_look_around)
{
    MUST(cudaSetDevice(0));
    return cudaSetDevice(1);
}

SCENARIO(killed_before_second_gpu)
{
    start_before_choosing();
    return raise(SIGKILL);
}

SCENARIO(work_on_second_gpu_within_gap)
{
    start_before_choosing();
    flood();
    work_on_0();
    work_on_1();
    flood();
    return 0;
}

SCENARIO(thread_forgets_to_choose)
{
    work_on_1();
    on_thread(work);
    on_thread(work);
    return 0;
}

SCENARIO(main_only_chooses)
{
    MUST(cudaSetDevice(1));
    on_thread(work);
    return 0;
}

SCENARIO(threads_choose)
{
    work_on_1();
    on_thread(work_on_0);
    on_thread(work_on_1);
    return 0;
}

SCENARIO(first_thread_needs_no_choice)
{
    on_thread(work);
    on_thread(work_on_1);
    return work();
}

SCENARIO(main_uses_both)
{
    work_on_0();
    return thread_forgets_to_choose();
}

SCENARIO(one_gpu_for_all_threads)
{
    work_on_0();
    on_thread(work);
    return 0;
}
