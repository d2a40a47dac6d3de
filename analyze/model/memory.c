#include "analyze/model/memory.h"

#include "analyze/model/stream_calls.h"

static int compare_addresses(const void *left, const void *right, void *data __attribute__((unused)))
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void memory_init(struct memory *memory)
{
    *memory = (struct memory){.allocations = g_tree_new_full(compare_addresses, NULL, NULL, g_free)};
}

void memory_clear(struct memory *memory)
{
    g_queue_clear_full(&memory->arriving, g_free);
    g_tree_unref(memory->allocations);
}

const struct allocation *memory_find_below(const struct memory *memory, uint64_t address)
{
    GTreeNode *above = g_tree_upper_bound(memory->allocations, (void *)address);
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(memory->allocations);
    return node ? g_tree_node_value(node) : NULL;
}

static const struct allocation *find_overlap(const struct memory *memory, uint64_t address, int64_t bytes)
{
    const struct allocation *found = memory_find_below(memory, address + (uint64_t)bytes - 1);
    return found && found->address + (uint64_t)found->bytes > address ? found : NULL;
}

const struct allocation *memory_find(const struct memory *memory, uint64_t address)
{
    return find_overlap(memory, address, 1);
}

static enum allocation_source source_of(const struct call *call)
{
    if (call_has_class(call, CLASS_IPC)) {
        return ALLOCATION_IMPORTED;
    }
    if (call_has_class(call, CLASS_QUEUED)) {
        return ALLOCATION_POOL;
    }
    if (g_str_has_suffix(call->site->name, "HostRegister")) {
        return ALLOCATION_REGISTERED;
    }
    return call_is(call, "cuMemMap") ? ALLOCATION_MAPPED : ALLOCATION_PLAIN;
}

static int compare_returns(const void *left, const void *right, void *data __attribute__((unused)))
{
    return ((const struct allocation *)left)->made.end_ns <= ((const struct allocation *)right)->made.end_ns
               ? -1
               : 1;
}

static void allocate(struct memory *memory, const struct call *call, const struct buffer *buffer,
                     bool in_graph)
{
    struct allocation allocation = {
        .address = buffer->address,
        .bytes = buffer->bytes == UNKNOWN_SIZE ? buffer->allocation_bytes : buffer->bytes,
        .kind = buffer->kind,
        .device = buffer->device == NO_DEVICE ? call->payload->device : buffer->device,
        .source = source_of(call),
        .in_graph = in_graph,
        .made = *call,
    };
    if (allocation.address != 0 && allocation.bytes > 0) {
        g_queue_insert_sorted(&memory->arriving, g_memdup2(&allocation, sizeof allocation), compare_returns,
                              NULL);
    }
}

void memory_advance(struct memory *memory, const struct call *next)
{
    for (struct allocation *new;
         (new = g_queue_peek_head(&memory->arriving)) && (!next || new->made.end_ns <= next->start_ns);) {
        for (const struct allocation *old; (old = find_overlap(memory, new->address, new->bytes));) {
            g_tree_remove(memory->allocations, (void *)old->address);
        }
        g_tree_insert(memory->allocations, (void *)new->address, new);
        g_queue_pop_head(&memory->arriving);
    }
}

/* One cuMemUnmap can undo several mappings. */
static void release(struct memory *memory, const struct call *call, const struct buffer *buffer)
{
    uint64_t end = buffer->address + (uint64_t)MAX(buffer->bytes, 1);
    for (GTreeNode *node = g_tree_lower_bound(memory->allocations, (void *)buffer->address);
         node && (uintptr_t)g_tree_node_key(node) < end; node = g_tree_node_next(node)) {
        struct allocation *allocation = g_tree_node_value(node);
        if (!allocation->freed.site) {
            allocation->freed = *call;
        }
    }
}

/* Pools and mappings belong to no context, and outlive it. */
static void release_context(struct memory *memory, const struct call *call, uint64_t context)
{
    for (GTreeNode *node = g_tree_node_first(memory->allocations); node && context;
         node = g_tree_node_next(node)) {
        struct allocation *allocation = g_tree_node_value(node);
        if (allocation->made.payload->context == context && !allocation->freed.site &&
            allocation->source != ALLOCATION_POOL && allocation->source != ALLOCATION_MAPPED) {
            allocation->freed = *call;
        }
    }
}

void memory_feed(struct memory *memory, const struct devices *devices, const struct streams *streams,
                 const struct call *call)
{
    if (!call_succeeded(call)) {
        return;
    }
    if (call_ends_context(call)) {
        release_context(memory, call, devices_ended_context(devices, call));
    } else if (call_has_class(call, CLASS_ALLOCATE) && call->payload->buffer_count > 0) {
        allocate(memory, call, call->payload->buffers,
                 call_has_class(call, CLASS_QUEUED) && streams_capture_call(streams, call));
    } else if (call_has_class(call, CLASS_FREE) && call->payload->buffer_count > 0) {
        release(memory, call, call->payload->buffers);
    }
}

bool allocation_was_overwritten(const struct call *call)
{
    const struct payload *payload = call->payload;
    return call_has_class(call, CLASS_ALLOCATE) && call->site->api != API_NCCL &&
           source_of(call) == ALLOCATION_PLAIN && payload->buffer_count > 0 &&
           payload->buffers->kind == MEMORY_DEVICE && payload->device != NO_DEVICE &&
           payload->buffers->device != NO_DEVICE && payload->buffers->device != payload->device;
}
