/* Peer access: one direction at a time, from the current context to another. */
#include "driver.h"

bool can_access_peer(CUdevice device, CUdevice peer)
{
    return device != peer && !settings()->no_peer[device_gpu(device)][device_gpu(peer)];
}

static bool in_use(const struct peer *slot)
{
    return slot->context && slot->context->id == slot->id;
}

static struct peer *slot_of(CUcontext context, CUcontext peer)
{
    for (struct peer *slot = context->peers; slot < context->peers + MAX_DEVICES; slot++) {
        if (in_use(slot) && slot->context == peer) {
            return slot;
        }
    }
    return NULL;
}

bool peer_is_enabled(CUcontext context, CUcontext peer)
{
    return slot_of(context, peer) != NULL;
}

bool peer_write_arrives(CUcontext from, CUcontext to)
{
    if (!from || !to || !peer_is_enabled(from, to)) {
        return true;
    }
    while (settings()->hang_peer[device_gpu(from->device)][device_gpu(to->device)]) {
        driver_pause();
    }
    return !settings()->drop_peer[device_gpu(from->device)][device_gpu(to->device)];
}

CUresult sim_cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev)
{
    REQUIRE(canAccessPeer);
    TRY(device_check(dev));
    TRY(device_check(peerDev));
    *canAccessPeer = can_access_peer(dev, peerDev);
    return CUDA_SUCCESS;
}

CUresult sim_cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attrib, CUdevice srcDevice,
                                     CUdevice dstDevice)
{
    int possible;
    TRY(sim_cuDeviceCanAccessPeer(&possible, srcDevice, dstDevice));
    if (srcDevice == dstDevice) {
        return CUDA_ERROR_INVALID_DEVICE;
    }
    REQUIRE(value && attrib > 0 && attrib <= CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED);
    *value = attrib == CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK ? 0 : possible;
    return CUDA_SUCCESS;
}

CUresult sim_cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags)
{
    CUcontext context = context_current();
    REQUIRE(Flags == 0);
    TRY(context_check(peerContext));
    if (!can_access_peer(context->device, peerContext->device) ||
        settings()->refuse_peer[device_gpu(context->device)][device_gpu(peerContext->device)]) {
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    }
    if (peer_is_enabled(context, peerContext)) {
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    }
    for (struct peer *slot = context->peers; slot < context->peers + settings()->peer_limit; slot++) {
        if (!in_use(slot)) {
            *slot = (struct peer){peerContext, peerContext->id};
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_TOO_MANY_PEERS;
}

CUresult sim_cuCtxDisablePeerAccess(CUcontext peerContext)
{
    TRY(context_check(peerContext));
    struct peer *slot = slot_of(context_current(), peerContext);
    if (!slot) {
        return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    }
    slot->context = NULL;
    return CUDA_SUCCESS;
}
