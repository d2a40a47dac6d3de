#include "analyze/model/devices.h"

#include "analyze/base/table.h"

void devices_init(struct devices *devices)
{
    *devices = (struct devices){
        .contexts = table_new(NULL), .primaries = table_new(NULL), .selections = table_new(g_free)};
}

void devices_clear(struct devices *devices)
{
    g_hash_table_unref(devices->contexts);
    g_hash_table_unref(devices->primaries);
    g_hash_table_unref(devices->selections);
}

int devices_of_context(const struct devices *devices, uint64_t context)
{
    return (int)((intptr_t)table_get(devices->contexts, (int64_t)context) - 1);
}

uint64_t devices_ended_context(const struct devices *devices, const struct call *call)
{
    if (call->site->api == API_RUNTIME) {
        return call->payload->context;
    }
    return call_is(call, "cuCtxDestroy")
               ? call_handle(call, "ctx")
               : (uintptr_t)table_get(devices->primaries, call_int(call, "dev", NO_DEVICE));
}

struct device_selection devices_selection(const struct devices *devices, int64_t thread)
{
    const struct device_selection *selection = table_get(devices->selections, thread);
    return selection ? *selection : (struct device_selection){.device = NO_DEVICE};
}

static void learn_context(struct devices *devices, uint64_t context, int device)
{
    if (context && device >= 0) {
        table_set(devices->contexts, (int64_t)context, (void *)((intptr_t)device + 1));
    }
}

/* NO_DEVICE for calls that leave the choice to what was there before, such as a pop or a reset. */
static int chosen_device(const struct devices *devices, const struct call *call)
{
    if (call_is(call, "cudaSetDevice")) {
        return call_int(call, "device", NO_DEVICE);
    }
    if (call_is(call, "cuCtxCreate")) {
        return call_int(call, "dev", NO_DEVICE);
    }
    if (call_is(call, "cuCtxSetCurrent") || call_is(call, "cuCtxPushCurrent")) {
        return devices_of_context(devices, call_handle(call, "ctx"));
    }
    return NO_DEVICE;
}

static void select_device(struct devices *devices, const struct thread *thread, const struct call *call)
{
    struct device_selection selection = devices_selection(devices, call->thread);
    int device = chosen_device(devices, call);
    if (call->depth == 0) {
        selection = (struct device_selection){.device = device};
        if (device != NO_DEVICE) {
            selection.call = *call;
        }
    } else if (thread->outermost.id != selection.call.id || device != selection.device) {
        selection.switched = *call;
    }
    table_set(devices->selections, call->thread, g_memdup2(&selection, sizeof selection));
}

void devices_feed(struct devices *devices, const struct thread *thread, const struct call *call)
{
    learn_context(devices, call->payload->context, call->payload->device);
    if (!call_succeeded(call)) {
        return;
    }
    if (call_is(call, "cuDevicePrimaryCtxRetain") || call_is(call, "cuCtxCreate")) {
        learn_context(devices, call_handle(call, "pctx"), call_int(call, "dev", NO_DEVICE));
    }
    if (call_is(call, "cuDevicePrimaryCtxRetain")) {
        table_set(devices->primaries, call_int(call, "dev", NO_DEVICE), (void *)call_handle(call, "pctx"));
    }
    if (call_has_class(call, CLASS_SELECT)) {
        select_device(devices, thread, call);
    } else if ((call->depth == 0 || !devices->counted.site) &&
               (call_is(call, "cudaGetDeviceCount") || call_is(call, "cuDeviceGetCount"))) {
        devices->counted = *call;
        devices->count = call_int(call, "count", 0);
    }
}
