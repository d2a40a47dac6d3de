#include "analyze/rules/setup/circumstances.h"

static bool is_idle(const struct model *model, const struct device_use *use)
{
    return use->context.site && use->work_count == 0 && !use->serves_peers &&
           (use->references > 0 || use->outlasted_work) && !model_place(model, &use->creator).during_exit;
}

/* A program that a mistake threw off its course may have meant to work there. */
static bool has_explained_failure(const struct model *model)
{
    for (guint i = 0; i < model->failures.all->len; i++) {
        if (((const struct failure *)model->failures.all->pdata[i])->finding) {
            return true;
        }
    }
    return false;
}

/* Then it is the work that strayed: to a thread's default, or because MPI changed the context. */
static bool is_main_threads_choice(const struct model *model, const struct device_use *use,
                                   const struct device_use *busiest)
{
    int64_t main_thread = model->process->pid;
    struct device_selection selection = devices_selection(&model->devices, main_thread);
    return selection.device == use->device &&
           (selection.switched.site || (busiest->device == 0 && busiest->first_work.thread != main_thread));
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct device_use *stray,
                    const struct device_use *own)
{
    const struct call *creator = &stray->creator;
    finding_say(finding, "a context on device %d does no work, while the process works on device %d",
                stray->device, own->device);
    cite_with_maker(inquiry, finding, creator, "the context was created");
    if (creator->id != stray->context.id) {
        finding_cite(inquiry, finding, &stray->context, "inside it");
    }
    if (own->creator.site && own->creator.thread != creator->thread && creator->id > own->creator.id) {
        finding_cite(inquiry, finding, NULL, "that is on another thread than the one that set up device %d",
                     own->device);
    }
    finding_cite(inquiry, finding, &own->first_work, "the first work on device %d", own->device);
    finding_advise(finding, "%s, or give each rank only its own GPU in CUDA_VISIBLE_DEVICES",
                   call_is(creator, "cudaSetDevice") ? "select only the devices that will work"
                                                     : "select the device on that thread before this call");
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const struct device_use *own = usage_busiest(&model->usage);
    for (guint i = 0; own && i < model->usage.all->len; i++) {
        const struct device_use *use = model->usage.all->pdata[i];
        if (!is_idle(model, use) || is_main_threads_choice(model, use, own) || has_explained_failure(model) ||
            triage_exited_badly(model) ||
            process_may_lack_calls(model->process, use->context.start_ns, INT64_MAX)) {
            continue;
        }
        if (!model->process->exit_ns) {
            inquiry_omit(inquiry, "a context has done no work so far, but its process did not finish");
            continue;
        }
        struct quote cause = quote_cause(model, &use->creator);
        g_autofree char *subject = g_strdup_printf("device %d", use->device);
        struct finding *finding = inquiry_flag(inquiry, &cause, SEVERITY_WARNING, subject);
        if (finding) {
            explain(inquiry, finding, use, own);
        }
    }
}

const struct rule stray_context_rule = {
    .name = "stray-context",
    .summary = "A context that does no work sits on another GPU than the process's own",
    .explanation =
        "A context takes hundreds of megabytes. When every rank of a node leaves one on GPU 0, that GPU\n"
        "runs out of memory first. The usual cause is a call such as `cudaFree(0)`, `cudaMallocHost` or a\n"
        "library's start-up, made before `cudaSetDevice` or on a new thread. The finding names that call.\n"
        "\n"
        "Select the device first, on each thread, or show each rank only its own GPU.\n"
        "\n"
        "Severity: warning.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- a context held for peer access, IPC or a copy between GPUs;\n"
        "- a GPU that runs a kernel, or whose memory the program allocates or any call uses;\n"
        "- the device that the main thread chose, when another thread or MPI took the work elsewhere;\n"
        "- a context that is destroyed before any further work, or made during exit;\n"
        "- a process that works on no GPU, exits with an error, or has a failure that an earlier rule\n"
        "  explains.\n"
        "\n"
        "It is listed as not checked if the process did not finish, or calls were dropped.\n",
    .layers = LAYER_DRIVER,
    .check = check,
};
