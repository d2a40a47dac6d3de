#include "analyze/model/memory.h"

#include "analyze/model/stream_calls.h"

static int compare_addresses(const void *left, const void *right, void *data __attribute__((unused)))
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void memory_init(struct memory *memory)
{
    memory->allocations = g_tree_new_full(compare_addresses, NULL, NULL, g_free);
}

void memory_clear(struct memory *memory)
{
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
    if (allocation.address == 0 || allocation.bytes <= 0) {
        return;
    }
    for (const struct allocation *old; (old = find_overlap(memory, allocation.address, allocation.bytes));) {
        g_tree_remove(memory->allocations, (void *)old->address);
    }
    g_tree_insert(memory->allocations, (void *)allocation.address, g_memdup2(&allocation, sizeof allocation));
}

/* One cuMemUnmap can undo several mappings. */
static void release(struct memory *memory, const struct call *call, const struct buffer *buffer)
{
    uint64_t end = buffer->address + (uint64_t)MAX(buffer->bytes, 1);
    for (GTreeNode *node = g_tree_lower_bound(memory->allocations, (void *)buffer->address);
         node && (uintptr_t)g_tree_node_key(node) < end; node = g_tree_node_next(node)) {
        struct allocation *allocation = g_tree_node_value(node);
        /* Another thread's allocation can begin before this call, and get the address that it gives up. */
        if (!allocation->freed.site && allocation->made.end_ns <= call->start_ns) {
            allocation->freed = *call;
        }
    }
}

/* Pools and mappings belong to no context, and outlive it. */
static gboolean release_with_context(void *address __attribute__((unused)), void *value, void *data)
{
    struct allocation *allocation = value;
    const struct call *call = data;
    const struct payload *owner = allocation->made.payload;
    bool owned = call_is(call, "cuCtxDestroy") ? owner->context == call_handle(call, "ctx")
                 : call_is(call, "cuDevicePrimaryCtxReset")
                     ? owner->device == call_int(call, "dev", NO_DEVICE)
                     : owner->context == call->payload->context;
    if (owned && !allocation->freed.site && allocation->source != ALLOCATION_POOL &&
        allocation->source != ALLOCATION_MAPPED) {
        allocation->freed = *call;
    }
    return FALSE;
}

void memory_feed(struct memory *memory, const struct streams *streams, const struct call *call)
{
    if (!call_succeeded(call)) {
        return;
    }
    if (call_ends_context(call)) {
        g_tree_foreach(memory->allocations, release_with_context, (void *)call);
    } else if (call_has_class(call, CLASS_ALLOCATE) && call->payload->buffer_count > 0) {
        allocate(memory, call, call->payload->buffers,
                 call_has_class(call, CLASS_QUEUED) && streams_capture_call(streams, call));
    } else if (call_has_class(call, CLASS_FREE) && call->payload->buffer_count > 0) {
        release(memory, call, call->payload->buffers);
    }
}
