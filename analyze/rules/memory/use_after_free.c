#include "analyze/base/table.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/model/stream_calls.h"
#include "analyze/rules/memory/buffer_use.h"

struct late_use {
    struct suspect suspect;
    const struct buffer *buffer;
    struct allocation allocation;
};

struct state {
    struct suspects suspects;
    GHashTable *reclaimed; /* address -> id of the call that made the allocation which is now host memory */
};

static void init(void *data)
{
    struct state *state = data;
    suspects_init(&state->suspects);
    state->reclaimed = table_new(NULL);
}

static void clear(void *data)
{
    struct state *state = data;
    g_hash_table_unref(state->reclaimed);
    suspects_clear(&state->suspects);
}

/* Null unless the buffer lies in one that was freed before the call, with no call missing since. */
static const struct allocation *freed_before(const struct inquiry *inquiry, const struct buffer *buffer,
                                             const struct call *call)
{
    const struct allocation *allocation = memory_find(&inquiry->model->memory, buffer->address);
    if (!allocation || !allocation->freed.site || allocation->freed.id > call->id || allocation->in_graph ||
        allocation->source == ALLOCATION_REGISTERED) {
        return NULL;
    }
    GHashTable *reclaimed = ((const struct state *)inquiry->process_state)->reclaimed;
    bool doubtful =
        table_get(reclaimed, (int64_t)allocation->address) == (void *)allocation->made.id ||
        process_may_lack_calls(inquiry->model->process, allocation->freed.start_ns, call->start_ns);
    return doubtful ? NULL : allocation;
}

/* A driver is free to put off a stream-ordered free. It then still describes the memory, and the call works.
 */
static bool is_still_mapped(const struct buffer *buffer, const struct allocation *allocation)
{
    return call_has_class(&allocation->freed, CLASS_QUEUED) && buffer->allocation == allocation->address &&
           buffer->allocation_bytes == allocation->bytes;
}

static bool has_other_fault(const struct call *call)
{
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (buffer->address == 0 || buffer_excess(buffer) > 0) {
            return true;
        }
    }
    return false;
}

/* The driver takes freed memory for host memory, which it may have become. Only the outcome tells. */
static bool outcome_accuses(const struct call *call, const struct buffer *buffer)
{
    if (!call_returned_cuda_error(call, CUDA_INVALID_VALUE)) {
        return call->site->api == API_NCCL;
    }
    enum side side = buffer_side(call, buffer);
    return side == SIDE_DEVICE || (side == SIDE_ANY && !has_other_fault(call));
}

static bool examine(const struct inquiry *inquiry, const struct call *call, const struct buffer *buffer)
{
    const struct allocation *allocation = freed_before(inquiry, buffer, call);
    if (!allocation) {
        return false;
    }
    bool looks_like_host = buffer->kind == MEMORY_HOST;
    bool proved = looks_like_host ? outcome_accuses(call, buffer) : is_still_mapped(buffer, allocation);
    if (proved || (looks_like_host && !call->finished)) {
        struct late_use use = {
            {.call = *call, .severity = SEVERITY_ERROR, .needs_crash = !proved}, buffer, *allocation};
        suspects_add(inquiry, &use.suspect, sizeof use);
        return true;
    }
    if (looks_like_host && call_succeeded(call) && call_has_class(call, CLASS_BLOCKING)) {
        table_set(((const struct state *)inquiry->process_state)->reclaimed, (int64_t)allocation->address,
                  (void *)allocation->made.id);
    }
    return false;
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    for (int i = 0; i < call->payload->buffer_count && call_uses_buffers(call); i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if ((buffer_is_touched(buffer) || call_has_class(call, CLASS_FREE)) &&
            examine(inquiry, call, buffer)) {
            return;
        }
    }
}

