/* Stands in for a vendor's library that calls the driver by itself. */
#include "library.h"

#include <cuda.h>

void library_probe(void)
{
    CUdevice device = 0;
    cuInit(0);
    cuDeviceGet(&device, 99);
}

int library_allocate_too_much(void)
{
    CUdeviceptr memory = 0;
    return cuMemAlloc(&memory, (size_t)1 << 50) != CUDA_SUCCESS;
}

void library_enable_peer(int peer)
{
    CUcontext context = NULL;
    cuDevicePrimaryCtxRetain(&context, peer);
    cuCtxEnablePeerAccess(context, 0);
}
