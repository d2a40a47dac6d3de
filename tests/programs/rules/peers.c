/* Enables that fail, and ones that only look as if they did. */
#include "../scenario.h"
#include "library.h"

#include <cuda.h>
#include <cuda_runtime.h>
#include <pthread.h>

static int ask(int device, int peer)
{
    int possible = 0;
    cudaDeviceCanAccessPeer(&possible, device, peer); /* ASK */
    return possible;
}

static int enable(int device, int peer)
{
    cudaSetDevice(device);                                     /* SELECT */
    return cudaDeviceEnablePeerAccess(peer, 0) != cudaSuccess; /* ENABLE */
}

SCENARIO(enable_itself)
{
    return enable(0, 0);
}

SCENARIO(enable_twice)
{
    ask(0, 1);
    enable(0, 1);
    enable(0, 1);
    return cudaGetLastError() != cudaErrorPeerAccessAlreadyEnabled;
}

SCENARIO(enable_after_asking)
{
    ask(0, 1);
    return enable(0, 1);
}

SCENARIO(enable_unasked)
{
    return enable(0, 1);
}

SCENARIO(enable_other_direction)
{
    ask(1, 0);
    return enable(0, 1);
}

SCENARIO(enable_after_attribute)
{
    int supported = 0;
    cudaDeviceGetP2PAttribute(&supported, cudaDevP2PAttrAccessSupported, 0, 1);
    return enable(0, 1);
}

SCENARIO(enable_from_other_device)
{
    ask(1, 0);
    return enable(2, 0);
}

SCENARIO(enable_with_flags)
{
    ask(0, 1);
    return cudaDeviceEnablePeerAccess(1, 1) != cudaSuccess;
}

SCENARIO(enable_and_cope)
{
    enable(0, 1);
    cudaGetLastError();
    void *memory = NULL;
    return cudaMalloc(&memory, 8) != cudaSuccess;
}

SCENARIO(enable_clear_and_quit)
{
    enable(0, 1);
    return cudaGetLastError() != cudaSuccess;
}

SCENARIO(enable_all_pairs)
{
    int count = 0;
    cudaGetDeviceCount(&count);
    for (int pair = 0; pair < count * count; pair++) {
        if (ask(pair / count, pair % count)) {
            enable(pair / count, pair % count);
        }
    }
    return 0;
}

static void *enable_device_zero(void *unused)
{
    cudaDeviceEnablePeerAccess(0, 0);
    return unused;
}

SCENARIO(enable_on_new_thread)
{
    pthread_t thread;
    ask(1, 0);
    cudaSetDevice(1);
    return pthread_create(&thread, NULL, enable_device_zero, NULL) || pthread_join(thread, NULL);
}

SCENARIO(enable_through_driver)
{
    CUcontext contexts[2] = {NULL, NULL};
    int possible = 0;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&contexts[0], 0);
    cuDevicePrimaryCtxRetain(&contexts[1], 1);
    cuDeviceCanAccessPeer(&possible, 1, 0); /* DRIVER_ASK */
    cuCtxSetCurrent(contexts[1]);
    return cuCtxEnablePeerAccess(contexts[0], 0) != CUDA_SUCCESS; /* DRIVER_ENABLE */
}

SCENARIO(enable_in_library)
{
    cudaSetDevice(0);
    library_enable_peer(1);
    return 0;
}
