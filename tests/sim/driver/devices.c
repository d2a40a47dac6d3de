/* Starting the driver, which GPUs are visible, and what they say about themselves. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "driver.h"

/* The last four digits repeat the first four, so that a short prefix and a short suffix both tell GPUs apart.
 */
#define UUID_FORMAT "GPU-51%02x0000-0000-4000-8000-0000000051%02x"

static enum {
    NOT_STARTED,
    STARTED,
    FORKED
} state;
static int visible[MAX_DEVICES];
static int visible_count;

static CUuuid gpu_uuid(int gpu)
{
    return (CUuuid){{0x51, (char)gpu, [6] = 0x40, [8] = (char)0x80, [14] = 0x51, (char)gpu}};
}

/* An item of CUDA_VISIBLE_DEVICES is a number or a unique start of a UUID. Returns -1 for anything else. */
static int gpu_named(const char *item, size_t length)
{
    char *end;
    long number = strtol(item, &end, 10);
    if (end != item) {
        return number >= 0 && number < settings()->gpus ? (int)number : -1;
    }
    int found = -1;
    for (int gpu = 0; gpu < settings()->gpus && length > strlen("GPU-"); gpu++) {
        char uuid[64];
        snprintf(uuid, sizeof uuid, UUID_FORMAT, gpu, gpu);
        if (strncmp(uuid, item, length) == 0) {
            if (found >= 0) {
                return -1;
            }
            found = gpu;
        }
    }
    return found;
}

/* The list ends at its first bad item, but naming a GPU twice is an error. */
static CUresult choose_visible(const char *list)
{
    for (const char *item = list;; item++) {
        size_t length = strcspn(item, ",");
        int gpu = gpu_named(item, length);
        if (gpu < 0) {
            return CUDA_SUCCESS;
        }
        if (device_of_gpu(gpu) != CU_DEVICE_INVALID) {
            return CUDA_ERROR_INVALID_DEVICE;
        }
        visible[visible_count++] = gpu;
        item += length;
        if (!*item) {
            return CUDA_SUCCESS;
        }
    }
}

static void disown_in_child(void)
{
    state = FORKED;
}

CUresult sim_cuInit(unsigned Flags)
{
    REQUIRE(Flags == 0);
    if (state != NOT_STARTED) {
        return driver_check();
    }
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    visible_count = 0;
    if (list) {
        TRY(choose_visible(list));
    } else {
        for (; visible_count < settings()->gpus; visible_count++) {
            visible[visible_count] = visible_count;
        }
    }
    if (visible_count == 0) {
        return CUDA_ERROR_NO_DEVICE;
    }
    pthread_atfork(NULL, NULL, disown_in_child);
    state = STARTED;
    return CUDA_SUCCESS;
}

CUresult driver_check(void)
{
    return state == STARTED ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < visible_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult location_check(CUmemLocation location)
{
    REQUIRE(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
    return device_check(location.id);
}

int device_gpu(CUdevice device)
{
    return visible[device];
}

CUdevice device_of_gpu(int gpu)
{
    for (CUdevice device = 0; device < visible_count; device++) {
        if (visible[device] == gpu) {
            return device;
        }
    }
    return CU_DEVICE_INVALID;
}

CUresult sim_cuDriverGetVersion(int *driverVersion)
{
    REQUIRE(driverVersion);
    *driverVersion = settings()->driver_version;
    return CUDA_SUCCESS;
}

CUresult sim_cuDeviceGetCount(int *count)
{
    REQUIRE(count);
    *count = visible_count;
    return CUDA_SUCCESS;
}

static CUresult query_check(const void *answer, CUdevice device)
{
    REQUIRE(answer);
    return device_check(device);
}

CUresult sim_cuDeviceGet(CUdevice *device, int ordinal)
{
    TRY(query_check(device, ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult sim_cuDeviceGetName(char *name, int len, CUdevice dev)
{
    TRY(query_check(len > 0 ? name : NULL, dev));
    snprintf(name, (size_t)len, "Simulated GPU");
    return CUDA_SUCCESS;
}

CUresult sim_cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    TRY(query_check(uuid, dev));
    *uuid = gpu_uuid(visible[dev]);
    return CUDA_SUCCESS;
}

SAME_AS(sim_cuDeviceGetUuid, sim_cuDeviceGetUuid_v2);

CUresult sim_cuDeviceTotalMem_v2(size_t *bytes, CUdevice dev)
{
    TRY(query_check(bytes, dev));
    *bytes = DEVICE_MEMORY;
    return CUDA_SUCCESS;
}

static int pci_bus(CUdevice device)
{
    return gpu_pci_bus(visible[device]);
}

CUresult sim_cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
#define P2PSIM_ATTRIBUTE(code, driver, runtime, value) [code] = (value),
#include "../include/p2psim/attributes.def"
    };
    TRY(query_check(pi, dev));
    REQUIRE(attrib > 0 && attrib < CU_DEVICE_ATTRIBUTE_MAX);
    *pi = attrib == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? pci_bus(dev) : values[attrib];
    return CUDA_SUCCESS;
}

CUresult sim_cuDeviceGetPCIBusId(char *pciBusId, int len, CUdevice dev)
{
    TRY(query_check(len > 0 ? pciBusId : NULL, dev));
    snprintf(pciBusId, (size_t)len, PCI_ID_FORMAT, pci_bus(dev));
    return CUDA_SUCCESS;
}

CUresult sim_cuDeviceGetByPCIBusId(CUdevice *dev, const char *pciBusId)
{
    REQUIRE(dev && pciBusId);
    for (CUdevice device = 0; device < visible_count; device++) {
        char own[16];
        TRY(sim_cuDeviceGetPCIBusId(own, sizeof own, device));
        if (strcasecmp(own, pciBusId) == 0) {
            *dev = device;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_DEVICE;
}
