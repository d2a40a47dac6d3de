/* Copies of known sizes, for summary to add up. */
#include "../scenario.h"

#include <cuda_runtime.h>

static char host[4096];
static void *memory[3];

static void allocate(int count)
{
    for (int device = 0; device < count; device++) {
        cudaSetDevice(device);
        cudaMalloc(&memory[device], sizeof host); /* ALLOCATE */
    }
    cudaSetDevice(0);
}

/* For three GPUs. */
SCENARIO(copy_around)
{
    void *pinned = NULL;
    allocate(3);
    cudaMallocHost(&pinned, sizeof host);
    for (int peer = 1; peer < 3; peer++) {
        cudaDeviceCanAccessPeer(&(int){0}, 0, peer);
        cudaDeviceCanAccessPeer(&(int){0}, peer, 0);
    }
    cudaDeviceEnablePeerAccess(1, 0);
    for (int i = 0; i < 3; i++) {
        cudaMemcpy(memory[0], host, 1000, cudaMemcpyHostToDevice); /* UPLOAD */
    }
    cudaMemcpyPeer(memory[1], 1, memory[0], 0, 2048);
    cudaMemcpy(memory[0], memory[2], 100, cudaMemcpyDefault);
    cudaMemcpy2D(pinned, 256, memory[0], 512, 10, 4, cudaMemcpyDeviceToHost);
    cudaMemset(memory[0], 0, 64);
    cudaMemcpy(memory[0], host, 2 * sizeof host, cudaMemcpyHostToDevice);
    cudaDeviceDisablePeerAccess(1);
    return cudaFree(memory[0]);
}

SCENARIO(copy_often)
{
    allocate(1);
    for (int i = 0; i < 20000; i++) {
        cudaMemcpy(memory[0], host, 8, cudaMemcpyHostToDevice); /* OFTEN */
    }
    return 0;
}
