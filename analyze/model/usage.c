#include "analyze/model/usage.h"

#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/model/memory.h"
#include "analyze/model/stream_calls.h"

void usage_init(struct usage *usage)
{
    *usage = (struct usage){.all = g_ptr_array_new_with_free_func(g_free), .by_device = table_new(NULL)};
}

void usage_clear(struct usage *usage)
{
    g_hash_table_unref(usage->by_device);
    g_ptr_array_unref(usage->all);
}

static struct device_use *claim_device(struct usage *usage, int device)
{
    struct device_use *use = table_get(usage->by_device, device);
    if (!use) {
        use = g_new0(struct device_use, 1);
        use->device = device;
        table_set(usage->by_device, device, use);
        g_ptr_array_add(usage->all, use);
    }
    return use;
}

/* A kernel runs on the current GPU. A copy or a fill counts there only if it names no GPU's own memory. */
static int running_device(const struct call *call)
{
    bool runs = call_has_class(call, CLASS_LAUNCH) ||
                (call->site->api == API_NCCL && call_has_class(call, CLASS_QUEUED));
    bool moves = call_has_class(call, CLASS_COPY | CLASS_SET | CLASS_QUEUED);
    for (int i = 0; i < call->payload->buffer_count; i++) {
        moves &= call->payload->buffers[i].kind != MEMORY_DEVICE;
    }
    return runs || moves ? call_device(call) : NO_DEVICE;
}

static int memory_device(const struct call *call, int index)
{
    const struct buffer *buffer = &call->payload->buffers[index];
    if ((buffer->kind == MEMORY_MANAGED && call_has_class(call, CLASS_ALLOCATE)) ||
        allocation_was_overwritten(call)) {
        return call->payload->device;
    }
    return buffer->kind == MEMORY_DEVICE && !call_has_class(call, CLASS_QUERY) ? buffer->device : NO_DEVICE;
}

bool call_works_on(const struct call *call, int device)
{
    bool works = running_device(call) == device;
    for (int i = 0; i < call->payload->buffer_count; i++) {
        works |= memory_device(call, i) == device;
    }
    return works;
}

static void add_work(struct usage *usage, int device, const struct call *outermost)
{
    if (device < 0) {
        return;
    }
    struct device_use *use = claim_device(usage, device);
    if (use->work_count++ == 0) {
        use->first_work = *outermost;
    }
    usage->last_work_id = outermost->id;
}

static void add_context(struct usage *usage, const struct call *call, const struct call *outermost)
{
    int device = call_int(call, "dev", NO_DEVICE);
    if (device < 0) {
        return;
    }
    struct device_use *use = claim_device(usage, device);
    if (use->references++ == 0 && !use->outlasted_work) {
        use->context = *call;
        use->creator = *outermost;
    }
    bool reaches_across = call_has_class(outermost, CLASS_COPY | CLASS_QUEUED | CLASS_IPC) &&
                          outermost->payload->device != device;
    use->serves_peers |= reaches_across;
}

static void drop_context(struct usage *usage, int device, bool wholly)
{
    struct device_use *use = table_get(usage->by_device, device);
    if (use && use->references > 0) {
        use->references = wholly ? 0 : use->references - 1;
        use->outlasted_work |= use->references == 0 && usage->last_work_id > use->context.id;
    }
}

static void track_contexts(struct usage *usage, const struct devices *devices, const struct call *call,
                           const struct call *outermost)
{
    if (call_is(call, "cuDevicePrimaryCtxRetain") || call_is(call, "cuCtxCreate")) {
        add_context(usage, call, outermost);
    } else if (call_is(call, "cuCtxDestroy")) {
        drop_context(usage, devices_of_context(devices, call_handle(call, "ctx")), false);
    } else if (call_is(call, "cuDevicePrimaryCtxRelease") || call_ends_context(call)) {
        drop_context(usage, call_int(call, "dev", call->payload->device), call_ends_context(call));
    }
}

static void add_peers(struct usage *usage, const struct devices *devices, const struct call *call)
{
    const int ends[] = {
        call->payload->device,
        call_int(call, "peerDevice", devices_of_context(devices, call_handle(call, "peerContext")))};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        if (ends[i] >= 0) {
            claim_device(usage, ends[i])->serves_peers = true;
        }
    }
}

void usage_feed(struct usage *usage, const struct devices *devices, const struct thread *thread,
                const struct call *call)
{
    const struct call *outermost = thread->outermost.site ? &thread->outermost : call;
    /* A runtime call's work is in its own arguments. What MPI and NCCL set aside is no work until they use
     * it. */
    if (call == outermost || call->depth == 0 ||
        (!call_is_cuda(outermost) && !call_has_class(call, CLASS_ALLOCATE | CLASS_FREE))) {
        add_work(usage, running_device(call), outermost);
        for (int i = 0; i < call->payload->buffer_count; i++) {
            add_work(usage, memory_device(call, i), outermost);
        }
    }
    if (call_has_class(call, CLASS_PEER) && !call_has_class(call, CLASS_QUERY)) {
        add_peers(usage, devices, call);
    }
    if (!call_is_cuda(call) || !call_succeeded(call)) {
        return;
    }
    if (!usage->starter.site && call_is(call, "cuInit")) {
        usage->starter = *outermost;
    }
    if (call->payload->buffer_count == 0 && !call_has_class(call, CLASS_QUERY | CLASS_QUEUED | CLASS_SYNC)) {
        track_contexts(usage, devices, call, outermost);
    }
}

const struct device_use *usage_busiest(const struct usage *usage)
{
    const struct device_use *busiest = NULL;
    for (guint i = 0; i < usage->all->len; i++) {
        const struct device_use *use = usage->all->pdata[i];
        if (use->work_count > (busiest ? busiest->work_count : 0)) {
            busiest = use;
        }
    }
    return busiest;
}
