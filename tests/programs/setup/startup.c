/* Mistakes in how CUDA is started, and their look-alikes. They run on a real GPU too. */
#include "steps.h"

#include <cuda.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define VISIBLE "CUDA_VISIBLE_DEVICES"

static int count_devices(void)
{
    int count = 0;
    MUST(cudaGetDeviceCount(&count)); /* START */
    return count;
}

SCENARIO(just_work)
{
    return work();
}

SCENARIO(carry_on_regardless)
{
    void *memory = NULL;
    int count = 0;
    cudaGetDeviceCount(&count); /* FIRST_CALL */
    cudaSetDevice(0);
    return cudaMalloc(&memory, BYTES) != cudaSuccess;
}

SCENARIO(fall_back_from_new_call)
{
    MUST(cudaSetDevice(0));
    if (cudaDeviceSynchronize() != cudaSuccess) {
        cudaGetLastError();
    }
    return work();
}

SCENARIO(select_past_the_count)
{
    cudaSetDevice(count_devices()); /* PAST */
    return work();
}

SCENARIO(select_negative)
{
    return cudaSetDevice(-1) != cudaSuccess;
}

SCENARIO(get_past_the_count)
{
    CUdevice device = 0;
    MUST(cuInit(0));
    return cuDeviceGet(&device, 9) != CUDA_SUCCESS; /* DRIVER_PAST */
}

SCENARIO(enable_past_the_count)
{
    return cudaDeviceEnablePeerAccess(count_devices(), 0) != cudaSuccess;
}

SCENARIO(count_by_asking)
{
    CUdevice device = 0;
    int count = 0;
    MUST(cuInit(0));
    while (cuDeviceGet(&device, count) == CUDA_SUCCESS) {
        count++;
    }
    return 0;
}

static void in_child(int (*function)(void))
{
    pid_t child = fork();
    if (child == 0) {
        exit(function());
    }
    MUST(waitpid(child, NULL, 0) != child);
}

static int allocate_twice(void)
{
    void *memory = NULL;
    cudaMalloc(&memory, BYTES); /* IN_CHILD */
    return cudaMallocHost(&memory, BYTES) != cudaSuccess;
}

SCENARIO(fork_after_start)
{
    count_devices();
    in_child(allocate_twice);
    in_child(allocate_twice);
    return work();
}

static int execute(void)
{
    return execl("/proc/self/exe", "setup", "just_work", NULL);
}

static int ask_version(void)
{
    int version = 0;
    return (int)cuDriverGetVersion(&version);
}

static void *kept;

static void free_kept(void)
{
    cudaFree(kept);
}

static int do_nothing(void)
{
    return 0;
}

SCENARIO(fork_harmlessly)
{
    MUST(ask_version());
    in_child(work);
    MUST(cudaMalloc(&kept, BYTES));
    in_child(execute);
    in_child(ask_version);
    MUST(atexit(free_kept));
    in_child(do_nothing);
    return 0;
}

SCENARIO(hide_late)
{
    count_devices();
    MUST(setenv(VISIBLE, "1", 1));
    MUST(cudaSetDevice(0)); /* MISLED */
    return work();
}

SCENARIO(hide_in_time)
{
    MUST(ask_version());
    MUST(setenv(VISIBLE, "0", 1));
    return work();
}

SCENARIO(hide_nothing)
{
    count_devices();
    MUST(setenv(VISIBLE, "0,1", 1));
    return work();
}

SCENARIO(hide_for_another_program)
{
    work();
    return setenv(VISIBLE, "1", 1);
}

static int count_and_go_on(void)
{
    return count_devices() == 0;
}

SCENARIO(count_in_child)
{
    count_devices();
    in_child(count_and_go_on);
    return 0;
}

SCENARIO(count_in_failing_child)
{
    count_devices();
    in_child(count_devices);
    return 0;
}
