/* Programs that reach across GPUs, with and without access. */
#include "../scenario.h"

#include <cuda.h>
#include <p2psim.h>
#include <stdbool.h>

enum {
    BYTES = 4096,
    GRANULE = 2 << 20,
    FLOOD_CALLS = 30000 /* more than the smallest journal holds */
};

P2PSIM_NAMED_KERNEL(store, "_Z5storePii", sizeof(int *), sizeof(int))
{
    if (P2PSIM_ARGUMENT(1, int) != 0) {
        *(int *)launch->memory(P2PSIM_ARGUMENT(0, int *), sizeof(int)) = P2PSIM_ARGUMENT(1, int);
    }
}

static void *allocate_on(int device)
{
    void *memory = NULL;
    cudaSetDevice(device);
    cudaMalloc(&memory, BYTES); /* ALLOCATE */
    return memory;
}

static void enable(int device, int peer)
{
    cudaSetDevice(device);
    cudaDeviceEnablePeerAccess(peer, 0);
}

/* With a value of 0 the kernel leaves the pointer alone. Any fault is left for the trace to show. */
static int store_from_first(void *memory, int value)
{
    cudaSetDevice(0);
    P2PSIM_LAUNCH(store, 1, 1, NULL, &memory, &value); /* LAUNCH */
    cudaDeviceSynchronize();                           /* WAIT */
    return 0;
}

static int copy_across(void *to, const void *from)
{
    return (int)cudaMemcpyPeer(to, 1, from, 0, BYTES); /* COPY */
}

static void *pooled_on_second(bool grants)
{
    void *memory = NULL;
    cudaMemPool_t pool = NULL;
    const struct cudaMemAccessDesc first = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    cudaSetDevice(1);
    cudaMallocAsync(&memory, BYTES, NULL);
    cudaDeviceSynchronize();
    if (grants) {
        cudaDeviceGetDefaultMemPool(&pool, 1);
        cudaMemPoolSetAccess(pool, &first, 1);
    }
    return memory;
}

