/* Copies and fills. Every one is a box of width x height x depth bytes. */
#include <string.h>

#include "driver.h"

static size_t row_offset(const struct place *place, size_t y, size_t z)
{
    return (z * place->rows_per_slice + y) * place->pitch;
}

/*
 * Where the box's bytes really are, or NULL. A side declared as device memory must be known to the driver,
 * but one declared as host memory may be anything: that is why some copies with a wrong direction succeed.
 */
static char *locate(const struct place *place, const struct work *box)
{
    if (place->type == CU_MEMORYTYPE_ARRAY || (box->height > 1 && box->width > place->pitch)) {
        return NULL;
    }
    const struct region *region = region_at(place->address);
    if (region) {
        size_t span = row_offset(place, box->height - 1, box->depth - 1) + box->width;
        return region_bytes(region, place->address, span);
    }
    bool must_be_known = place->type == CU_MEMORYTYPE_DEVICE || is_gpu_address(place->address);
    return must_be_known ? NULL : (char *)place->address;
}

static bool is_empty(const struct work *box)
{
    return !box->width || !box->height || !box->depth;
}

static CUcontext gpu_owner(const struct place *place)
{
    const struct region *region = region_at(place->address);
    return region && region->kind == REGION_DEVICE ? region->context : NULL;
}

static CUresult run_copy(const struct work *copy, CUcontext context __attribute__((unused)))
{
    char *to = locate(&copy->to, copy);
    const char *from = locate(&copy->from, copy);
    REQUIRE(to && from);
    if (!peer_write_arrives(gpu_owner(&copy->from), gpu_owner(&copy->to))) {
        return CUDA_SUCCESS;
    }
    for (size_t z = 0; z < copy->depth; z++) {
        for (size_t y = 0; y < copy->height; y++) {
            memmove(to + row_offset(&copy->to, y, z), from + row_offset(&copy->from, y, z), copy->width);
        }
    }
    return CUDA_SUCCESS;
}

static CUresult run_fill(const struct work *fill, CUcontext context __attribute__((unused)))
{
    char *to = locate(&fill->to, fill);
    REQUIRE(to && fill->to.address % fill->pattern_bytes == 0);
    for (size_t y = 0; y < fill->height; y++) {
        char *row = to + row_offset(&fill->to, y, 0);
        memcpy(row, &fill->pattern, fill->pattern_bytes);
        for (size_t done = fill->pattern_bytes; done < fill->width; done *= 2) {
            memcpy(row + done, row, done < fill->width - done ? done : fill->width - done);
        }
    }
    return CUDA_SUCCESS;
}

static CUresult submit_box(CUstream stream, const struct work *box)
{
    TRY(stream_resolve(&stream));
    if (is_empty(box)) {
        return CUDA_SUCCESS;
    }
    /* The caller may reuse pageable memory once the call returns, so such a copy cannot be put off. */
    bool is_pageable = !region_at(box->to.address) || (box->run == run_copy && !region_at(box->from.address));
    while (is_pageable && stream_is_held(stream)) {
        driver_pause();
    }
    return stream_submit(stream, box);
}

static CUresult copy_1d(CUmemorytype to_type, CUdeviceptr to, CUmemorytype from_type, CUdeviceptr from,
                        size_t bytes, CUstream stream)
{
    struct work copy = {.run = run_copy,
                        .to = {.type = to_type, .address = to},
                        .from = {.type = from_type, .address = from},
                        .width = bytes,
                        .height = 1,
                        .depth = 1};
    return submit_box(stream, &copy);
}

CUresult sim_cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    return copy_1d(CU_MEMORYTYPE_UNIFIED, dst, CU_MEMORYTYPE_UNIFIED, src, ByteCount, hStream);
}

CUresult sim_cuMemcpy(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount)
{
    return wait_for(sim_cuMemcpyAsync(dst, src, ByteCount, NULL));
}

CUresult sim_cuMemcpyHtoDAsync_v2(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                                  CUstream hStream)
{
    return copy_1d(CU_MEMORYTYPE_DEVICE, dstDevice, CU_MEMORYTYPE_HOST, (CUdeviceptr)srcHost, ByteCount,
                   hStream);
}

CUresult sim_cuMemcpyHtoD_v2(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    return wait_for(sim_cuMemcpyHtoDAsync_v2(dstDevice, srcHost, ByteCount, NULL));
}

CUresult sim_cuMemcpyDtoHAsync_v2(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    return copy_1d(CU_MEMORYTYPE_HOST, (CUdeviceptr)dstHost, CU_MEMORYTYPE_DEVICE, srcDevice, ByteCount,
                   hStream);
}

CUresult sim_cuMemcpyDtoH_v2(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount)
{
    return wait_for(sim_cuMemcpyDtoHAsync_v2(dstHost, srcDevice, ByteCount, NULL));
}

CUresult sim_cuMemcpyDtoDAsync_v2(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                                  CUstream hStream)
{
    return copy_1d(CU_MEMORYTYPE_DEVICE, dstDevice, CU_MEMORYTYPE_DEVICE, srcDevice, ByteCount, hStream);
}

