/*
 * Case E: OpenMP threads, one for each GPU, allocate the same device array. Usage: shared_array [private]
 * The last allocation replaces the others, so reading "from each GPU" gives one value. With `private`, each
 * thread has an array of its own.
 */
#include <cuda_runtime.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_DEVICES = 16,
    LENGTH = 1024
};

int main(int argc, char **argv __attribute__((unused)))
{
    bool shared = argc == 1;
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices < 2 || devices > MOST_DEVICES) {
        printf("this needs 2 to %d GPUs, and there are %d\n", MOST_DEVICES, devices);
        return EXIT_FAILURE;
    }

    void *arrays[MOST_DEVICES] = {NULL};
#pragma omp parallel num_threads(devices)
    {
#pragma omp for schedule(static, 1)
        for (int device = 0; device < devices; device++) {
            cudaSetDevice(device);
#pragma omp critical
            cudaMalloc(&arrays[shared ? 0 : device], LENGTH); /* ALLOCATE */
        }
#pragma omp for schedule(static, 1)
        for (int device = 0; device < devices; device++) {
            cudaMemset(arrays[shared ? 0 : device], device + 1, LENGTH); /* FILL */
            cudaDeviceSynchronize();
        }
    }

    for (int device = 0; device < devices; device++) {
        char value = 0;
        cudaSetDevice(device);
        cudaMemcpy(&value, arrays[shared ? 0 : device], 1, cudaMemcpyDeviceToHost);
        printf("GPU %d holds %d\n", device, value);
    }
    for (int device = 0; device < devices; device++) {
        cudaFree(arrays[device]);
    }
    return EXIT_SUCCESS;
}
