/* Which device each thread works on, and what it allocates there. */
#include "analyze/base/table.h"
#include "analyze/model/stream_calls.h"
#include "analyze/summary/gather.h"

static int claim_position(const struct gathering *gathering, int64_t thread)
{
    if (thread != gathering->model->process->pid && !table_get(gathering->positions, thread)) {
        table_set(gathering->positions, thread,
                  (void *)((intptr_t)g_hash_table_size(gathering->positions) + 1));
    }
    return (int)(intptr_t)table_get(gathering->positions, thread);
}

static struct thread_use *claim_use(const struct gathering *gathering, int64_t thread, int device)
{
    struct thread_use *use = table_get(gathering->thread_uses, table_pair(thread, device));
    if (!use) {
        const struct gpu *gpu = table_get(gathering->model->reader->gpus, device);
        use = g_new(struct thread_use, 1);
        *use = (struct thread_use){.process = gathering->model->process,
                                   .thread = thread,
                                   .position = claim_position(gathering, thread),
                                   .device = device,
                                   .uuid = gpu ? gpu->uuid : NULL};
        table_set(gathering->thread_uses, table_pair(thread, device), use);
        g_ptr_array_add(gathering->threads, use);
    }
    return use;
}

static bool names_only_foreign_memory(const struct call *call, int device)
{
    bool foreign = false;
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (buffer->kind == MEMORY_DEVICE && buffer->device == device) {
            return false;
        }
        foreign |= buffer->kind == MEMORY_DEVICE && buffer->device != NO_DEVICE;
    }
    return foreign;
}

static const struct buffer *gpu_memory_made(const struct call *call)
{
    const struct buffer *buffer = call->payload->buffer_count > 0 ? call->payload->buffers : NULL;
    bool allocates =
        call_has_class(call, CLASS_ALLOCATE) && !call_has_class(call, CLASS_IPC) && call_succeeded(call);
    return buffer && allocates && (buffer->kind == MEMORY_DEVICE || buffer->kind == MEMORY_MANAGED) ? buffer
                                                                                                    : NULL;
}

void thread_uses_observe(const struct gathering *gathering, const struct call *call)
{
    const struct buffer *made = gpu_memory_made(call);
    bool works = call_has_class(call, CLASS_COPY | CLASS_SET | CLASS_LAUNCH) ||
                 (call->site->api == API_NCCL && call_has_class(call, CLASS_QUEUED));
    if (call->depth > 0 || (!made && !works)) {
        return;
    }
    int device = made && made->device != NO_DEVICE ? made->device : call_device(call);
    if (device < 0) {
        return;
    }
    struct thread_use *use = claim_use(gathering, call->thread, device);
    if (!made) {
        use->calls++;
        use->foreign_calls += names_only_foreign_memory(call, device);
        return;
    }
    if (use->allocations++ == 0) {
        use->first_allocation = model_place(gathering->model, call);
    }
    total_add(&use->bytes, made->bytes);
    use->unfreed += !call->superseded_ns;
}

/* A thread that only chose a device has a row too, unless it is a library's. */
void thread_uses_end_process(const struct gathering *gathering)
{
    const struct model *model = gathering->model;
    for (guint i = 0; i < model->threads.all->len; i++) {
        int64_t thread = ((const struct thread *)model->threads.all->pdata[i])->id;
        struct device_selection selection = devices_selection(&model->devices, thread);
        if (selection.device >= 0 && selection.call.site &&
            model_origin(model, &selection.call) != ORIGIN_LIBRARY) {
            claim_use(gathering, thread, selection.device);
        }
    }
    g_ptr_array_extend_and_steal(gathering->summary->threads, g_ptr_array_ref(gathering->threads));
}
