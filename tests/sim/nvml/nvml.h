/* The part of NVML that is simulated. With WITH_TOOLKIT, the real header must agree with it. */
#ifndef P2PSIM_NVML_H
#define P2PSIM_NVML_H

#define NVML_CONSTANTS(CONSTANT)                                                                             \
    CONSTANT(NVML_SUCCESS, 0)                                                                                \
    CONSTANT(NVML_ERROR_UNINITIALIZED, 1)                                                                    \
    CONSTANT(NVML_ERROR_INVALID_ARGUMENT, 2)                                                                 \
    CONSTANT(NVML_ERROR_NOT_SUPPORTED, 3)                                                                    \
    CONSTANT(NVML_ERROR_NOT_FOUND, 6)                                                                        \
    CONSTANT(NVML_ERROR_UNKNOWN, 999)                                                                        \
    CONSTANT(NVML_TOPOLOGY_INTERNAL, 0)                                                                      \
    CONSTANT(NVML_TOPOLOGY_SINGLE, 10)                                                                       \
    CONSTANT(NVML_TOPOLOGY_MULTIPLE, 20)                                                                     \
    CONSTANT(NVML_TOPOLOGY_HOSTBRIDGE, 30)                                                                   \
    CONSTANT(NVML_TOPOLOGY_NODE, 40)                                                                         \
    CONSTANT(NVML_TOPOLOGY_SYSTEM, 50)                                                                       \
    CONSTANT(NVML_P2P_CAPS_INDEX_READ, 0)                                                                    \
    CONSTANT(NVML_P2P_CAPS_INDEX_WRITE, 1)                                                                   \
    CONSTANT(NVML_P2P_CAPS_INDEX_NVLINK, 2)                                                                  \
    CONSTANT(NVML_P2P_STATUS_OK, 0)                                                                          \
    CONSTANT(NVML_P2P_STATUS_CHIPSET_NOT_SUPPORTED, 1)                                                       \
    CONSTANT(NVML_P2P_STATUS_GPU_NOT_SUPPORTED, 2)                                                           \
    CONSTANT(NVML_P2P_STATUS_IOH_TOPOLOGY_NOT_SUPPORTED, 3)                                                  \
    CONSTANT(NVML_P2P_STATUS_DISABLED_BY_REGKEY, 4)                                                          \
    CONSTANT(NVML_P2P_STATUS_NOT_SUPPORTED, 5)                                                               \
    CONSTANT(NVML_P2P_STATUS_UNKNOWN, 6)                                                                     \
    CONSTANT(NVML_GPU_VIRTUALIZATION_MODE_NONE, 0)                                                           \
    CONSTANT(NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH, 1)                                                    \
    CONSTANT(NVML_GPU_VIRTUALIZATION_MODE_VGPU, 2)                                                           \
    CONSTANT(NVML_DEVICE_MIG_ENABLE, 1)

#ifdef WITH_TOOLKIT
#include <nvml.h>
#define AGREES(name, value) _Static_assert((name) == (value), #name);
NVML_CONSTANTS(AGREES)
#else
#define ENUMERATOR(name, value) name = (value),
enum {
    NVML_CONSTANTS(ENUMERATOR)
};
typedef int nvmlReturn_t, nvmlGpuTopologyLevel_t, nvmlGpuP2PCapsIndex_t, nvmlGpuP2PStatus_t,
    nvmlGpuVirtualizationMode_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
#endif

#pragma GCC visibility push(default)
nvmlReturn_t nvmlInit_v2(void);
nvmlReturn_t nvmlShutdown(void);
const char *nvmlErrorString(nvmlReturn_t result);
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pciBusId, nvmlDevice_t *device);
nvmlReturn_t nvmlDeviceGetTopologyCommonAncestor(nvmlDevice_t first, nvmlDevice_t second,
                                                 nvmlGpuTopologyLevel_t *level);
nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t from, nvmlDevice_t to, nvmlGpuP2PCapsIndex_t capability,
                                    nvmlGpuP2PStatus_t *status);
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending);
nvmlReturn_t nvmlDeviceGetVirtualizationMode(nvmlDevice_t device, nvmlGpuVirtualizationMode_t *mode);
#pragma GCC visibility pop

#endif
