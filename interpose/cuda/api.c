/* The CUDA tables as data, and what a CUDA result means. */
#include "interpose/cuda/api.h"

#include "include/array.h"
#include "include/calls/cuda_layouts.h"
#include "include/entry_code.h"
#include "interpose/cuda/hooks.h"
#include "interpose/cuda/kernel_names.h"
#include "interpose/cuda/kernel_pointers.h"
#include "interpose/recorder/buffer_kinds.h"
#include "interpose/recorder/cuda_vendor.h"
#include "interpose/recorder/gpu.h"
#include "interpose/recorder/topology.h"
#include "interpose/recorder/visible_devices.h"

#define NONE NULL
#define PTDS "_ptds"
#define PTSZ "_ptsz"
#define HOOK(name) .hook = &(name) /* NOLINT(bugprone-macro-parentheses) */
#define ROW(text, ending, variant, class_bits, ...)                                                          \
    {.name = text, .suffix = ending, .per_thread = variant, .classes = class_bits, __VA_ARGS__},

static const struct call_row runtime_rows[] = {
#define RUNTIME(name, suffix, per_thread, versions, classes, ...)                                            \
    ROW(#name, #suffix, per_thread, classes, .runtimes = versions, __VA_ARGS__)
#include "include/calls/cuda_runtime.def"
};

static const struct call_row driver_rows[] = {
#define DRIVER(name, suffix, per_thread, classes, ...) ROW(#name, #suffix, per_thread, classes, __VA_ARGS__)
#include "include/calls/cuda_driver.def"
};

static bool prepare(void *target)
{
    (void)target;
    gpu_attach();
    gpu_record_driver();
    return true;
}

/*
 * Any call may, but those known only to use memory. A graph can hold allocations, a reset frees all, and a
 * new context can have the handle of one that is gone.
 */
static bool may_change_memory(const struct call *call)
{
    const uint32_t classes = call->signature->row->classes;
    const uint32_t using = CLASS_QUERY | CLASS_POLL | CLASS_LAST_ERROR | CLASS_COPY | CLASS_SET | CLASS_SYNC |
                           CLASS_QUEUED | CLASS_SELECT;
    const uint32_t reset = CLASS_SELECT | CLASS_BLOCKING;
    return (classes & using) == 0 || (classes & (CLASS_ALLOCATE | CLASS_FREE)) != 0 ||
           (classes & reset) == reset || call->signature->row->effects[0].kind == OBJECT_CONTEXT ||
           ((classes & CLASS_LAUNCH) != 0 && !kernel_is_launched_by(call));
}

static void describe(struct call *call)
{
    const struct call_row *row = call->signature->row;
    if (may_change_memory(call)) {
        buffer_kinds_begin_change();
    }
    kernel_names_describe(call);
    if (kernel_is_launched_by(call)) {
        kernel_pointers_describe(call);
    } else if ((row->classes & (CLASS_SELECT | CLASS_ALLOCATE | CLASS_LIFECYCLE)) != 0 ||
               row->effects[0].kind == OBJECT_DEVICE_COUNT) {
        visible_devices_look();
    }
}

static void conclude(struct call *call, enum outcome outcome)
{
    if (may_change_memory(call)) {
        buffer_kinds_end_change();
    }
    if ((call->signature->row->classes & (CLASS_PEER | CLASS_COPY)) != 0) {
        topology_follow(call, outcome);
    }
}

static enum outcome judge(const struct call *call, int result)
{
    if (result == CUDA_ERROR_NOT_READY &&
        (call->signature->row->classes & (CLASS_POLL | CLASS_LAST_ERROR)) != 0) {
        return OUTCOME_FRUITLESS;
    }
    return result == CUDA_SUCCESS ? OUTCOME_SUCCESS : OUTCOME_FAILURE;
}

/* The result alone says that nothing was found. */
static const int *outline_poll(const struct call *call, struct address_range *input)
{
    static const int nothing = 0;
    (void)call;
    (void)input;
    return &nothing;
}

const struct api cuda_runtime_api = {
    .name = "cuda",
    .results = "cudaError",
    .rows = runtime_rows,
    .row_count = ARRAY_LENGTH(runtime_rows),
    .absent_result = CUDA_ERROR_NO_DEVICE,
    .prepare = prepare,
    .describe = describe,
    .conclude = conclude,
    .judge = judge,
    .outline_poll = outline_poll,
};

const struct api cuda_driver_api = {
    .name = "cuda-driver",
    .results = "CUresult",
    .rows = driver_rows,
    .row_count = ARRAY_LENGTH(driver_rows),
    .is_cuda_driver = true,
    .absent_result = CUDA_ERROR_NO_DEVICE,
    .prepare = prepare,
    .describe = describe,
    .conclude = conclude,
    .judge = judge,
    .outline_poll = outline_poll,
};
