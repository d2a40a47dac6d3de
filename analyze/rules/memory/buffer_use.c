#include "analyze/rules/memory/buffer_use.h"

#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"

#include <inttypes.h>
#include <string.h>

bool call_uses_buffers(const struct call *call)
{
    if (call->depth > 0 || call->payload->buffer_count == 0) {
        return false;
    }
    if (!call_is_cuda(call)) {
        return true;
    }
    return call_has_class(call, CLASS_COPY | CLASS_SET | CLASS_FREE) &&
           (!call->payload->failed || call_returned_cuda_error(call, CUDA_INVALID_VALUE));
}

bool buffer_is_touched(const struct buffer *buffer)
{
    return buffer->access != ACCESS_NAMED && buffer->bytes != 0 && buffer->kind != MEMORY_IN_PLACE;
}

/* The argument, or the field of the struct that describes a copy in two or three dimensions. */
static const char *copy_setting(const struct call *call, const char *holder, const char *name)
{
    const json_t *fields = call_value(call, holder);
    return json_string_value(json_object_get(fields ? fields : call_args(call), name));
}

static enum side runtime_side(const struct call *call, bool is_source)
{
    const char *kind = copy_setting(call, "p", "kind");
    if (!kind) {
        return SIDE_ANY;
    }
    if (strstr(kind, is_source ? "HostTo" : "ToHost")) {
        return SIDE_HOST;
    }
    return strstr(kind, is_source ? "DeviceTo" : "ToDevice") ? SIDE_DEVICE : SIDE_ANY;
}

/* The driver's parameters are named after their side, but a unified address travels in the device's field. */
static enum side driver_side(const struct call *call, const char *role, bool is_source)
{
    if (g_str_has_suffix(role, "Host")) {
        return SIDE_HOST;
    }
    if (!g_str_has_suffix(role, "Device")) {
        return SIDE_ANY;
    }
    const char *type = copy_setting(call, "pCopy", is_source ? "srcMemoryType" : "dstMemoryType");
    return type && strstr(type, "UNIFIED") ? SIDE_ANY : SIDE_DEVICE;
}

enum side buffer_side(const struct call *call, const struct buffer *buffer)
{
    if (call->site->api == API_MPI) {
        return SIDE_ANY;
    }
    if (call->site->api == API_NCCL || !call_has_class(call, CLASS_COPY) ||
        strstr(call->site->name, "Peer")) {
        return SIDE_DEVICE;
    }
    bool is_source = buffer->access == ACCESS_READ;
    return call->site->api == API_RUNTIME ? runtime_side(call, is_source)
                                          : driver_side(call, buffer->role, is_source);
}

uint64_t buffer_excess(const struct buffer *buffer)
{
    if (!buffer->allocation || buffer->bytes <= 0 || buffer->address < buffer->allocation) {
        return 0;
    }
    uint64_t reach = buffer->address - buffer->allocation + (uint64_t)buffer->bytes;
    return reach - MIN(reach, (uint64_t)buffer->allocation_bytes);
}

const char *buffer_verb(const struct buffer *buffer)
{
    return buffer->access == ACCESS_READ ? "reads" : "writes";
}

const char *memory_in_words(enum journal_memory_kind kind)
{
    return kind == MEMORY_MANAGED ? "managed memory" : kind == MEMORY_PINNED ? "pinned memory" : "GPU memory";
}

void cite_allocation(const struct inquiry *inquiry, struct finding *finding, const struct buffer *buffer,
                     const struct allocation *allocation)
{
    finding_cite(inquiry, finding, allocation->made.site ? &allocation->made : NULL,
                 "%s is at offset %" PRIu64 " of this %s of %" PRId64 " byte%s%s", buffer->role,
                 buffer->address - allocation->address,
                 allocation->source == ALLOCATION_MAPPED ? "mapping" : "allocation", allocation->bytes,
                 plural(allocation->bytes),
                 allocation->made.site ? "" : ", which the driver knows but no recorded call made");
}