/* The second of two mappings that are granted together. */
static void *mapped_on_second(size_t grant_count)
{
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, 1}};
    const CUmemAccessDesc grants[] = {{{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                                      {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr start = 0;
    cudaSetDevice(1);
    cuMemCreate(&handle, GRANULE, &properties, 0);
    cuMemAddressReserve(&start, 2UL * GRANULE, 0, 0, 0);
    cuMemMap(start, GRANULE, 0, handle, 0);
    cuMemMap(start + GRANULE, GRANULE, 0, handle, 0);
    cuMemSetAccess(start, 2UL * GRANULE, grants, grant_count);
    return (void *)(start + GRANULE);
}

static void flood(void)
{
    for (int i = 0; i < FLOOD_CALLS; i++) {
        cudaStreamSynchronize(NULL);
    }
}

SCENARIO(ask_about_itself)
{
    int can = 1;
    return cudaDeviceCanAccessPeer(&can, 0, 0) || can;
}

SCENARIO(ask_from_two_lines)
{
    int can = 0;
    cudaDeviceCanAccessPeer(&can, 0, 1); /* FORWARD */
    return (int)cudaDeviceCanAccessPeer(&can, 1, 0);
}

SCENARIO(copy_unenabled)
{
    void *first = allocate_on(0);
    void *second = allocate_on(1);
    copy_across(second, first);
    return copy_across(second, first) ||
           cudaMemcpy2D(first, BYTES / 4, second, BYTES / 4, BYTES / 8, 4, cudaMemcpyDefault);
}

SCENARIO(copy_enabled)
{
    enable(1, 0);
    return copy_across(allocate_on(1), allocate_on(0));
}

SCENARIO(copy_after_disable)
{
    enable(0, 1);
    cudaDeviceDisablePeerAccess(1);
    return copy_across(allocate_on(1), allocate_on(0));
}

SCENARIO(copy_to_granted_pool)
{
    return copy_across(pooled_on_second(true), allocate_on(0));
}

SCENARIO(copy_without_crossing)
{
    void *managed = NULL;
    cudaSetDevice(1);
    cudaMallocManaged(&managed, BYTES, cudaMemAttachGlobal);
    return cudaMemcpy(managed, allocate_on(0), BYTES, cudaMemcpyDefault) ||
           cudaMemcpy(allocate_on(1), allocate_on(1), BYTES, cudaMemcpyDeviceToDevice);
}

SCENARIO(pass_foreign)
{
    return store_from_first(allocate_on(1), 0);
}

SCENARIO(touch_foreign)
{
    enable(1, 0);
    return store_from_first(allocate_on(1), 1);
}

SCENARIO(pass_foreign_then_fault)
{
    void *nowhere = NULL;
    int value = 1;
    store_from_first(allocate_on(1), 0);
    P2PSIM_LAUNCH(store, 1, 1, NULL, &nowhere, &value);
    return cudaDeviceSynchronize() != cudaErrorIllegalAddress;
}

SCENARIO(touch_enabled)
{
    enable(0, 1);
    return store_from_first(allocate_on(1), 1);
}

SCENARIO(touch_managed_and_pinned)
{
    void *managed = NULL;
    void *pinned = NULL;
    cudaSetDevice(1);
    cudaMallocManaged(&managed, BYTES, cudaMemAttachGlobal);
    cudaMallocHost(&pinned, BYTES);
    return store_from_first(managed, 1) || store_from_first(pinned, 1);
}

SCENARIO(touch_pool)
{
    enable(0, 1);
    return store_from_first(pooled_on_second(false), 1);
}

SCENARIO(touch_granted_pool)
{
    return store_from_first(pooled_on_second(true), 1);
}

SCENARIO(touch_mapping)
{
    enable(0, 1);
    return store_from_first(mapped_on_second(1), 1);
}

SCENARIO(touch_granted_mapping)
{
    return store_from_first(mapped_on_second(2), 1);
}

SCENARIO(capture_then_enable)
{
    void *memory = allocate_on(1);
    int value = 1;
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    cudaSetDevice(0);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    P2PSIM_LAUNCH(store, 1, 1, stream, &memory, &value);
    cudaStreamEndCapture(stream, &graph);
    enable(0, 1);
    return cudaGraphInstantiate(&executable, graph, 0) || cudaGraphLaunch(executable, stream) ||
           cudaStreamSynchronize(stream);
}

/* A full journal keeps only the last grant on a pool, which here is not the one that matters. */
SCENARIO(grant_within_gap)
{
    const struct cudaMemAccessDesc own = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
    cudaMemPool_t pool = NULL;
    flood();
    void *memory = pooled_on_second(true);
    cudaDeviceGetDefaultMemPool(&pool, 1);
    cudaMemPoolSetAccess(pool, &own, 1);
    flood();
    return copy_across(memory, allocate_on(0)) || store_from_first(memory, 1);
}

/* Only the second pair has been enabled. */
SCENARIO(enable_within_gap)
{
    flood();
    enable(0, 2);
    void *barred = allocate_on(1);
    void *enabled = allocate_on(2);
    flood();
    return store_from_first(enabled, 1) || store_from_first(barred, 0);
}

SCENARIO(driver_mistakes)
{
    CUcontext contexts[2];
    CUdeviceptr memory[2];
    CUmodule module = NULL;
    CUfunction function = NULL;
    int value = 1;
    void *arguments[] = {&memory[0], &value};
    int can = 0;
    cuInit(0);
    cuDeviceCanAccessPeer(&can, 1, 0); /* DRIVER_QUERY */
    for (int device = 0; device < 2; device++) {
        cuDevicePrimaryCtxRetain(&contexts[device], device);
        cuCtxSetCurrent(contexts[device]);
        cuMemAlloc(&memory[device], BYTES);
    }
    cuMemcpyPeer(memory[1], contexts[1], memory[0], contexts[0], BYTES); /* DRIVER_COPY */
    cuModuleLoadData(&module, &store_image);
    cuModuleGetFunction(&function, module, store_image.name);
    cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL); /* DRIVER_LAUNCH */
    return cuCtxSynchronize() != CUDA_ERROR_ILLEGAL_ADDRESS;
}
