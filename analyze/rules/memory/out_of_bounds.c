#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/rules/memory/buffer_use.h"

#include <inttypes.h>

/* The driver takes addresses in units of this, so no host memory lies in the rest of an allocation's last. */
enum {
    GRANULE = 2 << 20
};

struct overrun {
    struct suspect suspect;
    const struct buffer *buffer;
    struct allocation allocation;
    uint64_t limit; /* where it ends, or the last of the mappings that adjoin it */
};

static uint64_t end_of(const struct allocation *allocation)
{
    return allocation->address + (uint64_t)allocation->bytes;
}

static uint64_t excess_of(const struct overrun *overrun)
{
    uint64_t end = overrun->buffer->address + (uint64_t)overrun->buffer->bytes;
    return end - MIN(end, overrun->limit);
}

static bool is_live(const struct allocation *allocation, const struct call *call)
{
    return allocation && !allocation->freed.site &&
           (!allocation->made.superseded_ns || allocation->made.superseded_ns > call->start_ns);
}

static bool is_known_in_full(const struct model *model, const struct allocation *allocation,
                             const struct call *call)
{
    bool mapped = allocation->source == ALLOCATION_MAPPED; /* its neighbours may be older */
    return !process_may_lack_calls(model->process, mapped ? 0 : allocation->made.start_ns, call->start_ns);
}

static void extend_over_mappings(const struct model *model, struct overrun *overrun)
{
    while (overrun->allocation.source == ALLOCATION_MAPPED && excess_of(overrun) > 0) {
        const struct allocation *next = memory_find(&model->memory, overrun->limit);
        if (!next || next->freed.site || next->source != ALLOCATION_MAPPED) {
            return;
        }
        overrun->limit = end_of(next);
    }
}

/* To the driver this is host memory, so only a refused pointer near the end counts. */
static const struct allocation *allocation_just_below(const struct model *model, const struct call *call,
                                                      const struct buffer *buffer)
{
    if (!call_returned_cuda_error(call, CUDA_INVALID_VALUE) || buffer_side(call, buffer) != SIDE_DEVICE) {
        return NULL;
    }
    const struct allocation *below = memory_find_below(&model->memory, buffer->address);
    bool near = is_live(below, call) && below->kind == MEMORY_DEVICE && buffer->address >= end_of(below) &&
                (buffer->address - 1) / GRANULE == (end_of(below) - 1) / GRANULE;
    return near && !process_may_lack_calls(model->process, 0, call->start_ns) ? below : NULL;
}

static const struct allocation *allocation_around(const struct model *model, const struct call *call,
                                                  const struct buffer *buffer)
{
    const struct allocation *allocation = memory_find(&model->memory, buffer->address);
    if (!is_live(allocation, call) || allocation->source == ALLOCATION_REGISTERED) {
        return NULL;
    }
    bool driver_agrees = allocation->address == buffer->allocation &&
                         allocation->bytes == buffer->allocation_bytes &&
                         allocation->source != ALLOCATION_MAPPED;
    return driver_agrees || is_known_in_full(model, allocation, call) ? allocation : NULL;
}

static bool find_limit(const struct model *model, struct overrun *overrun)
{
    const struct call *call = &overrun->suspect.call;
    const struct buffer *buffer = overrun->buffer;
    const struct allocation *allocation = buffer->kind == MEMORY_HOST
                                              ? allocation_just_below(model, call, buffer)
                                              : allocation_around(model, call, buffer);
    if (allocation) {
        overrun->allocation = *allocation;
    } else if (buffer->kind == MEMORY_DEVICE && buffer->allocation &&
               call_returned_cuda_error(call, CUDA_INVALID_VALUE)) {
        overrun->allocation = (struct allocation){
            .address = buffer->allocation, .bytes = buffer->allocation_bytes, .kind = buffer->kind};
    } else {
        return false;
    }
    overrun->limit = end_of(&overrun->allocation);
    extend_over_mappings(model, overrun);
    return true;
}

static bool may_have_gaps(const struct model *model, const struct call *call, const struct buffer *buffer)
{
    static const char *const sizes[] = {"bytes", "send_bytes", "recv_bytes", "origin_bytes", "result_bytes"};
    const struct comm *comm =
        call_has_class(call, CLASS_COLLECTIVE) ? comms_of_call(&model->comms, call) : NULL;
    int64_t blocks = comm && comm->size > 0 && buffer->bytes % comm->size == 0 ? comm->size : 1;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        int64_t bytes = detail_int(call, sizes[i], 0);
        if (bytes == buffer->bytes || bytes == buffer->bytes / blocks) {
            return false;
        }
    }
    return true;
}

