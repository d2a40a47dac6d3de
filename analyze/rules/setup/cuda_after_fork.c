#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/model/cuda_errors.h"
#include "analyze/rules/setup/circumstances.h"

#include <inttypes.h>

struct starter {
    struct quote call;
    int64_t pid;
};

struct process_state {
    bool has_read;
    bool is_watching;
    struct call first; /* that the program made in a forked child */
};

struct job_state {
    GHashTable
        *starters; /* process_pid_key -> struct starter: the process's own, or the one that it inherited */
};

static void init_job(void *state)
{
    ((struct job_state *)state)->starters = table_new(g_free);
}

static void clear_job(void *state)
{
    g_hash_table_unref(((struct job_state *)state)->starters);
}

static bool was_forked(const struct model *model)
{
    return reader_property(model->reader, "cuda.forked_after_start") != NULL;
}

/* A child that calls exit runs its parent's destructors, and versions need no running driver. */
static bool is_deliberate(const struct model *model, const struct call *call)
{
    return call_is_cuda(call) && !g_str_has_suffix(call->site->name, "GetVersion") &&
           !call_has_class(call, CLASS_LAST_ERROR) && !model_place(model, call).during_exit;
}

static void observe(const struct inquiry *inquiry, const struct call *call)
{
    struct process_state *state = inquiry->process_state;
    const struct model *model = inquiry->model;
    if (!state->has_read) {
        *state = (struct process_state){.has_read = true, .is_watching = was_forked(model)};
    }
    if (state->is_watching && call->depth == 0 && is_deliberate(model, call) &&
        model_origin(model, call) != ORIGIN_LIBRARY) {
        state->first = *call;
        state->is_watching = false;
    }
}

static void explain(const struct inquiry *inquiry, struct finding *finding, const struct call *call,
                    const struct starter *starter)
{
    finding_say(finding, "%s %s in a child that was forked after CUDA had started", call->site->name,
                call_failed(call) ? "failed" : "was called");
    if (starter) {
        finding_quote(finding, &starter->call, "process %" PRId64 " started CUDA before the fork",
                      starter->pid);
    }
    g_autofree char *text =
        g_strdup_printf("the call in the child, process %" PRId64, inquiry->model->process->pid);
    cite_with_maker(inquiry, finding, call, text);
    finding_advise(finding,
                   "fork before the first CUDA call, even a count of the devices, or exec in the child; "
                   "in Python, use multiprocessing's \"spawn\" start method");
}

static bool claim_failures(const struct inquiry *inquiry, const struct starter *starter)
{
    const struct model *model = inquiry->model;
    struct finding *claimed = NULL;
    for (guint i = 0; i < model->failures.all->len; i++) {
        struct failure *failure = model->failures.all->pdata[i];
        if (failure->finding || !call_returned_cuda_error(&failure->call, CUDA_NOT_INITIALIZED) ||
            !is_deliberate(model, &failure->call)) {
            continue;
        }
        struct finding *finding =
            find_first_of_many(inquiry, failure, triage_severity(model, failure), &claimed);
        if (finding) {
            explain(inquiry, finding, &failure->call, starter);
        }
    }
    return claimed != NULL;
}

static void check_child(const struct inquiry *inquiry, const struct starter *starter)
{
    const struct call *first = &((const struct process_state *)inquiry->process_state)->first;
    if (claim_failures(inquiry, starter) || !first->site) {
        return;
    }
    struct quote cause = quote_cause(inquiry->model, first);
    bool harmless = call_has_class(first, CLASS_QUERY) && !triage_exited_badly(inquiry->model);
    struct finding *finding =
        inquiry_flag(inquiry, &cause, harmless ? SEVERITY_NOTE : SEVERITY_WARNING, NULL);
    if (finding) {
        explain(inquiry, finding, first, starter);
    }
}

static void check(const struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    const struct process *process = model->process;
    GHashTable *starters = ((struct job_state *)inquiry->job_state)->starters;
    struct starter starter = {.pid = process->pid};
    if (was_forked(model)) {
        const struct starter *inherited = table_get(starters, process_pid_key(process, process->parent_pid));
        check_child(inquiry, inherited);
        starter = inherited ? *inherited : starter;
    } else if (model->usage.starter.site) {
        starter.call = quote_call(model, &model->usage.starter);
    }
    if (starter.call.text) {
        table_set(starters, process_pid_key(process, process->pid), g_memdup2(&starter, sizeof starter));
    }
}

const struct rule cuda_after_fork_rule = {
    .name = "cuda-after-fork",
    .summary = "A forked child calls CUDA after its parent started it",
    .explanation =
        "The driver does not survive `fork`: once any call has started it, even a count of the devices,\n"
        "a child's calls fail with error 3. The finding quotes the child's first such call, and the\n"
        "call in which the parent started CUDA, which may be `MPI_Init` or a library's.\n"
        "\n"
        "Fork first, or exec in the child. In Python, use the `spawn` start method.\n"
        "\n"
        "Severity: error when a call failed, and otherwise a warning. A note when the child began with a\n"
        "query and nothing failed, or a library made the call, and the child did not exit with an error.\n"
        "\n"
        "Stays quiet for:\n"
        "\n"
        "- a fork followed by exec, or made before CUDA started;\n"
        "- a child that asks only for versions;\n"
        "- the calls of exit handlers and destructors that the child inherited.\n",
    .layers = LAYER_RUNTIME | LAYER_DRIVER,
    .per_process = {.size = sizeof(struct process_state)},
    .per_job = {sizeof(struct job_state), init_job, clear_job},
    .observe = observe,
    .check = check,
};
