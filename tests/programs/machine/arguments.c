/* Kernels with pointers among their arguments, launched by every route. */
#include "../scenario.h"

#include <cuda.h>
#include <p2psim.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    BYTES = 4096,
    CROWD = 100
};

/* The tests look for these in the trace. The second could be an address. */
static const uint64_t secrets[] = {0x5345435245543031, 0x534543524554};

struct view {
    uint64_t extents[2];
    void *data;
    void *host;
};

struct mixed {
    struct view view;
    int count;
    void *managed;
    void *pinned;
};

P2PSIM_KERNEL(mix, sizeof(struct view), sizeof(int), sizeof(void *), sizeof(void *))
{
}

P2PSIM_KERNEL(crowd, CROWD * sizeof(void *))
{
}

static struct mixed make_arguments(void)
{
    static char host[BYTES];
    struct mixed mixed = {.view = {{secrets[0], secrets[1]}, .host = host}};
    cudaSetDevice(1);
    cudaMalloc(&mixed.view.data, BYTES);
    mixed.view.data = (char *)mixed.view.data + 8;
    cudaMallocManaged(&mixed.managed, BYTES, cudaMemAttachGlobal);
    cudaMallocHost(&mixed.pinned, BYTES);
    return mixed;
}

SCENARIO(runtime_launches)
{
    struct mixed mixed = make_arguments();
    void *list[] = {&mixed.view, &mixed.count, &mixed.managed, &mixed.pinned};
    const dim3 one = {1, 1, 1};
    for (int i = 0; i < 2; i++) {
        P2PSIM_LAUNCH(mix, 1, 1, NULL, &mixed.view, &mixed.count, &mixed.managed, &mixed.pinned);
    }
    cudaLaunchKernelExC(&(cudaLaunchConfig_t){.gridDim = one, .blockDim = one}, (void *)mix, list);
    cudaLaunchCooperativeKernel((void *)mix, one, one, list, 0, NULL);
    return (int)cudaGetLastError();
}

SCENARIO(driver_launches)
{
    struct mixed mixed = make_arguments();
    void *list[] = {&mixed.view, &mixed.count, &mixed.managed, &mixed.pinned};
    size_t bytes = sizeof mixed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &mixed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    const CUlaunchConfig config = {
        .gridDimX = 1, .gridDimY = 1, .gridDimZ = 1, .blockDimX = 1, .blockDimY = 1, .blockDimZ = 1};
    CUmodule module = NULL;
    CUfunction function = NULL;
    return cuModuleLoadData(&module, &mix_image) || cuModuleGetFunction(&function, module, "mix") ||
           cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, list, NULL) ||
           cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra) ||
           cuLaunchKernelEx(&config, function, list, NULL) ||
           cuLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, list);
}

/* The simulated kernel reads none of them, so only a tracer could crash. */
SCENARIO(unreadable_arguments)
{
    struct mixed mixed = make_arguments();
    void *unmapped = (void *)0x10000;
    P2PSIM_LAUNCH(mix, 1, 1, NULL, unmapped, NULL, &mixed.managed, unmapped);
    const dim3 one = {1, 1, 1};
    return (int)cudaLaunchKernel((void *)mix, one, one, unmapped, 0, NULL);
}

SCENARIO(crowded_arguments)
{
    void *pointers[CROWD];
    for (size_t i = 0; i < CROWD; i++) {
        cudaMalloc(&pointers[i], BYTES);
    }
    for (int i = 0; i < 2; i++) {
        P2PSIM_LAUNCH(crowd, 1, 1, NULL, pointers);
    }
    return (int)cudaGetLastError();
}

#define FOUR(size) size, size, size, size
P2PSIM_KERNEL(wide, FOUR(FOUR(FOUR(sizeof(void *)))), FOUR(FOUR(FOUR(sizeof(void *)))), sizeof(void *))
{
}

SCENARIO(wide_arguments)
{
    void *nothing = NULL;
    void *list[] = {FOUR(FOUR(FOUR(&nothing))), FOUR(FOUR(FOUR(&nothing))), &nothing};
    const dim3 one = {1, 1, 1};
    return (int)cudaLaunchKernel((void *)wide, one, one, list, 0, NULL);
}

P2PSIM_DRIVER_KERNEL(successor, sizeof(int), sizeof(int), sizeof(void *))
{
}

/* As when a library is unloaded, and another has a different kernel at the same address. */
SCENARIO(replaced_kernel)
{
    struct mixed mixed = make_arguments();
    void *list[] = {&mixed.view, &mixed.count, &mixed.managed, &mixed.pinned};
    const dim3 one = {1, 1, 1};
    cudaLaunchKernel((void *)mix, one, one, list, 0, NULL);
    void **binary = __cudaRegisterFatBinary((void *)&successor_image);
    __cudaRegisterFunction(binary, (const char *)mix, "successor", "successor", -1, 0, 0, 0, 0, 0);
    __cudaRegisterFatBinaryEnd(binary);
    return (int)cudaLaunchKernel((void *)mix, one, one, list, 0, NULL);
}