/* A datatype or displacements can pick their pieces from several allocations, and from host memory. */
static bool may_lie_elsewhere(const struct model *model, const struct overrun *overrun)
{
    uint64_t last = overrun->limit + excess_of(overrun) - 1;
    return excess_of(overrun) > (uint64_t)overrun->allocation.bytes || memory_find(&model->memory, last) ||
           process_may_lack_calls(model->process, 0, overrun->suspect.call.start_ns);
}

static bool is_receive_buffer(const struct call *call, const struct buffer *buffer)
{
    return call->site->api == API_MPI && call_has_class(call, CLASS_RECEIVE) &&
           buffer->access == ACCESS_WRITE;
}

static bool examine(const struct inquiry *inquiry, const struct call *call, const struct buffer *buffer)
{
    const struct model *model = inquiry->model;
    struct overrun overrun = {.suspect.call = *call, .buffer = buffer};
    if (!find_limit(model, &overrun) || excess_of(&overrun) == 0) {
        return false;
    }
    bool has_gaps = call->site->api == API_MPI && may_have_gaps(model, call, buffer);
    if (has_gaps && may_lie_elsewhere(model, &overrun)) {
        return false;
    }
    overrun.suspect.severity =
        has_gaps || is_receive_buffer(call, buffer) ? SEVERITY_WARNING : SEVERITY_ERROR;
    suspects_add(inquiry, &overrun.suspect, sizeof overrun);
    return true;
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    for (int i = 0; i < call->payload->buffer_count && call_uses_buffers(call); i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (buffer_is_touched(buffer) && buffer->bytes > 0 && examine(inquiry, call, buffer)) {
            return;
        }
    }
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct suspect *suspect)
{
    const struct overrun *overrun = (const struct overrun *)suspect;
    const struct buffer *buffer = overrun->buffer;
    uint64_t excess = excess_of(overrun);
    bool receives = is_receive_buffer(&suspect->call, buffer);
    finding_say(finding, "%s %s up to %" PRIu64 " byte%s past the end of its %s", suspect->call.site->name,
                receives ? "may write" : buffer_verb(buffer), excess, plural((int64_t)excess),
                memory_in_words(overrun->allocation.kind));
    cite_allocation(inquiry, finding, buffer, &overrun->allocation);
    finding_cite(
        inquiry, finding, NULL, "the call spans %" PRId64 " byte%s from there, and %" PRIu64 " fit%s",
        buffer->bytes, plural(buffer->bytes), overrun->limit - MIN(overrun->limit, buffer->address),
        overrun->limit > end_of(&overrun->allocation) ? " in it and the mappings that adjoin it" : "");
    finding_advise(
        finding, "%s",
        call_is_cuda(&suspect->call)
            ? "compare the size and the pointer's offset with the allocation. CUDA counts sizes and "
              "pitches in bytes, while pointer arithmetic counts elements"
            : "compare the count and the datatype with the allocation. The count is in elements, not "
              "bytes, and a gather or an all-to-all needs room for every rank's block");
}

static void check(const struct inquiry *inquiry)
{
    suspects_report(inquiry, explain);
}

const struct rule out_of_bounds_rule = {
    .name = "out-of-bounds",
    .summary = "A copy, fill, MPI or NCCL call runs past the end of its allocation",
    .explanation =
        "A buffer starts in an allocation of GPU, managed or pinned memory and ends after it, or CUDA\n"
        "refused a pointer that lies just past one. The finding gives the offset, the sizes and where\n"
        "the memory was made. CUDA refuses most such copies, but MPI and NCCL do not check, and may\n"
        "silently read or overwrite a neighbour.\n"
        "\n"
        "Look for a size in bytes where elements are meant, or the reverse; a wrong datatype or pitch;\n"
        "or a gather's buffer with room for one rank only. Kernels are not checked: use\n"
        "`compute-sanitizer`. Nor are the blocks that a caching allocator, such as PyTorch's, hands out.\n"
        "\n"
        "Severity: error. A warning, unless the call fails, for an MPI receive, whose message may be\n"
        "shorter, and for MPI data with gaps.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- a buffer that spans adjacent VMM mappings;\n"
        "- a pitched copy whose last row ends within the allocation, even if its padding would not;\n"
        "- MPI data with gaps that ends in another allocation, or far away;\n"
        "- host memory, even if a part of it is registered;\n"
        "- a library's own CUDA calls, and calls that fail during exit.\n",
    .layers = LAYER_DRIVER | LAYER_MPI,
    .per_process = {sizeof(struct suspects), suspects_init, suspects_clear},
    .observe = observe,
    .check = check,
};
