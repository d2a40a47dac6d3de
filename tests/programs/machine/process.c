/* Programs that fork, or change CUDA_VISIBLE_DEVICES. */
#include "../scenario.h"

#include <cuda.h>
#include <cuda_runtime.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define VISIBLE "CUDA_VISIBLE_DEVICES"

SCENARIO(count_devices)
{
    int count = 0;
    return (int)cudaGetDeviceCount(&count);
}

static int count_in_child(bool executes)
{
    pid_t child = fork();
    if (child == 0) {
        if (executes) {
            execl("/proc/self/exe", "machine", "count_devices", NULL);
        }
        count_devices();
        exit(EXIT_SUCCESS);
    }
    return waitpid(child, NULL, 0) != child;
}

SCENARIO(fork_after_start)
{
    return count_devices() || count_in_child(false);
}

SCENARIO(fork_and_exec)
{
    return count_devices() || count_in_child(true);
}

SCENARIO(fork_before_start)
{
    int version = 0;
    return cuDriverGetVersion(&version) || count_in_child(false);
}

SCENARIO(hide_in_time)
{
    int version = 0;
    return cuDriverGetVersion(&version) || setenv(VISIBLE, "1", 1) || count_devices();
}

/* Without exit handlers, so that only the selection can have noticed. */
SCENARIO(hide_then_select)
{
    _exit(count_devices() || setenv(VISIBLE, "1", 1) || cudaSetDevice(0));
}

SCENARIO(unset_then_exit)
{
    return count_devices() || unsetenv(VISIBLE);
}

static void *set_variables(void *is_done)
{
    for (int i = 0; i < 2000; i++) {
        char name[sizeof "OTHER_-2147483648"];
        snprintf(name, sizeof name, "OTHER_%d", i);
        setenv(name, "1", 1);
        setenv(VISIBLE, "0,1", 1);
    }
    *(atomic_bool *)is_done = true;
    return NULL;
}

SCENARIO(set_other_variables)
{
    atomic_bool is_done = false;
    pthread_t thread;
    int failed =
        count_devices() || cudaSetDevice(0) || pthread_create(&thread, NULL, set_variables, &is_done);
    while (!failed && !is_done) {
        failed = cudaSetDevice(0) != cudaSuccess;
    }
    return failed || pthread_join(thread, NULL);
}
