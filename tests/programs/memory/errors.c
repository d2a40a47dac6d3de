/* Errors that stay behind until cudaGetLastError takes them, and handles of two contexts on one GPU. */
#include "buffers.h"

#include <cuda.h>
#include <pthread.h>

static char host[BYTES];

static void fail_plainly(void)
{
    cudaStream_t stream = NULL;
    MUST(!cudaStreamCreateWithFlags(&stream, 0xff)); /* PLAIN_FAILURE */
}

static void fail_harmlessly(void)
{
    MUST(!cudaHostUnregister(host));
}

SCENARIO(blame_the_launch)
{
    fail_plainly();
    launch_idle(NULL);
    cudaPeekAtLastError(); /* FIRST_CHECK */
    launch_idle(NULL);
    return cudaGetLastError() != cudaSuccess;
}

SCENARIO(leave_harmless_error)
{
    fail_harmlessly();
    launch_idle(NULL);
    MUST(cudaDeviceSynchronize());
    return cudaGetLastError() != cudaSuccess; /* LAUNCH_CHECK */
}

SCENARIO(leave_explained_error)
{
    char *gpu = on_gpu(8);
    cudaMemset(gpu, 0, 9); /* EXPLAINED */
    MUST(cudaMemset(gpu, 0, 8));
    return cudaGetLastError() != cudaSuccess; /* FILL_CHECK */
}

static void *launch_and_check(void *unused __attribute__((unused)))
{
    launch_idle(NULL);
    MUST(cudaGetLastError());
    return NULL;
}

SCENARIO(clear_in_time)
{
    char *gpu = on_gpu(BYTES);
    fail_harmlessly();
    cudaGetLastError();
    launch_and_check(NULL);

    fail_harmlessly();
    MUST(cudaMemset(gpu, 0, BYTES));
    cudaGetLastError();
    launch_and_check(NULL);

    pthread_t thread;
    fail_harmlessly();
    MUST(pthread_create(&thread, NULL, launch_and_check, NULL));
    MUST(pthread_join(thread, NULL));
    cudaGetLastError();

    void *memory = NULL;
    for (size_t bytes = (size_t)1 << 50; cudaMalloc(&memory, bytes) != cudaSuccess; bytes >>= 30) {
    }
    return cudaGetLastError() != cudaErrorMemoryAllocation;
}

SCENARIO(check_after_waiting)
{
    fail_plainly();
    MUST(cudaDeviceSynchronize());
    return cudaGetLastError() != cudaSuccess;
}

SCENARIO(two_contexts)
{
    CUcontext own = NULL;
    CUevent events[2];
    CUstream stream = NULL;
    float milliseconds = 0;
    MUST(cudaSetDevice(0));
    MUST(cuEventCreate(&events[0], 0) || cuEventRecord(events[0], NULL) || cuEventSynchronize(events[0]));
    MUST(cuCtxCreate(&own, NULL, 0, 0));
    MUST(cuEventCreate(&events[1], 0) || cuEventRecord(events[1], NULL) || cuEventSynchronize(events[1]));
    MUST(cuStreamCreate(&stream, 0)); /* OWN_STREAM */
    MUST(cuStreamWaitEvent(stream, events[0], 0));
    cuEventRecord(events[0], stream);                        /* OTHER_CONTEXT */
    cuEventElapsedTime(&milliseconds, events[0], events[1]); /* OTHER_CLOCK */
    MUST(cuCtxDestroy(own));
    cuStreamSynchronize(stream); /* ENDED_CONTEXT */
    return 0;
}
