#include "interpose/recorder/gpu.h"

#include "include/array.h"
#include "include/hash.h"
#include "interpose/base/loader.h"
#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/memory.h"
#include "interpose/journal/facts.h"
#include "interpose/machine/survey.h"
#include "interpose/recorder/cuda_vendor.h"
#include "interpose/recorder/topology.h"
#include "interpose/recorder/visible_devices.h"
#include "interpose/recorder/writer.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The vendor's values. */
enum {
    POINTER_MEMORY_TYPE = 2,
    POINTER_IS_MANAGED = 8,
    POINTER_DEVICE_ORDINAL = 9,
    POINTER_RANGE_START = 11,
    POINTER_RANGE_SIZE = 12,
    UUID_BYTES = 16,
};

static struct driver {
    int (*get_version)(int *version);
    int (*get_count)(int *count);
    int (*get_name)(char *name, int capacity, int device);
    int (*get_uuid)(unsigned char *uuid, int device);
    int (*get_pci_id)(char *id, int capacity, int device);
    int (*get_context)(uint64_t *context);
    int (*get_device)(int *device);
    int (*get_pointer_attributes)(unsigned count, const int *attributes, void **values, uint64_t address);
    int (*can_access_peer)(int *can, int device, int peer);
    int (*get_function_name)(const char **name, uint64_t function);
    int (*get_kernel_name)(const char **name, uint64_t kernel);
    int (*get_function_parameter)(uint64_t function, size_t index, size_t *offset, size_t *size);
    int (*get_kernel_parameter)(uint64_t kernel, size_t index, size_t *offset, size_t *size);
} driver;

/* A forked child inherits this. */
static pid_t started_by;

bool gpu_attached;
PROCESS_LOCAL uint64_t buffer_kinds_era;

static PROCESS_LOCAL struct {
    struct map contexts; /* journal_context by handle: the latest, since handles are reused */
    bool has_driver;
    bool has_gpus;
} recorded;

void gpu_attach(void)
{
    void *library = gpu_is_attached() ? NULL : loader_open("libcuda.so.1", true);
    if (library == NULL) {
        return;
    }
    struct driver found = {0};
    (void)LOADER_BIND(found.get_function_name, library, "cuFuncGetName");
    (void)LOADER_BIND(found.get_kernel_name, library, "cuKernelGetName");
    (void)LOADER_BIND(found.get_function_parameter, library, "cuFuncGetParamInfo");
    (void)LOADER_BIND(found.get_kernel_parameter, library, "cuKernelGetParamInfo");
    bool bound = LOADER_BIND(found.get_version, library, "cuDriverGetVersion") &&
                 LOADER_BIND(found.get_count, library, "cuDeviceGetCount") &&
                 LOADER_BIND(found.get_name, library, "cuDeviceGetName") &&
                 /* Only the later one tells MIG instances apart. */
                 (LOADER_BIND(found.get_uuid, library, "cuDeviceGetUuid_v2") ||
                  LOADER_BIND(found.get_uuid, library, "cuDeviceGetUuid")) &&
                 LOADER_BIND(found.get_pci_id, library, "cuDeviceGetPCIBusId") &&
                 LOADER_BIND(found.get_context, library, "cuCtxGetCurrent") &&
                 LOADER_BIND(found.get_device, library, "cuCtxGetDevice") &&
                 LOADER_BIND(found.can_access_peer, library, "cuDeviceCanAccessPeer") &&
                 LOADER_BIND(found.get_pointer_attributes, library, "cuPointerGetAttributes");
    /* Several threads can get this far, and the first may already be asking. */
    lock_acquire();
    if (bound && !gpu_is_attached()) {
        driver = found;
        __atomic_store_n(&gpu_attached, true, __ATOMIC_RELEASE);
    }
    lock_release();
}

