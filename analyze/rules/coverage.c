#include "analyze/rules/coverage.h"

#include "analyze/symbols/frame_text.h"
#include "analyze/trace/call_text.h"

#include <string.h>

static const struct {
    const char *name;
    unsigned layers;
    const char *consequence;
} known_layers[] = {
    {"cuda-runtime", LAYER_RUNTIME,
     "only the driver calls under it were checked, and errors that the runtime finds by itself, such as "
     "cudaSetDevice past the count, cannot be seen"},
    {"cuda-driver", LAYER_DRIVER, "driver calls, and changes of context inside other calls, cannot be seen"},
    {"device-queries", LAYER_DEVICE_QUERIES, "a failure of cudaGetDevice and the like cannot be seen"},
    {"mpi", LAYER_MPI | LAYER_MPI_MATCHING, "failed MPI calls cannot be seen"},
    {"mpi-requests", LAYER_MPI_MATCHING, "what those requests do is unknown"},
    {"mpi-communicators", LAYER_MPI_MATCHING, "calls on those communicators cannot be matched"},
    {"nccl-communicators", LAYER_NCCL, "calls on those communicators cannot be matched"},
    {"kernel-arguments", LAYER_KERNEL_ARGUMENTS, "which memory a kernel was passed is unknown"},
    {"stacks", LAYER_ANY, "source lines are missing, and a library's calls may pass for the program's"},
};

static struct omission *omit(struct report *report, const char *job, unsigned layers, const char *reason)
{
    struct omission *omission = report_omission(report, job, reason);
    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        if (((*rule)->layers | LAYER_CALLS) & layers) {
            omission_add_rule(omission, (*rule)->name);
        }
    }
    return omission;
}

static struct omission *omit_blind_spot(struct report *report, const char *job, const struct blind_spot *spot)
{
    unsigned layers = LAYER_ANY;
    const char *consequence = "its calls cannot be seen";
    for (size_t i = 0; i < G_N_ELEMENTS(known_layers); i++) {
        if (strcmp(known_layers[i].name, spot->layer) == 0) {
            layers = known_layers[i].layers;
            consequence = known_layers[i].consequence;
        }
    }
    g_autofree char *reason =
        g_strdup_printf("the %s layer was not recorded (%s): %s", spot->layer, spot->reason, consequence);
    return omit(report, job, layers, reason);
}

static void report_omissions(struct report *report, const struct model *model, const char *job)
{
    const struct process *process = model->process;
    const GArray *spots = model->reader->blind_spots;
    for (guint i = 0; i < spots->len; i++) {
        struct omission *omission = omit_blind_spot(report, job, &g_array_index(spots, struct blind_spot, i));
        ranks_add(&omission->entry.ranks, process->rank);
    }
    const struct {
        int64_t count;
        const char *reason;
    } losses[] = {
        {process->dropped_calls, "calls were dropped from the trace; a larger P2PTRACE_MAX_SIZE keeps more"},
        {process->lost_facts, "stacks, names or calls that had to be kept found no room in the journal"},
        {process->damaged_records, "records in the journal are damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++) {
        if (losses[i].count) {
            struct omission *omission = omit(report, job, LAYER_ANY, losses[i].reason);
            ranks_add(&omission->entry.ranks, process->rank);
            omission->entry.count += losses[i].count;
        }
    }
}

static char *describe_fate(const struct process *process)
{
    static const char *const fates[] = {
        [LIVENESS_UNKNOWN] = "killed or still running",
        [LIVENESS_ALIVE] = "still running",
        [LIVENESS_DEAD] = "killed, or ended without calling exit",
    };
    return process->exit_ns ? g_strdup_printf("exited with code %d", process->exit_code)
                            : g_strdup(fates[process_liveness(process)]);
}

static void add_stop(struct report *report, const struct model *model, const char *job,
                     const struct call *call, const struct call *inner)
{
    g_autofree char *fate = describe_fate(model->process);
    g_autoptr(GString) message = g_string_new(fate);
    struct place place = {0};
    if (call->site) {
        place = model_place(model, call);
        g_string_append_printf(message,
                               call->finished ? ", outside any call; the last was %s" : ", inside %s",
                               call->site->name);
    }
    if (inner && inner->site) {
        g_string_append_printf(message, " and, within that, %s", inner->site->name);
    }
    g_autofree char *where = place_key(&place);
    struct stop *stop = report_stop(report, g_strdup_printf("%s %s %s", job ? job : "", message->str, where));
    ranks_add(&stop->entry.ranks, model->process->rank);
    if (stop->entry.message) {
        return;
    }
    stop->entry.message = g_strdup(message->str);
    stop->entry.job = job;
    stop->entry.place = place;
    if (call->site) {
        stop->call = call_describe(call);
    }
}

static void report_stops(struct report *report, const struct model *model, const char *job)
{
    const struct process *process = model->process;
    bool inside_a_call = false;
    for (guint i = 0; i < model->threads.all->len; i++) {
        const struct thread *thread = model->threads.all->pdata[i];
        const struct call *call = &thread->outermost;
        if (!call->site || call->finished) {
            continue;
        }
        inside_a_call = true;
        /* A healthy exit leaves helper threads wherever they are, and an abort is a finding already. */
        bool left_behind = process->exit_ns && process->exit_code == 0 && call->thread != process->pid;
        if (!left_behind && !call_is(call, "MPI_Abort")) {
            add_stop(report, model, job, call, &thread->innermost);
        }
    }
    if (!inside_a_call && !process->exit_ns) {
        add_stop(report, model, job, &model->threads.latest, NULL);
    }
}

void coverage_check_process(struct report *report, const struct model *model, const char *job)
{
    report_omissions(report, model, job);
    if (!model->process->replaced) {
        report_stops(report, model, job);
    }
}

/* MPI's default error handler can end the job without returning, and without leaving any other sign. */
static void omit_fatal_error(struct report *report, const struct hang *hang, const char *job)
{
    for (guint i = 0; i < hang->groups->len; i++) {
        const struct group *group = hang->groups->pdata[i];
        const struct activity *activity = group->first;
        if (activity->state == ACTIVITY_WAITING && activity->api == API_MPI && !activity->party->running) {
            struct omission *omission =
                report_omission(report, job,
                                "an error that ended the process inside a call cannot be seen, as under "
                                "MPI's default error handler; read what the job printed");
            omission_add_rule(omission, failed_call_rule.name);
            ranks_add_all(&omission->entry.ranks, &group->ranks);
        }
    }
}

void coverage_check_job(struct report *report, const struct hang *hang, const char *job)
{
    if (hang->verdict <= HANG_UNKNOWN) {
        omit_fatal_error(report, hang, job);
    }
}

void coverage_check_trace(struct report *report, const struct trace *trace)
{
    for (guint i = 0; i < trace->missing->len; i++) {
        omit(report, NULL, LAYER_ANY, trace->missing->pdata[i]);
        report->lacks_processes = true;
    }
    if (report->call_count == 0) {
        omit(report, NULL, LAYER_ANY, "the trace holds no calls");
    }
}
