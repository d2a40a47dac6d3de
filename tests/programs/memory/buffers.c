/* Wrong directions, freed memory and overruns, and what only looks like them. */
#include "buffers.h"

#include <cuda.h>
#include <sys/mman.h>

#define GRANULE ((size_t)2 << 20)

static char host[4 * BYTES];

SCENARIO(wrong_directions)
{
    char *gpu = on_gpu(BYTES);
    char *other = on_gpu(BYTES);
    cudaMemcpy(host, gpu, BYTES, cudaMemcpyHostToDevice);              /* SWAPPED */
    cudaMemcpyAsync(gpu, host, BYTES, cudaMemcpyDeviceToDevice, NULL); /* HOST_AS_GPU */
    for (int i = 0; i < 3; i++) {
        MUST(cudaMemcpy(other, gpu, BYTES, cudaMemcpyDeviceToHost)); /* GPU_AS_HOST */
    }
    cudaMemcpy2D(host, 64, gpu, 64, 32, 4, cudaMemcpyHostToDevice); /* PITCHED_SWAP */
    struct cudaMemcpy3DParms box = {.srcPtr = {gpu, 64, 64, 4},
                                    .dstPtr = {host, 64, 64, 4},
                                    .extent = {32, 4, 2},
                                    .kind = cudaMemcpyHostToDevice};
    cudaMemcpy3D(&box); /* BOX_SWAP */
    return 0;
}

static void right_directions(void)
{
    char *gpu = on_gpu(BYTES);
    void *managed = NULL;
    void *pinned = NULL;
    MUST(cudaMallocManaged(&managed, BYTES, cudaMemAttachGlobal));
    MUST(cudaMallocHost(&pinned, BYTES));
    MUST(cudaMemcpy(host, gpu, BYTES, cudaMemcpyDefault));
    MUST(cudaMemcpy(gpu, host, BYTES, cudaMemcpyDefault));
    MUST(cudaMemcpy2D(host, 64, gpu, 64, 32, 4, cudaMemcpyDefault));
    MUST(cudaMemcpy(managed, gpu, BYTES, cudaMemcpyDeviceToHost));
    MUST(cudaMemcpy(managed, host, BYTES, cudaMemcpyHostToDevice));
    MUST(cudaMemcpy(gpu, pinned, BYTES, cudaMemcpyDeviceToDevice));
    MUST(cudaMemcpy(pinned, managed, BYTES, cudaMemcpyHostToHost));
    MUST(cudaMemcpy(host, gpu, 0, cudaMemcpyHostToDevice));
}

SCENARIO(use_freed)
{
    char *gpu = on_gpu(BYTES);
    MUST(cudaFree(gpu));                                  /* FIRST_FREE */
    cudaMemcpy(host, gpu + 8, 8, cudaMemcpyDeviceToHost); /* LATE_COPY */
    cudaMemset(gpu, 0, BYTES);                            /* LATE_FILL */
    cudaFree(gpu);                                        /* SECOND_FREE */
    return 0;
}

SCENARIO(use_after_queued_free)
{
    void *pooled = NULL;
    MUST(cudaMallocAsync(&pooled, BYTES, NULL));
    MUST(cudaFreeAsync(pooled, NULL));
    cudaMemsetAsync(pooled, 0, BYTES, NULL); /* AFTER_QUEUED_FREE */
    return 0;
}

SCENARIO(use_after_reset)
{
    char *gpu = on_gpu(BYTES);
    MUST(cudaDeviceReset());
    cudaMemset(gpu, 0, BYTES); /* AFTER_RESET */
    return 0;
}

