/* One process on the simulator. */
#include "../scenario.h"

#include <cuda_runtime.h>
#include <nccl.h>
#include <pthread.h>

static void *memory[2];
static ncclComm_t comms[2];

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

static void pass(int from, size_t count)
{
    ncclSend(memory[from], count, ncclInt, 1 - from, comms[from], NULL);
    ncclRecv((int *)memory[1 - from] + 32, count, ncclInt, from, comms[1 - from], NULL);
}

static void exchange(void)
{
    ncclCommInitAll(comms, 2, NULL);
    allocate(&(int){0});
    allocate(&(int){1});
    ncclGroupStart();
    pass(0, 1);
    pass(1, 2);
    ncclGroupEnd();
    cudaDeviceSynchronize(); /* SECOND_GPU */
    cudaSetDevice(0);
    cudaDeviceSynchronize(); /* FIRST_GPU */
}

SCENARIO(nccl)
{
    exchange();
    ncclGroupStart();
    pass(0, 3); /* never waited for */
    ncclGroupEnd();
    return 0;
}

SCENARIO(nccl_in_graph)
{
    exchange();
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    ncclGroupStart();
    ncclSend(memory[0], 1, ncclInt, 0, comms[0], stream);
    ncclRecv((int *)memory[0] + 32, 1, ncclInt, 0, comms[0], stream);
    ncclGroupEnd();
    return (int)cudaStreamEndCapture(stream, &graph);
}
