#include "analyze/rules/memory/buffer_use.h"

#include <string.h>

/* Below this an address is a null pointer with an offset, and no one's memory. */
enum {
    FIRST_ADDRESS = 0x10000
};

struct mismatch {
    struct suspect suspect;
    const struct buffer *source; /* each is null unless it contradicts the direction */
    const struct buffer *destination;
};

/* To the driver, freed GPU memory is host memory too. And some systems let a GPU reach all host memory. */
static bool is_refused_host_memory(const struct model *model, const struct call *call,
                                   const struct buffer *buffer)
{
    return buffer->kind == MEMORY_HOST && call->payload->failed && buffer->address >= FIRST_ADDRESS &&
           !memory_find(&model->memory, buffer->address) &&
           !process_may_lack_calls(model->process, 0, call->start_ns);
}

static bool contradicts(const struct model *model, const struct call *call, const struct buffer *buffer)
{
    if (buffer->kind == MEMORY_DEVICE) {
        return buffer_side(call, buffer) == SIDE_HOST;
    }
    return is_refused_host_memory(model, call, buffer) && buffer_side(call, buffer) == SIDE_DEVICE;
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    if (!call_has_class(call, CLASS_COPY) || !call_uses_buffers(call) || strstr(call->site->name, "Peer")) {
        return;
    }
    struct mismatch mismatch = {.suspect = {.call = *call, .severity = SEVERITY_WARNING}};
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        if (buffer_is_touched(buffer) && contradicts(inquiry->model, call, buffer)) {
            *(buffer->access == ACCESS_READ ? &mismatch.source : &mismatch.destination) = buffer;
        }
    }
    if (mismatch.source || mismatch.destination) {
        suspects_add(inquiry, &mismatch.suspect, sizeof mismatch);
    }
}

static const char *place_of(const struct buffer *buffer)
{
    return buffer->kind == MEMORY_DEVICE ? "GPU" : "host";
}

static void say(struct finding *finding, const struct mismatch *mismatch)
{
    const char *name = mismatch->suspect.call.site->name;
    const struct buffer *source = mismatch->source;
    const struct buffer *destination = mismatch->destination;
    if (source && destination) {
        finding_say(finding, "%s declares the wrong direction: it copies from %s memory to %s memory", name,
                    place_of(source), place_of(destination));
    } else {
        finding_say(finding, "%s declares the wrong direction: its %s is %s memory", name,
                    source ? "source" : "destination", place_of(source ? source : destination));
    }
}

static void cite_end(const struct inquiry *inquiry, struct finding *finding, const struct buffer *buffer)
{
    if (buffer && buffer->kind == MEMORY_DEVICE) {
        finding_cite(inquiry, finding, NULL, "%s is declared as host memory, but is on device %d",
                     buffer->role, buffer->device);
    } else if (buffer) {
        finding_cite(inquiry, finding, NULL, "%s is declared as GPU memory, but the driver knows none there",
                     buffer->role);
    }
}

static const char *advice_for(const struct mismatch *mismatch)
{
    const struct buffer *source = mismatch->source;
    const struct buffer *destination = mismatch->destination;
    if (source && destination && source->kind != destination->kind) {
        return "the destination comes first: swap the pointers, or else reverse the direction";
    }
    if ((source ? source : destination)->kind == MEMORY_HOST) {
        return "see that the pointer came from a GPU allocation, and is not the address of the variable that "
               "holds "
               "it; if host memory is meant, correct the direction";
    }
    return "see that the right pointer is passed; if so, correct the direction, or let CUDA find it with "
           "cudaMemcpyDefault or cuMemcpy";
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct suspect *suspect)
{
    const struct mismatch *mismatch = (const struct mismatch *)suspect;
    say(finding, mismatch);
    cite_end(inquiry, finding, mismatch->source);
    cite_end(inquiry, finding, mismatch->destination);
    if (call_succeeded(&suspect->call)) {
        finding_cite(inquiry, finding, NULL,
                     "CUDA returned success, but such a copy's behaviour is undefined");
    }
    finding_advise(finding, "%s", advice_for(mismatch));
}

static void check(const struct inquiry *inquiry)
{
    suspects_report(inquiry, explain);
}

const struct rule copy_kind_mismatch_rule = {
    .name = "copy-kind-mismatch",
    .summary = "A copy's declared direction contradicts its pointers",
    .explanation =
        "A copy names GPU memory as host memory, or the reverse: by its `cudaMemcpyKind`, by a driver\n"
        "function such as `cuMemcpyDtoH`, or by the memory types of a pitched copy. CUDA refuses some of\n"
        "these with error 1 (invalid value) and carries out others, but promises nothing.\n"
        "\n"
        "The usual causes are swapped pointers, a direction copied from another line, and `&pointer`\n"
        "where `pointer` is meant. `cudaMemcpyDefault` lets CUDA find the direction.\n"
        "\n"
        "Severity: error if the copy fails, and a warning if CUDA returns success.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- `cudaMemcpyDefault`, `cuMemcpy` and unified addresses;\n"
        "- managed and pinned memory, on either side;\n"
        "- host memory that CUDA accepts as GPU memory, as where GPUs can reach all of it;\n"
        "- null pointers, freed memory, and copies of no bytes;\n"
        "- a library's own calls, and calls that fail during exit.\n",
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .per_process = {sizeof(struct suspects), suspects_init, suspects_clear},
    .observe = observe,
    .check = check,
};
