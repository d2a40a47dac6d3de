#include "analyze/rules/peers/grants.h"

#include "analyze/base/table.h"
#include "analyze/base/text.h"

enum {
    MOST_DEVICES = 64
};

void grants_init(struct grants *grants)
{
    *grants = (struct grants){.pools = table_new(NULL), .mappings = table_new(NULL)};
}

void grants_clear(struct grants *grants)
{
    g_hash_table_unref(grants->pools);
    g_hash_table_unref(grants->mappings);
}

static uint64_t bit_of(int64_t device)
{
    return device >= 0 && device < MOST_DEVICES ? UINT64_C(1) << device : 0;
}

static bool element_matches(const json_t *array, size_t index, const char *const *globs)
{
    return text_matches_any(json_string_value(json_array_get(array, index)), globs);
}

static void apply(GHashTable *table, int64_t key, const json_t *descriptions)
{
    static const char *const on_device[] = {"*TypeDevice", "*TYPE_DEVICE", NULL};
    static const char *const no_access[] = {"*ProtNone", "*PROT_NONE", NULL};
    const json_t *location = json_object_get(descriptions, "location");
    const json_t *ids = json_object_get(location, "id");
    uint64_t devices = (uintptr_t)table_get(table, key);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        if (element_matches(json_object_get(location, "type"), i, on_device)) {
            uint64_t bit = bit_of(json_integer_value(json_array_get(ids, i)));
            bool revokes = element_matches(json_object_get(descriptions, "flags"), i, no_access);
            devices = revokes ? devices & ~bit : devices | bit;
        }
    }
    table_set(table, key, (void *)devices);
}

/* One call can cover several mappings. */
static void apply_to_mappings(struct grants *grants, const struct model *model, const struct call *call)
{
    const struct buffer *range = call_buffer(call, "ptr");
    if (!range) {
        return;
    }
    const struct allocation *mapping = NULL;
    for (uint64_t done = 0; (int64_t)done < range->bytes && (int64_t)done >= 0 &&
                            (mapping = memory_find(&model->memory, range->address + done));
         done = mapping->address + (uint64_t)mapping->bytes - range->address) {
        apply(grants->mappings, mapping->made.id, call_value(call, "desc"));
    }
}

void grants_feed(struct grants *grants, const struct model *model, const struct call *call)
{
    if (!call_has_class(call, CLASS_PEER | CLASS_IPC) || !call_succeeded(call)) {
        return;
    }
    if (call_has_class(call, CLASS_ALLOCATE)) {
        grants->importers |= bit_of(call->payload->device);
    } else if (call_is(call, "cudaMemPoolSetAccess")) {
        apply(grants->pools, (int64_t)call_handle(call, "memPool"), call_value(call, "descList"));
    } else if (call_is(call, "cuMemPoolSetAccess")) {
        apply(grants->pools, (int64_t)call_handle(call, "pool"), call_value(call, "map"));
    } else if (call_is(call, "cuMemSetAccess")) {
        apply_to_mappings(grants, model, call);
    }
}

/* cudaMallocAsync does not name its pool, so a grant on any pool counts for it. */
static uint64_t pool_devices(const struct grants *grants, const struct call *made)
{
    uint64_t pool = call_handle(made, "memPool") | call_handle(made, "pool");
    if (pool) {
        return (uintptr_t)table_get(grants->pools, (int64_t)pool);
    }
    uint64_t devices = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, grants->pools);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        devices |= (uintptr_t)value;
    }
    return devices;
}

static bool may_reach(const struct grants *grants, const struct model *model, int device, int owner,
                      const struct allocation *allocation)
{
    /* ncclMemAlloc gives access to every GPU that can have it. */
    if (allocation->made.site->api == API_NCCL) {
        return true;
    }
    switch (allocation->source) {
    case ALLOCATION_PLAIN:
        return peers_link(&model->peers, device, owner).enabled || (grants->importers & bit_of(device));
    case ALLOCATION_POOL:
        return pool_devices(grants, &allocation->made) & bit_of(device);
    case ALLOCATION_MAPPED:
        return (uintptr_t)table_get(grants->mappings, allocation->made.id) & bit_of(device);
    default:
        return true;
    }
}

/* A full journal keeps every enable that is still in force, but only the last grant on a pool or a range. */
static bool grant_may_be_unseen(const struct model *model, const struct call *call,
                                enum allocation_source source)
{
    const struct process *process = model->process;
    bool has_every_enable = process->gap_end_ns && !process->lost_facts && !process->damaged_records;
    return reader_is_blind_to(model->reader, "cuda-driver") ||
           (process_may_lack_calls(process, 0, call->start_ns) &&
            !(source == ALLOCATION_PLAIN && has_every_enable));
}

const struct allocation *grants_find_barred(const struct grants *grants, const struct model *model,
                                            const struct call *call, int device, const struct buffer *buffer)
{
    if (buffer->kind != MEMORY_DEVICE || buffer->device == device || !bit_of(device) ||
        !bit_of(buffer->device)) {
        return NULL;
    }
    const struct allocation *allocation = memory_find(&model->memory, buffer->address);
    if (!allocation || allocation->freed.site || allocation->in_graph ||
        may_reach(grants, model, device, buffer->device, allocation)) {
        return NULL;
    }
    return grant_may_be_unseen(model, call, allocation->source) ? NULL : allocation;
}

const char *grants_remedy(enum allocation_source source)
{
    if (source == ALLOCATION_POOL) {
        return "cudaMemPoolSetAccess on the memory's pool";
    }
    return source == ALLOCATION_MAPPED ? "cuMemSetAccess on the mapped range" : "cudaDeviceEnablePeerAccess";
}