/* A request's buffer is touched inside some later MPI call. */
static void examine_requests(const struct inquiry *inquiry, const struct call *open)
{
    for (const GList *link = inquiry->model->requests.live.head; link; link = link->next) {
        const struct request *request = link->data;
        for (int i = 0; request->active && i < request->made.payload->buffer_count; i++) {
            const struct buffer *buffer = &request->made.payload->buffers[i];
            const struct allocation *allocation = freed_before(inquiry, buffer, &request->started);
            if (allocation && buffer_is_touched(buffer) &&
                (buffer->kind == MEMORY_HOST || allocation->freed.id > request->made.id)) {
                struct late_use use = {
                    {.call = request->made, .severity = SEVERITY_ERROR, .needs_crash = true, .later = *open},
                    buffer,
                    *allocation};
                suspects_add(inquiry, &use.suspect, sizeof use);
                return;
            }
        }
    }
}

static const char *advice_for(const struct late_use *use)
{
    if (call_ends_context(&use->allocation.freed)) {
        return "a reset or a destroyed context takes its memory along: finish with the memory before that, "
               "or "
               "allocate it again";
    }
    if (call_has_class(&use->suspect.call, CLASS_FREE)) {
        return "free it once: look for a copied pointer, or a copied object whose destructor frees it";
    }
    if (call_has_class(&use->allocation.freed, CLASS_QUEUED)) {
        return "queue the free after the last use, on that use's stream or behind an event from it";
    }
    return "free it after its last use, or look for a copy of the pointer that was not updated";
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct suspect *suspect)
{
    const struct late_use *use = (const struct late_use *)suspect;
    const struct call *freed = &use->allocation.freed;
    finding_say(finding, "%s %s %s that %s had already freed", use->suspect.call.site->name,
                call_has_class(&use->suspect.call, CLASS_FREE) ? "frees" : buffer_verb(use->buffer),
                memory_in_words(use->allocation.kind), freed->site->name);
    cite_allocation(inquiry, finding, use->buffer, &use->allocation);
    finding_cite(inquiry, finding, freed, "%s freed it",
                 freed->thread == use->suspect.call.thread ? "this call" : "another thread");
    finding_advise(finding, "%s", advice_for(use));
}

static void check(const struct inquiry *inquiry)
{
    const GPtrArray *threads = inquiry->model->threads.all;
    for (guint i = 0; i < threads->len; i++) {
        const struct call *last = &((const struct thread *)threads->pdata[i])->outermost;
        if (last->site && last->site->api == API_MPI && !last->finished) {
            examine_requests(inquiry, last);
        }
    }
    suspects_report(inquiry, explain);
}

const struct rule use_after_free_rule = {
    .name = "use-after-free",
    .summary = "A copy, fill, free, MPI or NCCL call uses GPU memory that was freed",
    .explanation =
        "A buffer lies in GPU, managed or pinned memory that was freed, unmapped, or lost with its\n"
        "context, as by `cudaDeviceReset`. The finding shows where it was made and where it was freed.\n"
        "\n"
        "The driver takes a freed address for host memory, and it may since have become that. So the\n"
        "rule also needs one of these:\n"
        "\n"
        "- CUDA refused the call with error 1 (invalid value);\n"
        "- the buffer went to NCCL;\n"
        "- the process crashed inside the call, or inside MPI while that request was pending;\n"
        "- the free was stream-ordered, and the driver still knows the allocation. A call made after\n"
        "  `cudaFreeAsync` is never ordered before it, even if it happens to work.\n"
        "\n"
        "Free memory after its last use, and clear every copy of the pointer. Kernels are not checked:\n"
        "use `compute-sanitizer`. Nor are the blocks that a caching allocator, such as PyTorch's, hands "
        "out.\n"
        "\n"
        "Severity: error.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- an address that was allocated again, or that works as host memory;\n"
        "- work that was queued before a stream-ordered free, and memory that a graph allocates;\n"
        "- host memory that was only unregistered, and buffers of no bytes;\n"
        "- a library's own CUDA calls, and calls that fail during exit;\n"
        "- a use when calls since the free were dropped.\n",
    .layers = LAYER_DRIVER | LAYER_MPI,
    .per_process = {sizeof(struct state), init, clear},
    .observe = observe,
    .check = check,
};
