#include "analyze/model/stream_calls.h"
#include "analyze/rules/gpu_mpi/hazards.h"
#include "analyze/rules/rule.h"
#include "analyze/symbols/names.h"

#include <inttypes.h>

static char *describe_stream(const struct call *call)
{
    uint64_t stream = call_stream(call);
    return stream == STREAM_LEGACY       ? g_strdup("the default stream")
           : stream == STREAM_PER_THREAD ? g_strdup("its thread's default stream")
                                         : g_strdup_printf("stream 0x%" PRIx64, stream);
}

static void cite_overlap(const struct inquiry *inquiry, struct finding *finding, const struct buffer *buffer,
                         const struct hazard *hazard)
{
    const char *theirs = hazard->buffer->role;
    if (hazard->work->kind != WORK_KERNEL) {
        finding_cite(inquiry, finding, NULL, "its %s overlaps MPI's %s%s", theirs, buffer->role,
                     hazard->severity == SEVERITY_ERROR ? ""
                                                        : ", but with gaps, so the two may only interleave");
    } else if (hazard->severity == SEVERITY_WARNING) {
        finding_cite(inquiry, finding, NULL,
                     "the kernel's %s points into MPI's %s, which is a whole allocation of %" PRId64 " bytes",
                     theirs, buffer->role, buffer->allocation_bytes);
    } else {
        finding_cite(inquiry, finding, NULL,
                     "the kernel's %s points into the same allocation of %" PRId64
                     " bytes, of which MPI's %s is "
                     "only a part; all is well if the kernel keeps off that part",
                     theirs, buffer->allocation_bytes, buffer->role);
    }
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct call *call,
                    const struct buffer *buffer, const struct hazard *hazard)
{
    bool is_kernel = hazard->work->kind == WORK_KERNEL;
    g_autofree char *stream = describe_stream(hazard->call);
    finding_say(finding, "%s was given a buffer that %s%s may still be %s", call->site->name,
                is_kernel ? "kernel " : "",
                is_kernel ? name_demangle(work_name(hazard->work)) : hazard->call->site->name,
                is_kernel                               ? "using"
                : hazard->buffer->access == ACCESS_READ ? "reading"
                                                        : "writing");
    finding_cite(inquiry, finding, call, "the call");
    finding_cite(inquiry, finding, hazard->call, "queued on %s and not waited for", stream);
    cite_overlap(inquiry, finding, buffer, hazard);
    finding_advise(finding,
                   "%sMPI does not wait for streams: synchronise that stream, or an event recorded after the "
                   "work, before this call",
                   hazard->severity == SEVERITY_NOTE ? "check which elements each side uses. " : "");
}

static void examine(const struct inquiry *inquiry, const struct call *call, const struct call *posted)
{
    for (int i = 0; i < posted->payload->buffer_count; i++) {
        const struct buffer *buffer = &posted->payload->buffers[i];
        if (!buffer->allocation || buffer->bytes <= 0 || buffer->access == ACCESS_NAMED) {
            continue;
        }
        struct hazard hazard = hazards_find(inquiry->process_state, inquiry->model, call, posted, buffer);
        if (!hazard.work) {
            continue;
        }
        /* The cause is the work that nobody waited for, however many MPI calls then meet it. */
        struct quote quote = quote_cause(inquiry->model, call);
        quote.cause = quote_cause(inquiry->model, hazard.call).cause;
        struct finding *finding = inquiry_flag(inquiry, &quote, hazard.severity, NULL);
        if (finding) {
            finding->cause = NULL;
            explain(inquiry, finding, call, buffer, &hazard);
        }
        if (hazard.severity != SEVERITY_NOTE) {
            return;
        }
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    const struct model *model = inquiry->model;
    /* After a kernel's fault every wait fails, and so proves nothing. */
    if (call->site->api != API_MPI || model->streams.pending.length == 0 || model->failures.sticky ||
        call_has_class(call, CLASS_PERSISTENT)) {
        return;
    }
    if (!call_starts_requests(call)) {
        examine(inquiry, call, call);
        return;
    }
    bool all_known = false;
    g_autoptr(GPtrArray) given = requests_given(&model->requests, call, &all_known);
    for (guint i = 0; i < given->len; i++) {
        const struct request *request = given->pdata[i];
        /* A partition is not read until MPI_Pready. */
        if (request && !call_is(&request->made, "MPI_Psend_init")) {
            examine(inquiry, call, &request->made);
        }
    }
}

const struct rule mpi_before_stream_sync_rule = {
    .name = "mpi-before-stream-sync",
    .summary = "MPI gets a buffer that queued GPU work may still touch",
    .explanation =
        "MPI knows nothing of streams. It was given device, managed or pinned memory while work on that\n"
        "memory was queued, and no call had shown the work to be finished. The data is then right only\n"
        "by luck. For a persistent request, the moment is its `MPI_Start`.\n"
        "\n"
        "Severity:\n"
        "\n"
        "- error for a copy, a fill or an NCCL operation that overlaps the buffer. `cudaMemset`, and\n"
        "  `cudaMemcpy` from one device address to another, also return before they are done;\n"
        "- warning for a kernel with a pointer into the buffer, when that is a whole allocation;\n"
        "- note when the buffer is only a part of the kernel's allocation, since a halo and an interior\n"
        "  share an array, and when ranges with gaps may only interleave, as in a neighbour collective.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- work on other buffers, and both sides only reading. A C++ kernel is taken to only read\n"
        "  through a pointer to `const`, and a gather in place does not write the rank's own block;\n"
        "- work shown to be finished by any thread's synchronisation or query, through any chain of\n"
        "  events, or by a call that waits, such as a blocking copy to the host or `cudaFree`;\n"
        "- work ahead of a host function, a graph or a written value, which can signal the host;\n"
        "- captured work, MPI's own, and work on an earlier allocation at the same address.\n"
        "\n"
        "It cannot see what a graph touches, pointers that a kernel finds in memory, a program that\n"
        "waits by watching a flag in mapped memory, or more than the last 256 uses of an allocation.\n"
        "\n"
        "Synchronise the stream, or an event recorded after the work, before the MPI call.\n",
    .layers = LAYER_MPI | LAYER_DRIVER | LAYER_KERNEL_ARGUMENTS,
    .per_process = {sizeof(struct hazards), hazards_init, hazards_clear},
    .observe = observe,
};
