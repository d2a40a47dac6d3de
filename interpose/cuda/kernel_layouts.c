#include "interpose/cuda/kernel_layouts.h"

#include "include/hash.h"
#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/memory.h"
#include "interpose/journal/facts.h"
#include "interpose/recorder/gpu.h"

#include <string.h>

enum {
    MOST_OFFSET = 32768 /* CUDA's limit */
};

static PROCESS_LOCAL struct {
    struct map by_content;
    struct map by_handle;
    struct map names; /* by handle */
    bool is_blind;
} layouts;

/* Needs the lock. */
static const struct kernel_layout *shared_layout(const struct kernel_parameter *parameters, size_t count)
{
    size_t bytes = count * sizeof *parameters;
    uint64_t hash = hash_bytes(HASH_SEED, parameters, bytes);
    struct kernel_layout *layout = (struct kernel_layout *)map_get(&layouts.by_content, hash);
    if (layout == NULL && (layout = memory_allocate(sizeof *layout + bytes)) != NULL) {
        layout->count = count;
        memcpy(layout->parameters, parameters, bytes);
        map_put(&layouts.by_content, hash, (uintptr_t)layout);
    }
    return layout;
}

static const struct kernel_layout *learn(uint64_t handle, uint64_t name)
{
    struct kernel_parameter parameters[KERNEL_MOST_PARAMETERS];
    size_t count = 0;
    enum gpu_answer answer = GPU_ANSWERED;
    for (size_t index = 0; count < KERNEL_MOST_PARAMETERS && index < MOST_OFFSET; index++) {
        size_t offset = 0;
        size_t size = 0;
        if ((answer = gpu_kernel_parameter(handle, index, &offset, &size)) != GPU_ANSWERED) {
            break;
        }
        if (offset % sizeof(void *) == 0 && size >= sizeof(void *) && offset + size <= MOST_OFFSET) {
            parameters[count++] = (struct kernel_parameter){(uint16_t)index, (uint16_t)offset,
                                                            (uint16_t)(size / sizeof(void *))};
        }
    }
    if (answer == GPU_TOO_OLD && !__atomic_exchange_n(&layouts.is_blind, true, __ATOMIC_RELAXED)) {
        fact_property(SECTION_BLIND_SPOT, "kernel-arguments",
                      "a driver before CUDA 12.4 does not give a kernel's parameters");
    }
    if (answer == GPU_TOO_OLD || answer == GPU_REFUSED) {
        return NULL;
    }
    lock_acquire();
    const struct kernel_layout *layout = shared_layout(parameters, count);
    map_put(&layouts.by_handle, handle, (uintptr_t)layout);
    map_put(&layouts.names, handle, name);
    lock_release();
    return layout;
}

bool kernel_layouts_are_hidden(void)
{
    return __atomic_load_n(&layouts.is_blind, __ATOMIC_RELAXED);
}

const struct kernel_layout *kernel_layout_of(uint64_t handle, uint64_t name)
{
    if (handle == 0 || !gpu_is_attached() || kernel_layouts_are_hidden()) {
        return NULL;
    }
    /* The runtime can get handles in private, so only the name shows that one has been reused. */
    return map_get(&layouts.names, handle) == name
               ? (const struct kernel_layout *)map_get(&layouts.by_handle, handle)
               : learn(handle, name);
}

void kernel_layout_forget(uint64_t handle)
{
    lock_acquire();
    if (map_get(&layouts.names, handle) != 0) {
        map_put(&layouts.names, handle, 0);
    }
    lock_release();
}
