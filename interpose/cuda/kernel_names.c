#include "interpose/cuda/kernel_names.h"

#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/memory.h"
#include "interpose/cuda/hooks.h"
#include "interpose/cuda/kernel_layouts.h"
#include "interpose/journal/facts.h"
#include "interpose/recorder/gpu.h"

/* For drivers before 12.3, which cannot be asked: the name under which each handle was obtained. */
static PROCESS_LOCAL struct map obtained;

size_t kernel_index(const struct call *call)
{
    for (size_t i = 0; i < call->signature->count; i++) {
        if (call->signature->values[i].type == TYPE_KERNEL) {
            return i;
        }
    }
    return NO_VALUE;
}

static uint64_t name_of(uint64_t handle)
{
    const char *name = gpu_kernel_name(handle);
    uint64_t value = name != NULL ? fact_text_value(name, strlen(name)) : map_get(&obtained, handle);
    return value == 0 || value == JOURNAL_ABSENT ? handle : value;
}

static void replace_handle(struct call *call, uint64_t name)
{
    size_t index = kernel_index(call);
    if (index != NO_VALUE && name != JOURNAL_ABSENT && journal_is_text(name)) {
        call->record->values[index] = name;
    }
}

void kernel_names_describe(struct call *call)
{
    size_t index = call->signature->has_api_values ? kernel_index(call) : NO_VALUE;
    if (index == NO_VALUE) {
        return;
    }
    uint64_t handle = call_read(call, index, sizeof handle);
    /* The runtime takes a host function's address, which only the driver's launch inside it can name. */
    if (!call->signature->api->is_cuda_driver) {
        call->record->values[index] = handle;
        return;
    }
    call->record->values[index] = name_of(handle);
    if (call->parent != NULL && (call->signature->row->classes & CLASS_LAUNCH) != 0) {
        replace_handle(call->parent, call->record->values[index]);
    }
}

void kernel_names_set(struct call *call, const char *name)
{
    replace_handle(call, fact_text_value(name, strlen(name)));
}

/* In each row with this hook the new handle comes first, and its name or its named kernel last. */
static void remember_name(struct call *call)
{
    uint64_t name = call->record->values[call->signature->count - 1];
    lock_acquire();
    map_put(&obtained, call->record->values[0], journal_is_text(name) ? name : 0);
    kernel_layout_forget(call->record->values[0]);
    lock_release();
}

const struct call_hook name_kernel = {.after = remember_name};
