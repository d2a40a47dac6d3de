/* Programs that fork, or change CUDA_VISIBLE_DEVICES. */
#include "../rules/scenario.h"

#include <cuda.h>
#include <cuda_runtime.h>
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

SCENARIO(set_other_variables)
{
    int failed = count_devices();
    for (int i = 0; i < 100; i++) {
        char name[sizeof "OTHER_-2147483648"];
        snprintf(name, sizeof name, "OTHER_%d", i);
        failed |= setenv(name, "1", 1) || setenv(VISIBLE, "0,1", 1) || cudaSetDevice(i % 2);
    }
    return failed;
}
