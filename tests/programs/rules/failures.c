/* Calls that fail, and ones that only look as if they did. */
#include "../scenario.h"
#include "library.h"

#include <cuda.h>
#include <p2psim.h>
#include <signal.h>
#include <stdlib.h>

#define TOO_MUCH ((size_t)1 << 50)

static void *memory;

P2PSIM_KERNEL(harmless, sizeof(void *))
{
}

P2PSIM_KERNEL(finished, sizeof(void *))
{
}

P2PSIM_NAMED_KERNEL(faulty, "_ZN6solver6faultyEPi", sizeof(void *))
{
}

SCENARIO(healthy)
{
    char host[64] = {0};
    cudaSetDevice(1);
    cudaMalloc(&memory, sizeof host);
    cudaMemcpy(memory, host, sizeof host, cudaMemcpyHostToDevice); /* COPY */
    P2PSIM_LAUNCH(faulty, 1, 1, NULL, &memory);
    while (cudaStreamQuery(NULL) == cudaErrorNotReady) {
    }
    return cudaFree(memory) != cudaSuccess;
}

SCENARIO(bad_device)
{
    int count = 0;
    cudaGetDeviceCount(&count);
    for (int i = 0; i < 3; i++) {
        cudaSetDevice(9); /* BAD_DEVICE */
    }
    cudaPeekAtLastError();
    return cudaGetLastError() != cudaSuccess;
}

SCENARIO(cascade)
{
    char host[8] = {0};
    cudaMalloc(&memory, TOO_MUCH); /* FIRST_FAILURE */
    return cudaMemcpy(NULL, host, sizeof host, cudaMemcpyHostToDevice) != cudaSuccess;
}

SCENARIO(long_cascade)
{
    cudaMalloc(NULL, 3);
    cudaMalloc(NULL, 4);
    cudaMalloc(NULL, 5);
    cudaMalloc(NULL, 6);
    cudaMalloc(NULL, 7);
    return cudaMalloc(NULL, 8) != cudaSuccess;
}

SCENARIO(cope_then_fail)
{
    cudaMalloc(NULL, 3);
    cudaGetLastError();
    cudaMalloc(&memory, 8);
    return cudaMalloc(NULL, 4) != cudaSuccess; /* FATAL */
}

SCENARIO(retry_allocation)
{
    size_t bytes = TOO_MUCH;
    while (cudaMalloc(&memory, bytes) != cudaSuccess) {
        cudaGetLastError();
        bytes >>= 10;
    }
    return 0;
}

SCENARIO(retry_after_evicting)
{
    static const size_t most = (size_t)6 << 30;
    char host[8];
    void *cache = NULL;
    cudaMalloc(&cache, most);
    cudaMalloc(&memory, most);
    cudaMemcpy(host, cache, sizeof host, cudaMemcpyDeviceToHost);
    cudaFree(cache);
    return cudaMalloc(&memory, most) != cudaSuccess;
}

SCENARIO(ignore_shortage)
{
    cudaMalloc(&memory, TOO_MUCH);
    return cudaMalloc(&memory, 8) != cudaSuccess;
}

SCENARIO(retry_and_quit)
{
    return retry_allocation() + 1;
}

SCENARIO(retry_work_and_quit)
{
    retry_allocation();
    cudaMemset(memory, 0, 8);
    return 1;
}

SCENARIO(kernel_fault)
{
    cudaStream_t streams[2];
    cudaEvent_t event;
    cudaStreamCreate(&streams[0]);
    cudaStreamCreate(&streams[1]);
    cudaEventCreate(&event);
    P2PSIM_LAUNCH(finished, 1, 1, NULL, &memory);
    cudaDeviceSynchronize();
    P2PSIM_LAUNCH(finished, 1, 1, streams[0], &memory);
    cudaEventRecord(event, streams[0]);
    P2PSIM_LAUNCH(harmless, 1, 1, streams[0], &memory);
    P2PSIM_LAUNCH(finished, 1, 1, streams[1], &memory);
    cudaStreamSynchronize(streams[1]);
    cudaEventSynchronize(event);
    P2PSIM_LAUNCH(faulty, 1, 1, streams[1], &memory); /* FAULTY */
    cudaDeviceSynchronize();                          /* STICKY */
    cudaMalloc(&memory, 8);
    return cudaGetLastError() != cudaSuccess;
}

SCENARIO(look_for_gpu)
{
    int count = 0;
    cudaGetDeviceCount(&count);
    cudaGetLastError();
    return 0;
}

SCENARIO(try_a_gpu)
{
    cudaFree(NULL);
    return 0;
}

SCENARIO(try_things)
{
    static char host[4096];
    cudaDeviceDisablePeerAccess(1);
    cudaHostUnregister(host);
    cudaHostRegister(host, sizeof host, 0);
    cudaHostRegister(host, sizeof host, 0);
    cudaMalloc(&memory, TOO_MUCH);
    return 0;
}

SCENARIO(try_things_and_clear)
{
    try_things();
    cudaGetLastError();
    return 0;
}

SCENARIO(try_things_and_quit)
{
    return try_things_and_clear() + 1;
}

SCENARIO(try_things_until_killed)
{
    try_things_and_clear();
    cudaDeviceSynchronize();
    return raise(SIGKILL);
}

SCENARIO(try_things_and_crash)
{
    try_things_and_clear();
    cudaDeviceSynchronize();
    abort();
}

SCENARIO(ask_and_settle_for_less)
{
    static char host[8];
    cudaHostGetDevicePointer(&memory, host, 0);
    cudaMalloc(&memory, TOO_MUCH);
    cudaGetLastError();
    return (int)cudaMalloc(&memory, 8);
}

SCENARIO(clear_bad_device)
{
    bad_device();
    return 0;
}

SCENARIO(need_gpu)
{
    return cuInit(0) != CUDA_SUCCESS;
}

SCENARIO(ask_about_host_pointer)
{
    unsigned type = 0;
    cudaSetDevice(0);
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)&type) == CUDA_SUCCESS;
}

static void free_again(void)
{
    cudaFree(memory);
}

SCENARIO(fail_during_exit)
{
    cudaMalloc(&memory, 8);
    cudaFree(memory);
    return atexit(free_again);
}

SCENARIO(library_probes)
{
    library_probe();
    return 0;
}

SCENARIO(library_copes)
{
    cudaSetDevice(0);
    return !library_allocate_too_much();
}

SCENARIO(library_gives_up)
{
    cudaSetDevice(0);
    return library_allocate_too_much(); /* INTO_LIBRARY */
}

SCENARIO(synchronize)
{
    cudaSetDevice(0);
    return cudaDeviceSynchronize() != cudaSuccess; /* WAIT */
}

SCENARIO(killed_between_calls)
{
    cudaSetDevice(0); /* LAST_CALL */
    return raise(SIGKILL);
}

static void overflow_journal(void)
{
    for (int i = 0; i < 200000; i++) {
        int device = 0;
        cudaGetDevice(&device);
    }
}

/* The failure is kept, as the first at its site, but the work that follows it is not. */
SCENARIO(cope_within_gap)
{
    cudaSetDevice(0);
    cudaMalloc(&memory, 8);
    overflow_journal();
    cudaDeviceEnablePeerAccess(1, 0);
    cudaGetLastError();
    cudaMemset(memory, 0, 8);
    overflow_journal();
    return 1;
}
