/* Waits for a kernel that ends by itself, beside a thread that reads a pipe. With an argument, it waits
 * asleep. */
#include <cuda_runtime.h>
#include <pthread.h>
#include <unistd.h>

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

static void *read_pipe(void *)
{
    int ends[2];
    char byte = 0;
    pthread_setname_np(pthread_self(), "reader");
    if (pipe(ends) != 0 || read(ends[0], &byte, 1) != 1) { /* READ */
        _exit(1);
    }
    return nullptr;
}

int main(int count, char **)
{
    pthread_t reader;
    pthread_create(&reader, nullptr, read_pipe, nullptr);
    cudaSetDeviceFlags(count > 1 ? cudaDeviceScheduleBlockingSync : cudaDeviceScheduleSpin);
    spin<<<1, 1>>>(6000000000LL);
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1; /* WAIT */
}
