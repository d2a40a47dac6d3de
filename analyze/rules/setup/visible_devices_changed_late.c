#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/rules/setup/circumstances.h"

/* Notes the first call since the change that chooses, counts or uses a GPU. */
struct process_state {
    bool has_read;
    int64_t changed_ns;
    struct call misled;
};

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct process_state *state = inquiry->process_state;
    const struct model *model = inquiry->model;
    if (!state->has_read) {
        const char *when = reader_property(model->reader, "cuda.visible_devices_changed_ns");
        state->changed_ns = when ? g_ascii_strtoll(when, NULL, 10) : 0;
        state->has_read = true;
    }
    /* The recorder notices the change inside a call, so the time of its return counts. */
    if (!state->changed_ns || state->misled.site || call->depth > 0 ||
        (call->finished && call->end_ns < state->changed_ns)) {
        return;
    }
    bool depends_on_it = call_has_class(call, CLASS_SELECT | CLASS_ALLOCATE | CLASS_LAUNCH) ||
                         call_is(call, "cudaGetDeviceCount") || call_is(call, "cuDeviceGetCount");
    if (depends_on_it && call_is_cuda(call) && !model_place(model, call).during_exit) {
        state->misled = *call;
    }
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const char *later)
{
    const struct model *model = inquiry->model;
    const struct call *misled = &((const struct process_state *)inquiry->process_state)->misled;
    const char *before = reader_property(model->reader, "cuda.visible_devices_at_start");
    finding_say(finding, "CUDA_VISIBLE_DEVICES changed from %s to %s after CUDA had started, with no effect",
                before ? before : "?", *later ? later : "(empty)");
    if (model->usage.starter.site) {
        cite_with_maker(inquiry, finding, &model->usage.starter, "CUDA was started, and the variable read");
    }
    if (misled->site) {
        finding_cite(inquiry, finding, misled, "after the change, the process still had its %u GPU%s",
                     g_hash_table_size(model->reader->gpus), plural(g_hash_table_size(model->reader->gpus)));
    } else {
        finding_cite(
            inquiry, finding, NULL,
            "no call chose or used a GPU afterwards, so the change may be meant for another program");
    }
    const struct device_use *used = usage_busiest(&model->usage);
    const struct gpu *gpu = used ? identified_gpu(model, used->device) : NULL;
    if (gpu) {
        finding_cite(inquiry, finding, NULL, "its work went to device %d, %s", used->device, gpu->uuid);
    }
    finding_advise(finding,
                   "set the variable before that first call, best in the job script, or choose the GPU "
                   "with cudaSetDevice instead");
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const char *later = late_visible_devices(model);
    if (!later) {
        return;
    }
    const struct call *misled = &((const struct process_state *)inquiry->process_state)->misled;
    const struct call *call = model->usage.starter.site ? &model->usage.starter : misled;
    struct quote cause = call->site ? quote_cause(model, call) : (struct quote){.rank = model->process->rank};
    struct finding *finding =
        inquiry_flag(inquiry, &cause, misled->site ? SEVERITY_WARNING : SEVERITY_NOTE, NULL);
    if (finding) {
        explain(inquiry, finding, later);
    }
}

const struct rule visible_devices_changed_late_rule = {
    .name = "visible-devices-changed-late",
    .summary = "CUDA_VISIBLE_DEVICES changed after CUDA had started",
    .explanation =
        "The driver reads `CUDA_VISIBLE_DEVICES` once, when it starts. A program that sets it later keeps\n"
        "the GPUs that it had, so ranks which each expect their own GPU as device 0 all get the same one.\n"
        "The finding is placed at the call that started CUDA, which is often `MPI_Init`, a count of the\n"
        "devices, or a library's.\n"
        "\n"
        "Set the variable before that call, best in the job script, or use `cudaSetDevice`.\n"
        "\n"
        "Severity: warning. A note when no call chooses, counts or uses a GPU afterwards, since the new\n"
        "value may be meant for a program that this one starts.\n"
        "\n"
        "Stays quiet for a change before CUDA starts, which asking for a version does not do, and for\n"
        "a new value that lists all the GPUs in the order that they had.\n",
    .layers = LAYER_DRIVER,
    .per_process = {.size = sizeof(struct process_state)},
    .observe = observe,
    .check = check,
};