static void addresses_reused(void)
{
    char *first = on_gpu(BYTES);
    MUST(cudaFree(first));
    REQUIRE(on_gpu(2 * BYTES) == first);
    MUST(cudaMemset(first, 0, 2 * BYTES));

    for (int i = 0; i < 2; i++) {
        void *pooled = NULL;
        MUST(cudaMallocAsync(&pooled, BYTES, NULL));
        MUST(cudaMemsetAsync(pooled, 0, BYTES, NULL));
        MUST(cudaFreeAsync(pooled, NULL));
    }

    MUST(cudaHostRegister(host, BYTES, 0));
    MUST(cudaHostUnregister(host));
    MUST(cudaMemcpy(first, host, 2 * BYTES, cudaMemcpyDefault));
    MUST(cudaFree(first));
    MUST(cudaMemset(first, 0, 0));
}

char *freed_and_now_on_host(void)
{
    void *managed = NULL;
    MUST(cudaMallocManaged(&managed, BYTES, cudaMemAttachGlobal));
    MUST(cudaFree(managed));
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    REQUIRE(mmap(managed, BYTES, PROT_READ | PROT_WRITE, flags, -1, 0) == managed);
    return managed;
}

/* A real driver may keep the address to itself. */
SCENARIO(address_goes_to_host)
{
    char *gpu = on_gpu(BYTES);
    char *reused = freed_and_now_on_host();
    cudaMemcpy(gpu + 1, reused, BYTES, cudaMemcpyDefault); /* OTHER_FAULT */
    MUST(cudaMemcpy(gpu, reused, BYTES, cudaMemcpyDefault));
    MUST(cudaMemcpy(reused, gpu, BYTES, cudaMemcpyDeviceToHost));
    cudaMemcpyAsync(gpu, reused, BYTES, cudaMemcpyDefault, NULL); /* MADE_TO_FAIL */
    return 0;
}

/* Maps the first granules of a reservation of four, one by one. */
static char *map_granules(size_t count)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemAccessDesc grant = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr start = 0;
    MUST(cuMemAddressReserve(&start, 4 * GRANULE, 0, 0, 0));
    for (size_t i = 0; i < count; i++) {
        CUmemGenericAllocationHandle handle = 0;
        MUST(cuMemCreate(&handle, GRANULE, &properties, 0));
        MUST(cuMemMap(start + i * GRANULE, GRANULE, 0, handle, 0));
    }
    MUST(cuMemSetAccess(start, count * GRANULE, &grant, 1));
    return (char *)start;
}

SCENARIO(overrun)
{
    char *gpu = on_gpu(BYTES);
    cudaMemcpy(gpu + 24, host, BYTES, cudaMemcpyHostToDevice);                       /* LONG_COPY */
    cudaMemset(gpu, 0, BYTES + 1);                                                   /* LONG_FILL */
    cudaMemcpy2D(host, 32, gpu, 256, 32, 5, cudaMemcpyDeviceToHost);                 /* EXTRA_ROW */
    cudaMemcpy(gpu + BYTES, host, 8, cudaMemcpyHostToDevice);                        /* PAST_THE_END */
    cudaMemcpy(host, map_granules(2) + 2 * GRANULE - 8, 16, cudaMemcpyDeviceToHost); /* PAST_MAPPINGS */
    return 0;
}

static void within_bounds(void)
{
    char *gpu = on_gpu(768 + 32);
    MUST(cudaMemcpy2D(host, 32, gpu, 256, 32, 4, cudaMemcpyDeviceToHost));
    MUST(cudaMemset(gpu + 768, 0, 32));
    void *rows = NULL;
    size_t pitch = 0;
    MUST(cudaMallocPitch(&rows, &pitch, 100, 3));
    MUST(cudaMemset(rows, 0, 3 * pitch));
    MUST(cudaMemset(map_granules(3) + 8, 0, 3 * GRANULE - 8));
}

SCENARIO(look_alikes)
{
    right_directions();
    addresses_reused();
    within_bounds();
    return 0;
}

SCENARIO(copy_to_null)
{
    on_gpu(BYTES);
    cudaMemcpy(NULL, host, 8, cudaMemcpyHostToDevice); /* TO_NULL */
    return 0;
}
