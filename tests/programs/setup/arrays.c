/* Variations on case E. */
#include "steps.h"

#include <p2psim.h>
#include <signal.h>
#include <stddef.h>

static int device;
static void *arrays[2];
static void **slot = arrays;

P2PSIM_KERNEL(touch, sizeof(void *))
{
}

static int allocate(void)
{
    MUST(cudaSetDevice(device));
    MUST(cudaMalloc(slot, BYTES));
    MUST(cudaMemset(*slot, 0, BYTES));
    return 0;
}

static void allocate_on_two_threads(int stride)
{
    for (device = 0; device < 2; device++) {
        slot = &arrays[(ptrdiff_t)device * stride];
        on_thread(allocate);
    }
}

static void read_under_both(const void *array)
{
    for (int reader = 0; reader < 2; reader++) {
        char value = 0;
        MUST(cudaSetDevice(reader));
        MUST(cudaMemcpy(&value, array, 1, cudaMemcpyDeviceToHost));
    }
}

static void launch_on_first(void)
{
    MUST(cudaSetDevice(0));
    MUST(P2PSIM_LAUNCH(touch, 1, 1, NULL, (void *)&arrays[0]));
}

SCENARIO(lose_array_after_use)
{
    allocate_on_two_threads(0);
    read_under_both(arrays[0]);
    return 0;
}

SCENARIO(leak_private_arrays)
{
    allocate_on_two_threads(1);
    read_under_both(arrays[1]);
    launch_on_first();
    return 0;
}

SCENARIO(free_unused_array)
{
    allocate_on_two_threads(1);
    read_under_both(arrays[1]);
    return cudaFree(arrays[0]);
}

SCENARIO(reuse_slot_in_loop)
{
    for (device = 0; device < 2; device++) {
        allocate();
    }
    read_under_both(*slot);
    return 0;
}

SCENARIO(reuse_slot_on_threads)
{
    allocate_on_two_threads(0);
    allocate_on_two_threads(0);
    return 0;
}

SCENARIO(killed_before_using_array)
{
    allocate_on_two_threads(1);
    read_under_both(arrays[1]);
    return raise(SIGKILL);
}

SCENARIO(use_array_within_gap)
{
    allocate_on_two_threads(1);
    read_under_both(arrays[1]);
    flood();
    launch_on_first();
    flood();
    return 0;
}
