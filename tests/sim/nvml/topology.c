/* NVML's answers about how GPUs are connected. Like the real one, it sees all GPUs and needs no CUDA. */
#include <stdio.h>
#include <strings.h>

#include "../variables.h"
#include "nvml.h"

struct nvmlDevice_st {
    int gpu;
};

static struct nvmlDevice_st devices[MAX_DEVICES];
static _Atomic int users;

static struct {
    int gpus, level, refusal, virtualization;
    bool mig;
    bool no_peer[MAX_DEVICES][MAX_DEVICES];
    bool nvlink[MAX_DEVICES][MAX_DEVICES];
} node;

nvmlReturn_t nvmlInit_v2(void)
{
    nvmlReturn_t failure = read_number("P2PSIM_NVML_FAIL", NVML_SUCCESS, NVML_SUCCESS, NVML_ERROR_UNKNOWN);
    node.gpus = read_gpu_count();
    node.level = read_number("P2PSIM_PCI_LEVEL", NVML_TOPOLOGY_HOSTBRIDGE, NVML_TOPOLOGY_INTERNAL,
                             NVML_TOPOLOGY_SYSTEM);
    node.refusal = read_number("P2PSIM_P2P_STATUS", NVML_P2P_STATUS_NOT_SUPPORTED, NVML_P2P_STATUS_OK,
                               NVML_P2P_STATUS_UNKNOWN);
    node.virtualization = read_number("P2PSIM_VIRTUALIZATION", NVML_GPU_VIRTUALIZATION_MODE_NONE,
                                      NVML_GPU_VIRTUALIZATION_MODE_NONE, NVML_GPU_VIRTUALIZATION_MODE_VGPU);
    node.mig = read_number("P2PSIM_MIG", 0, 0, 1);
    read_pairs("P2PSIM_NO_PEER", node.no_peer);
    read_pairs("P2PSIM_NVLINK", node.nvlink);
    users += failure == NVML_SUCCESS;
    return failure;
}

nvmlReturn_t nvmlShutdown(void)
{
    if (users == 0) {
        return NVML_ERROR_UNINITIALIZED;
    }
    users--;
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    return result == NVML_SUCCESS ? "no error" : "a simulated failure";
}

static nvmlReturn_t check(bool has_arguments)
{
    if (users == 0) {
        return NVML_ERROR_UNINITIALIZED;
    }
    return has_arguments ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pciBusId, nvmlDevice_t *device)
{
    TRY(check(pciBusId && device));
    for (int gpu = 0; gpu < node.gpus; gpu++) {
        char own[32];
        snprintf(own, sizeof own, PCI_ID_FORMAT, gpu_pci_bus(gpu));
        if (strcasecmp(own, pciBusId) == 0) {
            devices[gpu].gpu = gpu;
            *device = &devices[gpu];
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTopologyCommonAncestor(nvmlDevice_t first, nvmlDevice_t second,
                                                 nvmlGpuTopologyLevel_t *level)
{
    TRY(check(first && second && level));
    *level = node.level;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t from, nvmlDevice_t to, nvmlGpuP2PCapsIndex_t capability,
                                    nvmlGpuP2PStatus_t *status)
{
    TRY(check(from && to && status));
    if (capability == NVML_P2P_CAPS_INDEX_NVLINK) {
        *status = node.nvlink[from->gpu][to->gpu] ? NVML_P2P_STATUS_OK : NVML_P2P_STATUS_NOT_SUPPORTED;
    } else {
        *status = node.no_peer[from->gpu][to->gpu] ? node.refusal : NVML_P2P_STATUS_OK;
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending)
{
    TRY(check(device && current && pending));
    if (!node.mig) {
        return NVML_ERROR_NOT_SUPPORTED;
    }
    *current = *pending = NVML_DEVICE_MIG_ENABLE;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetVirtualizationMode(nvmlDevice_t device, nvmlGpuVirtualizationMode_t *mode)
{
    TRY(check(device && mode));
    *mode = node.virtualization;
    return NVML_SUCCESS;
}