void gpu_record_driver(void)
{
    static char path[PATH_MAX];
    if (!gpu_is_attached() || __atomic_exchange_n(&recorded.has_driver, true, __ATOMIC_RELAXED)) {
        return;
    }
    struct loaded_file file;
    if (loader_file_at((uintptr_t)driver.get_version, &file)) {
        fact_property(SECTION_PROPERTY, "cuda.library", realpath(file.path, path) != NULL ? path : file.path);
    }
    int version = 0;
    int result = driver.get_version(&version);
    if (result == CUDA_SUCCESS) {
        fact_number(SECTION_PROPERTY, "cuda.driver_version", version);
    } else if (result == CUDA_ERROR_STUB_LIBRARY) {
        fact_property(SECTION_PROPERTY, "cuda.library_is_stub", "yes");
    }
    pid_t starter = __atomic_load_n(&started_by, __ATOMIC_RELAXED);
    if (starter != 0 && starter != getpid()) {
        fact_property(SECTION_PROPERTY, "cuda.forked_after_start", "yes");
    }
}

/* As nvidia-smi prints it. */
static uint32_t uuid_text(int device)
{
    unsigned char uuid[UUID_BYTES];
    if (driver.get_uuid(uuid, device) != CUDA_SUCCESS) {
        return 0;
    }
    char text[sizeof "GPU-00000000-0000-0000-0000-000000000000"] = "GPU";
    size_t length = strlen(text);
    for (size_t i = 0; i < sizeof uuid; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "%s%02x", starts_group ? "-" : "", uuid[i]);
    }
    return fact_text(text);
}

static void record_gpu(int device)
{
    char pci_id[SURVEY_PCI_ID_BYTES] = "";
    char name[256] = "";
    const struct journal_gpu gpu = {
        .device = device,
        .uuid = uuid_text(device),
        .pci = driver.get_pci_id(pci_id, sizeof pci_id - 1, device) == CUDA_SUCCESS ? fact_text(pci_id) : 0,
        .name = driver.get_name(name, sizeof name - 1, device) == CUDA_SUCCESS ? fact_text(name) : 0};
    fact_add(FACT_GPU, &gpu, sizeof gpu);
    topology_add_gpu(pci_id);
}

static void record_gpus(void)
{
    int count = 0;
    if (driver.get_count(&count) != CUDA_SUCCESS ||
        __atomic_exchange_n(&recorded.has_gpus, true, __ATOMIC_RELAXED)) {
        return;
    }
    gpu_record_driver();
    __atomic_store_n(&started_by, getpid(), __ATOMIC_RELAXED);
    visible_devices_note_start();
    for (int device = 0; device < count; device++) {
        record_gpu(device);
    }
    topology_record();
}

static const struct journal_context *record_context(uint64_t handle, int device)
{
    lock_acquire();
    const struct journal_context *context =
        (const struct journal_context *)map_get(&recorded.contexts, handle);
    if (context == NULL || context->device != device) {
        const struct journal_context draft = {.handle = handle, .device = device};
        context = fact_add(FACT_CONTEXT, &draft, sizeof draft);
        map_put(&recorded.contexts, handle, (uintptr_t)context);
    }
    lock_release();
    return context;
}

__attribute__((noinline)) static uint16_t identify_context(uint64_t handle)
{
    if (!__atomic_load_n(&recorded.has_gpus, __ATOMIC_RELAXED)) {
        record_gpus();
    }
    if (handle == 0) {
        return 0;
    }
    /* A context that has been destroyed or has faulted gives no answer, but is still the one last seen. */
    const struct journal_context *context =
        (const struct journal_context *)map_get(&recorded.contexts, handle);
    int device = 0;
    if (driver.get_device(&device) == CUDA_SUCCESS && (context == NULL || context->device != device)) {
        context = record_context(handle, device);
    }
    return context == NULL || context->fact.id > UINT16_MAX ? 0 : (uint16_t)context->fact.id;
}

uint16_t gpu_ask_context(void)
{
    const uint64_t era = buffer_kinds_now();
    uint64_t handle = 0;
    if (driver.get_context(&handle) != CUDA_SUCCESS) {
        return 0;
    }
    struct known_context *known = &writer_current()->kinds.context;
    if (known->handle != handle || known->era != era || known->id == 0 || !buffer_kinds_are_settled(era)) {
        *known = (struct known_context){handle, era, identify_context(handle)};
    }
    return known->id;
}

