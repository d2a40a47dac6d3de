/* What a call's record must hold, by each route. */
#include "scenarios.h"

#include <cupti.h>
#include <dlfcn.h>
#include <p2psim.h>
#include <stdint.h>

P2PSIM_NAMED_KERNEL(scale, "_Z5scalePf", sizeof(float *))
{
}

P2PSIM_DRIVER_KERNEL(offloaded, sizeof(int))
{
}

SCENARIO(basic)
{
    static char host[64];
    void *device = NULL;
    OK(cudaSetDevice(1));
    OK(cudaMalloc(&device, 256));                                      /* BASIC_ALLOCATE */
    OK(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice)); /* BASIC_COPY */
    P2PSIM_LAUNCH(scale, 4, 32, cudaStreamPerThread, &device);
    OK(cudaDeviceSynchronize());
    OK(cudaFree(device));
    REQUIRE(cudaSetDevice(5) == cudaErrorInvalidDevice);
    printf("%p\n", device);
}

SCENARIO(kinds)
{
    static char host[4096];
    void *memory[5] = {host};
    OK(cudaMallocHost(&memory[1], 64));
    OK(cudaMallocManaged(&memory[2], 64, cudaMemAttachGlobal));
    OK(cudaMallocAsync(&memory[3], 64, NULL));
    OK(cudaSetDevice(1));
    OK(cudaMalloc(&memory[4], 512));
    OK(cudaSetDevice(0));
    for (size_t i = 0; i < 4; i++) {
        OK(cudaMemcpy((char *)memory[4] + 128, memory[i], 16, cudaMemcpyDefault));
    }
    OK(cudaHostRegister(host, sizeof host, 0));
}

/* Structs in registers, on the stack and behind pointers, and arguments beyond the sixth. */
SCENARIO(shapes)
{
    static char host[1024];
    struct cudaMemcpy3DParms copy = {
        .srcPtr = {host, 32, 32, 4}, .extent = {32, 4, 2}, .kind = cudaMemcpyHostToDevice};
    OK(cudaMalloc3D(&copy.dstPtr, copy.extent));
    OK(cudaMemcpy3D(&copy));
    OK(cudaMemcpy2DAsync(copy.dstPtr.ptr, copy.dstPtr.pitch, host, 32, 16, 3, cudaMemcpyHostToDevice,
                         cudaStreamLegacy));
    cudaEvent_t event = NULL;
    OK(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming));
    printf("%zu\n", copy.dstPtr.pitch);
}

/* The device that counts is the driver's, whatever the runtime was last told. */
SCENARIO(switched)
{
    CUcontext other = NULL;
    void *memory = NULL;
    OK(cudaSetDevice(0));
    OK(cuDevicePrimaryCtxRetain(&other, 1));
    OK(cuCtxSetCurrent(other));
    OK(cudaMalloc(&memory, 64));
}

SCENARIO(successive_contexts)
{
    OK(cuInit(0));
    for (int device = 0; device < 2; device++) {
        CUcontext context = NULL;
        int current = -1;
        OK(cuCtxCreate(&context, NULL, 0, device));
        OK(cudaGetDevice(&current));
        OK(cuCtxGetDevice(&current));
        OK(cuCtxDestroy(context));
    }
}

/* As OpenMP and OpenACC offload do. */
SCENARIO(looked_up)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
#define FIND(type, symbol) ((__typeof__(type) *)dlsym(driver, #symbol))
    CUcontext context = NULL;
    CUdeviceptr memory = 0;
    CUmodule module = NULL;
    CUfunction function = NULL;
    int argument = 0;
    OK(FIND(cuInit, cuInit)(0));
    OK(FIND(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain)(&context, 1));
    OK(FIND(cuCtxSetCurrent, cuCtxSetCurrent)(context));
    OK(FIND(cuMemAlloc, cuMemAlloc_v2)(&memory, 96));
    OK(FIND(cuModuleLoadData, cuModuleLoadData)(&module, &offloaded_image));
    OK(FIND(cuModuleGetFunction, cuModuleGetFunction)(&function, module, "offloaded"));
    OK(FIND(cuLaunchKernel, cuLaunchKernel)(function, 1, 2, 3, 4, 5, 6, 7, NULL, (void *[]){&argument},
                                            NULL));
}

SCENARIO(variants)
{
    void *legacy = NULL;
    void *per_thread = NULL;
    void *with_context = NULL;
    CUcontext context = NULL;
    OK(cudaSetDevice(0));
    OK(cuCtxGetCurrent(&context));
    OK(cuGetProcAddress("cuStreamSynchronize", &legacy, 12000, 0, NULL));
    OK(cuGetProcAddress("cuStreamSynchronize", &per_thread, 12000, 2, NULL));
    OK(cuGetProcAddress("cuCtxSynchronize", &with_context, 13000, 0, NULL));
    OK(((CUresult(*)(CUstream))legacy)(NULL));
    OK(((CUresult(*)(CUstream))per_thread)(NULL));
    OK(((CUresult(*)(CUcontext))with_context)(context));
}

static void count_callback(void *count, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)domain;
    (void)id;
    (void)data;
    ++*(int *)count;
}

/* A profiler that starts after the program's first CUDA call, or before it. */
SCENARIO(profiler)
{
    void *cupti = arguments[0][0] == 'b' ? dlopen("libcupti.so.13", RTLD_NOW) : NULL;
    OK(cudaSetDevice(0));
    cupti = cupti != NULL ? cupti : dlopen("libcupti.so.13", RTLD_NOW);
    CUpti_SubscriberHandle subscriber = NULL;
    int callbacks = 0;
    OK(((__typeof__(cuptiSubscribe) *)dlsym(cupti, "cuptiSubscribe"))(&subscriber, count_callback,
                                                                      &callbacks));
    OK(((__typeof__(cuptiEnableDomain) *)dlsym(cupti, "cuptiEnableDomain"))(1, subscriber,
                                                                            CUPTI_CB_DOMAIN_RUNTIME_API));
    OK(cudaDeviceSynchronize());
    printf("%d\n", callbacks);
}
