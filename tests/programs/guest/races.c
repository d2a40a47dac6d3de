/* Many threads at everything that the library shares among them, for ThreadSanitizer. */
#include "guest.h"

#include "tests/programs/watchdog/rig.h"

#include <nccl.h>

enum {
    WORKERS = 6,
    ROUNDS = 400,
    BYTES = 256
};

static int rounds;

static void *work(void *index)
{
    cudaStream_t stream = NULL;
    ncclComm_t comm = NULL;
    int device = (int)((uintptr_t)index % 2);
    int can = 0;
    OK(cudaSetDevice(device));
    OK(cudaDeviceCanAccessPeer(&can, device, 1 - device));
    OK(cudaStreamCreate(&stream));
    OK(ncclCommInitAll(&comm, 1, &device));
    for (int i = 0; i < ROUNDS; i++) {
        char host[BYTES] = "";
        void *memory = NULL;
        OK(cudaMalloc(&memory, BYTES));
        OK(cudaMemcpyAsync(memory, host, BYTES, cudaMemcpyDefault, stream));
        OK(ncclAllReduce(memory, memory, BYTES, ncclInt8, ncclSum, comm, stream));
        while (cudaStreamQuery(stream) == cudaErrorNotReady) {
        }
        REQUIRE(cudaSetDevice(99) != cudaSuccess && cudaGetLastError() != cudaSuccess);
        OK(cudaFree(memory));
        raise_flag(&rounds);
    }
    OK(ncclCommDestroy(comm));
    return NULL;
}

static void start_workers(pthread_t *threads)
{
    for (uintptr_t i = 0; i < WORKERS; i++) {
        threads[i] = start(work, (void *)i);
    }
}

SCENARIO(works_in_a_crowd)
{
    pthread_t threads[WORKERS];
    start_workers(threads);
    for (size_t i = 0; i < WORKERS; i++) {
        join(threads[i]);
    }
}

static void *ask_for_ever(void *unused)
{
    for (;;) {
        api_call();
        usleep(100);
    }
    return unused;
}

static void rest(void)
{
    usleep(1000);
}

/* Questions are no progress, so stacks are saved while the journal goes on filling. */
SCENARIO(stalls_in_a_crowd)
{
    for (int i = 0; i < WORKERS; i++) {
        start(ask_for_ever, NULL);
    }
    go_through_stalls(3, rest);
}