/* Copies within GPU memory, and fills, do not hold up the host. */
CUresult sim_cuMemcpyDtoD_v2(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount)
{
    return sim_cuMemcpyDtoDAsync_v2(dstDevice, srcDevice, ByteCount, NULL);
}

CUresult sim_cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                               CUcontext srcContext, size_t ByteCount, CUstream hStream)
{
    TRY(context_check(dstContext));
    TRY(context_check(srcContext));
    return sim_cuMemcpyDtoDAsync_v2(dstDevice, srcDevice, ByteCount, hStream);
}

CUresult sim_cuMemcpyPeer(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                          CUcontext srcContext, size_t ByteCount)
{
    return sim_cuMemcpyPeerAsync(dstDevice, dstContext, srcDevice, srcContext, ByteCount, NULL);
}

/* One side, src or dst, of any of the copy descriptions. */
#define PLACE(copy, side, z, rows)                                                                           \
    {                                                                                                        \
        .type = (copy)->side##MemoryType, .pitch = (copy)->side##Pitch, .rows_per_slice = (rows),            \
        .address = ((copy)->side##MemoryType == CU_MEMORYTYPE_HOST ? (CUdeviceptr)(copy)->side##Host         \
                                                                   : (copy)->side##Device) +                 \
                   ((z) * (rows) + (copy)->side##Y) * (copy)->side##Pitch + (copy)->side##XInBytes           \
    }

CUresult sim_cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    REQUIRE(pCopy);
    struct work copy = {.run = run_copy,
                        .to = PLACE(pCopy, dst, 0, pCopy->Height),
                        .from = PLACE(pCopy, src, 0, pCopy->Height),
                        .width = pCopy->WidthInBytes,
                        .height = pCopy->Height,
                        .depth = 1};
    return submit_box(hStream, &copy);
}

CUresult sim_cuMemcpy2D_v2(const CUDA_MEMCPY2D *pCopy)
{
    return wait_for(sim_cuMemcpy2DAsync_v2(pCopy, NULL));
}

SAME_AS(sim_cuMemcpy2DUnaligned_v2, sim_cuMemcpy2D_v2);

CUresult sim_cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *pCopy, CUstream hStream)
{
    REQUIRE(pCopy);
    struct work copy = {.run = run_copy,
                        .to = PLACE(pCopy, dst, pCopy->dstZ, pCopy->dstHeight),
                        .from = PLACE(pCopy, src, pCopy->srcZ, pCopy->srcHeight),
                        .width = pCopy->WidthInBytes,
                        .height = pCopy->Height,
                        .depth = pCopy->Depth};
    return submit_box(hStream, &copy);
}

CUresult sim_cuMemcpy3D_v2(const CUDA_MEMCPY3D *pCopy)
{
    return wait_for(sim_cuMemcpy3DAsync_v2(pCopy, NULL));
}

CUresult sim_cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *pCopy, CUstream hStream)
{
    CUDA_MEMCPY3D same_layout;
    REQUIRE(pCopy);
    memcpy(&same_layout, pCopy, sizeof same_layout);
    return sim_cuMemcpy3DAsync_v2(&same_layout, hStream);
}

CUresult sim_cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER *pCopy)
{
    return sim_cuMemcpy3DPeerAsync(pCopy, NULL);
}

static CUresult fill(CUdeviceptr to, size_t pitch, uint32_t pattern, size_t pattern_bytes, size_t columns,
                     size_t rows, CUstream stream)
{
    struct work work = {.run = run_fill,
                        .to = {.type = CU_MEMORYTYPE_DEVICE, .address = to, .pitch = pitch},
                        .width = columns * pattern_bytes,
                        .height = rows,
                        .depth = 1,
                        .pattern = pattern,
                        .pattern_bytes = pattern_bytes};
    return submit_box(stream, &work);
}

#define DEFINE_FILLS(bits, type)                                                                             \
    CUresult sim_cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, type value, size_t columns,          \
                                          size_t rows, CUstream stream)                                      \
    {                                                                                                        \
        return fill(to, pitch, value, sizeof value, columns, rows, stream);                                  \
    }                                                                                                        \
    CUresult sim_cuMemsetD2D##bits##_v2(CUdeviceptr to, size_t pitch, type value, size_t columns,            \
                                        size_t rows)                                                         \
    {                                                                                                        \
        return fill(to, pitch, value, sizeof value, columns, rows, NULL);                                    \
    }                                                                                                        \
    CUresult sim_cuMemsetD##bits##Async(CUdeviceptr to, type value, size_t count, CUstream stream)           \
    {                                                                                                        \
        return fill(to, 0, value, sizeof value, count, 1, stream);                                           \
    }                                                                                                        \
    CUresult sim_cuMemsetD##bits##_v2(CUdeviceptr to, type value, size_t count)                              \
    {                                                                                                        \
        return fill(to, 0, value, sizeof value, count, 1, NULL);                                             \
    }

DEFINE_FILLS(8, unsigned char)
DEFINE_FILLS(16, unsigned short)
DEFINE_FILLS(32, unsigned)
