/* Scenarios that need two GPUs, the simulator's kernels or NCCL, or that a real driver need not survive. */
#include "buffers.h"

#include <cuda.h>
#include <nccl.h>
#include <p2psim.h>
#include <pthread.h>

static char host[BYTES];

P2PSIM_KERNEL(idle, sizeof(int))
{
}

P2PSIM_DRIVER_KERNEL(loaded, 0)
{
}

void launch_idle(cudaStream_t stream)
{
    int value = 0;
    P2PSIM_LAUNCH(idle, 1, 1, stream, &value);
}

struct handles {
    cudaStream_t stream;
    cudaEvent_t event;
    CUfunction function;
};

static struct handles handles_on(int device)
{
    struct handles handles;
    CUmodule module = NULL;
    MUST(cudaSetDevice(device));                    /* SELECT */
    MUST(cudaStreamCreate(&handles.stream));        /* MAKE_STREAM */
    MUST(cudaEventCreate(&handles.event));          /* MAKE_EVENT */
    MUST(cuModuleLoadData(&module, &loaded_image)); /* MAKE_MODULE */
    MUST(cuModuleGetFunction(&handles.function, module, "loaded"));
    MUST(cudaEventRecord(handles.event, handles.stream));
    return handles;
}

#define LAUNCH(function, stream) cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL)

SCENARIO(mix_devices)
{
    struct handles first = handles_on(0);
    struct handles second = handles_on(1);
    float milliseconds = 0;
    cudaEventRecord(first.event, second.stream);                    /* WRONG_STREAM */
    cudaEventRecord(first.event, NULL);                             /* WRONG_DEFAULT */
    cudaEventElapsedTime(&milliseconds, first.event, second.event); /* WRONG_PAIR */
    LAUNCH(second.function, first.stream);                          /* WRONG_LAUNCH */
    LAUNCH(first.function, NULL);                                   /* WRONG_FUNCTION */
    return 0;
}

SCENARIO(share_handles)
{
    struct handles first = handles_on(0);
    struct handles second = handles_on(1);
    MUST(cudaStreamWaitEvent(second.stream, first.event, 0));
    MUST(cudaEventSynchronize(first.event));
    MUST(cudaStreamQuery(first.stream));
    MUST(cudaEventRecord(first.event, first.stream));
    MUST(cudaMemcpyAsync(on_gpu(8), host, 8, cudaMemcpyHostToDevice, first.stream));
    MUST(LAUNCH(second.function, second.stream));
    MUST(cudaStreamDestroy(first.stream));
    LAUNCH(second.function, first.stream); /* DESTROYED_STREAM */
    return 0;
}

SCENARIO(record_after_reset)
{
    struct handles old = handles_on(0);
    MUST(cudaDeviceReset());
    cudaEventRecord(old.event, NULL); /* RESET_EVENT */
    return 0;
}

static void *allocate_slowly(void *memory)
{
    cudaMemPool_t pool = NULL;
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    MUST(cudaMallocFromPoolAsync(memory, BYTES, pool, NULL));
    return NULL;
}

/* The other thread's allocation waits at the FIFO, while this one has the address and gives it back. */
SCENARIO(address_changes_hands)
{
    void *slow = NULL;
    void *quick = NULL;
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, allocate_slowly, &slow));
    FILE *gate = fopen("gate", "w");
    MUST(cudaMallocAsync(&quick, BYTES, NULL));
    MUST(cudaFreeAsync(quick, NULL));
    MUST(!gate || fclose(gate) || pthread_join(thread, NULL) || slow != quick);
    MUST(cudaMemsetAsync(slow, 0, BYTES, NULL));
    return 0;
}

SCENARIO(copy_nccl_memory)
{
    void *shared = NULL;
    MUST(cudaSetDevice(0));
    MUST(ncclMemAlloc(&shared, BYTES));
    MUST(cudaSetDevice(1));
    MUST(cudaMemcpy(on_gpu(BYTES), shared, BYTES, cudaMemcpyDeviceToDevice));
    return 0;
}

SCENARIO(enable_twice_then_launch)
{
    MUST(cudaDeviceEnablePeerAccess(1, 0));
    cudaDeviceEnablePeerAccess(1, 0);
    launch_idle(NULL);
    return cudaGetLastError() != cudaSuccess; /* AFTER_ENABLES */
}

static ncclComm_t lone_communicator(void)
{
    ncclComm_t comm = NULL;
    MUST(ncclCommInitAll(&comm, 1, NULL));
    return comm;
}

SCENARIO(reduce_freed)
{
    ncclComm_t comm = lone_communicator();
    char *gpu = on_gpu(BYTES);
    MUST(cudaFree(gpu));
    ncclAllReduce(gpu, gpu, 4, ncclInt, ncclSum, comm, NULL); /* REDUCE_FREED */
    return cudaDeviceSynchronize() != cudaSuccess;
}

SCENARIO(reduce_too_much)
{
    ncclComm_t comm = lone_communicator();
    char *gpu = on_gpu(BYTES);
    MUST(ncclAllReduce(gpu, gpu, BYTES / sizeof(int), ncclInt, ncclSum, comm, NULL));
    ncclAllReduce(gpu, gpu, BYTES, ncclInt, ncclSum, comm, NULL); /* REDUCE_TOO_MUCH */
    return cudaDeviceSynchronize() != cudaSuccess;
}

SCENARIO(library_misuses)
{
    MUST(cudaSetDevice(0));
    library_misuse_memory();
    return 0;
}

static void overflow_journal(void)
{
    for (int i = 0; i < 40000; i++) {
        int device = 0;
        cudaGetDevice(&device);
    }
}

/* A site's first failure is always kept, so the clearing that is to be dropped comes second. */
static void leave_error_within_gap(void)
{
    for (volatile int round = 0; round < 3; round++) {
        MUST(!cudaHostUnregister(host));
        if (round == 1) {
            overflow_journal();
        }
        if (round < 2) {
            cudaGetLastError();
        }
    }
}

/* Without what is dropped, the last calls look like an overrun, a long-stale error and a wrong direction. */
SCENARIO(change_within_gap)
{
    char *small = on_gpu(BYTES);
    leave_error_within_gap();
    MUST(cudaFree(small));
    REQUIRE(on_gpu(4 * BYTES) == small);
    on_gpu(8 * BYTES);
    char *freed = on_gpu(BYTES);
    MUST(cudaFree(freed));
    overflow_journal();
    MUST(cudaMemset(small, 0, 4 * BYTES));
    launch_idle(NULL);
    MUST(!cudaGetLastError());
    MUST(!cudaMemcpy(host, freed, 8, cudaMemcpyDeviceToHost));
    return 0;
}

SCENARIO(try_fabric)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes = 8, /* CU_MEM_HANDLE_TYPE_FABRIC */
                                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemGenericAllocationHandle handle = 0;
    MUST(cudaSetDevice(0));
    MUST(!cuMemCreate(&handle, 2 << 20, &properties, 0));
    properties.requestedHandleTypes = 0;
    MUST(!cuMemCreate(&handle, 2 << 20, &properties, 0)); /* PLAIN_HANDLE */
    return 0;
}