/* True if the driver answered. */
static bool ask_kind(struct buffer_kind *answer, uint64_t address)
{
    static const int attributes[] = {POINTER_MEMORY_TYPE, POINTER_IS_MANAGED, POINTER_DEVICE_ORDINAL,
                                     POINTER_RANGE_START, POINTER_RANGE_SIZE};
    unsigned type = 0;
    unsigned is_managed = 0;
    int device = -1;
    *answer = (struct buffer_kind){.kind = MEMORY_HOST};
    void *values[] = {&type, &is_managed, &device, &answer->allocation, &answer->allocation_bytes};
    int result = driver.get_pointer_attributes(ARRAY_LENGTH(attributes), attributes, values, address);
    if (result != CUDA_SUCCESS) {
        bool has_no_cuda = result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_STUB_LIBRARY ||
                           result == CUDA_ERROR_NO_DEVICE;
        answer->kind = has_no_cuda ? MEMORY_HOST : MEMORY_UNKNOWN;
    } else if (type != 0) {
        answer->kind = is_managed ? MEMORY_MANAGED : type == MEMORY_TYPE_HOST ? MEMORY_PINNED : MEMORY_DEVICE;
        answer->device = (int16_t)(answer->kind == MEMORY_PINNED || device < 0 ? -1 : device);
    }
    return result == CUDA_SUCCESS;
}

bool gpu_classify(struct journal_buffer *buffer)
{
    const uint64_t era = buffer_kinds_now();
    struct buffer_kind *known = buffer_kinds_slot(&writer_current()->kinds, buffer->address);
    if ((known->address != buffer->address || known->era != era) && ask_kind(known, buffer->address) &&
        buffer_kinds_are_settled(era)) {
        known->address = buffer->address;
        known->era = era;
    }
    buffer->kind = known->kind;
    if (known->kind == MEMORY_HOST || known->kind == MEMORY_UNKNOWN) {
        return false;
    }
    buffer->device = known->device;
    buffer->allocation = known->allocation;
    buffer->allocation_bytes = known->allocation_bytes;
    return true;
}

/* The driver follows a handle, and a wild one must crash the program's call, once that is on record. */
static bool may_ask_about(uint64_t handle)
{
    static PROCESS_LOCAL struct map sound;
    if (map_get(&sound, handle) != 0) {
        return true;
    }
    if (handle == 0 || readable_is_wild(handle)) {
        return false;
    }
    lock_acquire();
    map_put(&sound, handle, 1);
    lock_release();
    return true;
}

const char *gpu_kernel_name(uint64_t handle)
{
    /* A launch takes either kind of handle, and each function refuses the other's. */
    const char *name = NULL;
    bool named = may_ask_about(handle) && gpu_is_attached() && driver.get_function_name != NULL &&
                 driver.get_kernel_name != NULL &&
                 (driver.get_kernel_name(&name, handle) == CUDA_SUCCESS ||
                  driver.get_function_name(&name, handle) == CUDA_SUCCESS);
    return named ? name : NULL;
}

bool gpu_can_access_peer(int device, int peer, bool *can)
{
    int answer = 0;
    bool is_answered = driver.can_access_peer(&answer, device, peer) == CUDA_SUCCESS;
    *can = answer != 0;
    return is_answered;
}

enum gpu_answer gpu_kernel_parameter(uint64_t handle, size_t index, size_t *offset, size_t *size)
{
    if (driver.get_kernel_parameter == NULL || driver.get_function_parameter == NULL) {
        return GPU_TOO_OLD;
    }
    if (!may_ask_about(handle)) {
        return GPU_REFUSED;
    }
    int result = driver.get_kernel_parameter(handle, index, offset, size);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE) {
        result = driver.get_function_parameter(handle, index, offset, size);
    }
    switch (result) {
    case CUDA_SUCCESS:
        return GPU_ANSWERED;
    case CUDA_ERROR_INVALID_VALUE:
        return GPU_NO_MORE;
    case CUDA_ERROR_NOT_SUPPORTED:
        return GPU_TOO_OLD;
    default:
        return GPU_REFUSED;
    }
}
