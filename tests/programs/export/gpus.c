/* One process on the simulator. */
#include "../rules/scenario.h"

#include <cuda_runtime.h>
#include <nccl.h>
#include <pthread.h>

static void *memory[2];

static void *allocate(void *device)
{
    cudaSetDevice(*(int *)device);
    cudaMalloc(&memory[*(int *)device], 256); /* ALLOCATE */
    return NULL;
}

SCENARIO(threads)
{
    pthread_t thread;
    pthread_create(&thread, NULL, allocate, &(int){1});
    pthread_join(thread, NULL);
    allocate(&(int){0});
    cudaMemcpy(memory[0], memory[1], 64, cudaMemcpyDeviceToDevice);
    for (int i = 0; i < 2; i++) {
        cudaSetDevice(9);
    }
    return 0;
}

static void pass(ncclComm_t comms[2], int from, size_t count)
{
    ncclSend(memory[from], count, ncclInt, 1 - from, comms[from], NULL);
    ncclRecv((int *)memory[1 - from] + 32, count, ncclInt, from, comms[1 - from], NULL);
}

SCENARIO(nccl)
{
    ncclComm_t comms[2];
    ncclCommInitAll(comms, 2, NULL);
    allocate(&(int){0});
    allocate(&(int){1});
    ncclGroupStart();
    pass(comms, 0, 1);
    pass(comms, 1, 2);
    ncclGroupEnd();
    cudaDeviceSynchronize(); /* SECOND_GPU */
    cudaSetDevice(0);
    cudaDeviceSynchronize(); /* FIRST_GPU */
    ncclGroupStart();
    pass(comms, 0, 3); /* never waited for */
    ncclGroupEnd();
    return 0;
}
