/* Changes what addresses are in every way, and prints the driver's word on each, to compare with the trace's.
 */
#include "../recorder/scenarios.h"

#include <pthread.h>
#include <string.h>

enum {
    GRANULE = 2 << 20
};

/* Twice, so that the second answer is a remembered one. */
static void look(const void *address)
{
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    for (int turn = 0; turn < 2; turn++) {
        unsigned type = 0;
        unsigned is_managed = 0;
        OK(cuPointerGetAttributes(2, attributes, (void *[]){&type, &is_managed}, (CUdeviceptr)address));
        puts(type == 0 ? "host" : is_managed ? "managed" : type == CU_MEMORYTYPE_HOST ? "pinned" : "device");
    }
}

static void allocate_and_free(void)
{
    void *memory = NULL;
    for (int turn = 0; turn < 2; turn++) {
        OK(cudaMalloc(&memory, GRANULE));
        look(memory);
        OK(cudaFree(memory));
        look(memory);
        OK(cudaMallocManaged(&memory, GRANULE, cudaMemAttachGlobal));
        look(memory);
        OK(cudaFree(memory));
        look(memory);
        OK(cudaMallocHost(&memory, GRANULE));
        look(memory);
        OK(cudaFreeHost(memory));
        look(memory);
    }
}

static void *pin(void *memory)
{
    OK(cudaHostRegister(memory, GRANULE, cudaHostRegisterDefault));
    return NULL;
}

static void pin_on_another_thread(void)
{
    static _Alignas(4096) char memory[GRANULE];
    pthread_t thread;
    look(memory);
    OK(pthread_create(&thread, NULL, pin, memory));
    OK(pthread_join(thread, NULL));
    look(memory);
    OK(cudaHostUnregister(memory));
    look(memory);
}

static void allocate_in_stream_order(void)
{
    void *memory = NULL;
    OK(cudaMallocAsync(&memory, GRANULE, NULL));
    look(memory);
    OK(cudaFreeAsync(memory, NULL));
    look(memory);
    OK(cudaDeviceSynchronize());
    look(memory);
}

static void map_and_unmap(void)
{
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr address = 0;
    OK(cuMemCreate(&handle, GRANULE, &properties, 0));
    OK(cuMemAddressReserve(&address, GRANULE, 0, 0, 0));
    look((void *)address);
    OK(cuMemMap(address, GRANULE, 0, handle, 0));
    look((void *)address);
    OK(cuMemUnmap(address, GRANULE));
    look((void *)address);
}

#ifdef __NVCC__
/* The simulator's graphs hold no allocations. */
static void allocate_in_a_graph(void)
{
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    void *memory = NULL;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&memory, GRANULE, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    look(memory);
    OK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    look(memory);
    OK(cudaGraphLaunch(ready, stream));
    look(memory);
    OK(cudaStreamSynchronize(stream));
    look(memory);
    OK(cudaFree(memory));
    look(memory);
}
#endif

static void reset(void)
{
    void *memory = NULL;
    OK(cudaMalloc(&memory, GRANULE));
    look(memory);
    OK(cudaDeviceReset());
    look(memory);
}

/* With the argument "reset", it ends with a reset. */
int main(int count, char **arguments)
{
    allocate_and_free();
    pin_on_another_thread();
    allocate_in_stream_order();
    map_and_unmap();
#ifdef __NVCC__
    allocate_in_a_graph();
#endif
    if (count > 1 && strcmp(arguments[1], "reset") == 0) {
        reset();
    }
    return 0;
}
