#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/rules/setup/circumstances.h"

#include <inttypes.h>

struct habits {
    struct call choice; /* the thread's latest attempt to choose a device */
    struct call work;   /* its first on device 0, before any choice */
};

struct process_state {
    GHashTable *threads; /* -> struct habits */
    bool zero_is_meant;  /* some thread chose device 0 */
    struct call main_choice;
    int main_device;
};

static void init_process(void *state)
{
    ((struct process_state *)state)->threads = table_new(g_free);
}

static void clear_process(void *state)
{
    g_hash_table_unref(((struct process_state *)state)->threads);
}

/* An unseen runtime gives a thread its default context by the same driver call that cudaSetDevice makes. */
static bool is_runtimes_default(const struct model *model, const struct call *call)
{
    static const char *const entries[] = {"cuda[A-Z]*", "__cuda*", NULL};
    const GArray *frames = reader_stack(model->reader, call->site)->frames;
    bool inside_runtime = false;
    for (guint i = 0; i < frames->len; i++) {
        const char *function = g_array_index(frames, struct frame, i).function;
        if (g_strcmp0(function, "cudaSetDevice") == 0) {
            return false;
        }
        inside_runtime |= text_matches_any(function, entries);
    }
    return inside_runtime;
}

static void note_chosen(const struct inquiry *inquiry, const struct call *choice, int device)
{
    struct process_state *state = inquiry->process_state;
    state->zero_is_meant |= device == 0;
    if (device > 0 && choice->thread == inquiry->model->process->pid && !state->main_choice.site) {
        state->main_choice = *choice;
        state->main_device = device;
    }
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct process_state *state = inquiry->process_state;
    const struct model *model = inquiry->model;
    if (call->depth > 0 || state->zero_is_meant || g_hash_table_size(model->reader->gpus) < 2) {
        return;
    }
    struct habits *thread = table_claim(state->threads, call->thread, sizeof *thread);
    if (thread->choice.site) {
        note_chosen(inquiry, &thread->choice, call->payload->device);
    }
    if (call_has_class(call, CLASS_SELECT)) {
        if (thread->choice.site || call->site->api != API_DRIVER || !is_runtimes_default(model, call)) {
            thread->choice = *call;
        }
    } else if (!thread->choice.site && !thread->work.site && call->payload->device == 0 &&
               call_works_on(call, 0) && model_place(model, call).caller.module) {
        thread->work = *call;
    }
}

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left;
    const struct call *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* The first work of each thread that never chose, in order. Also counts the threads' last choices. */
static GArray *find_strays(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const struct process_state *state = inquiry->process_state;
    GArray *strays = g_array_new(FALSE, FALSE, sizeof(struct call));
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, state->threads);
    for (void *value; g_hash_table_iter_next(&threads, NULL, &value);) {
        const struct habits *thread = value;
        if (thread->choice.site) {
            note_chosen(inquiry, &thread->choice,
                        devices_selection(&model->devices, thread->choice.thread).device);
        } else if (thread->work.site) {
            g_array_append_val(strays, thread->work);
        }
    }
    g_array_sort(strays, compare_calls);
    return strays;
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct call *work)
{
    const struct process_state *state = inquiry->process_state;
    finding_say(finding,
                "a thread that never chose a device works on device 0, but its process chose device %d",
                state->main_device);
    finding_cite(inquiry, finding, &state->main_choice, "the main thread chose device %d",
                 state->main_device);
    finding_cite(inquiry, finding, work, "the first work of thread %" PRId64, work->thread);
    finding_advise(finding, "call cudaSetDevice on each new thread, and in each OpenMP parallel region: a "
                            "thread does not inherit the choice");
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const struct process_state *state = inquiry->process_state;
    g_autoptr(GArray) strays = find_strays(inquiry);
    if (state->zero_is_meant || !state->main_choice.site ||
        process_may_lack_calls(model->process, 0, INT64_MAX)) {
        return;
    }
    for (guint i = 0; i < strays->len; i++) {
        const struct call *work = &g_array_index(strays, struct call, i);
        struct quote cause = quote_cause(model, work);
        struct finding *finding = inquiry_flag(inquiry, &cause, SEVERITY_WARNING, NULL);
        if (finding) {
            explain(inquiry, finding, work);
        }
    }
}

const struct rule thread_on_default_device_rule = {
    .name = "thread-on-default-device",
    .summary = "A thread that never chose a device works on GPU 0, while its process chose another",
    .explanation =
        "The current device belongs to a thread, and every new thread starts on device 0. The main thread\n"
        "chose another device, and a thread that made no choice launched a kernel on device 0, or\n"
        "allocated or used memory there. It works on rank 0, and crowds GPU 0 on the other ranks.\n"
        "\n"
        "Call `cudaSetDevice` on each new thread, and in each OpenMP parallel region.\n"
        "\n"
        "Severity: warning.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- a process with one visible GPU;\n"
        "- one thread for each GPU: when any thread chooses device 0, or the main thread chooses none;\n"
        "- a library's own threads.\n"
        "\n"
        "A thread that only leaves a context on device 0 is a matter for `stray-context`. Without CUPTI, a\n"
        "static runtime's default is told from a choice by the stack, so the program must have symbols.\n",
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .per_process = {sizeof(struct process_state), init_process, clear_process},
    .observe = observe,
    .check = check,
};
