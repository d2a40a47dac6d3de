#include "analyze/base/table.h"
#include "analyze/hang/steps.h"
#include "analyze/trace/digest.h"

static void free_group(void *data)
{
    struct group *group = data;
    ranks_clear(&group->ranks);
    ranks_clear(&group->waits_for);
    g_ptr_array_unref(group->nodes);
    g_free(group);
}

static void clear_note(void *note)
{
    g_free(((struct note *)note)->text);
}

void hang_init(struct hang *hang)
{
    *hang = (struct hang){
        .parties = g_ptr_array_new_with_free_func(party_free),
        .by_rank = table_new(NULL),
        .groups = g_ptr_array_new_with_free_func(free_group),
        .notes = g_array_new(FALSE, FALSE, sizeof(struct note)),
    };
    g_array_set_clear_func(hang->notes, clear_note);
    graph_init(&hang->graph);
}

void hang_clear(struct hang *hang)
{
    g_array_unref(hang->notes);
    g_ptr_array_unref(hang->groups);
    g_free(hang->summary);
    ranks_clear(&hang->waiters);
    ranks_clear(&hang->culprits);
    g_hash_table_unref(hang->by_rank);
    g_ptr_array_unref(hang->parties);
    graph_clear(&hang->graph);
}

struct arrival {
    struct graph graph;
    struct party *party; /* null if it went on as another program */
    int64_t call_count;
};

struct arrival *arrival_new(const struct model *model)
{
    struct arrival *arrival = g_new(struct arrival, 1);
    graph_init(&arrival->graph);
    arrival->party = model->process->replaced ? NULL : party_new(&arrival->graph, model);
    arrival->call_count = model->threads.call_count;
    return arrival;
}

void arrival_free(void *data)
{
    struct arrival *arrival = data;
    g_clear_pointer(&arrival->party, party_free);
    graph_clear(&arrival->graph);
    g_free(arrival);
}

void hang_admit(void *digest, void *data)
{
    struct arrival *arrival = digest;
    struct hang *hang = data;
    hang->call_count += arrival->call_count;
    graph_take_nodes(&hang->graph, &arrival->graph);
    if (arrival->party) {
        const struct process *process = &arrival->party->process;
        hang->size = MAX(hang->size, process->world_size ? process->world_size : process->launcher_size);
        g_ptr_array_add(hang->parties, g_steal_pointer(&arrival->party));
    }
    arrival_free(arrival);
}

void hang_note(const struct hang *hang, const struct quote *quote, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct note note = {g_strdup_vprintf(format, arguments), quote ? *quote : (struct quote){0}};
    va_end(arguments);
    g_array_append_val(hang->notes, note);
}

struct party *hang_party(const struct hang *hang, struct party *asking, int rank)
{
    return asking && asking->process.rank == rank ? asking : table_get(hang->by_rank, rank);
}

static int standing(const struct party *party)
{
    return 2 * party->uses_mpi + (party->nccl_members->len > 0);
}

/* A rank can be several processes: a wrapper script's steps, or the children that it forks. */
static void assign_ranks(const struct hang *hang)
{
    g_autoptr(GHashTable) pids = table_new(NULL);
    for (guint i = 0; i < hang->parties->len; i++) {
        struct party *party = hang->parties->pdata[i];
        const struct party *holder = table_get(hang->by_rank, party->process.rank);
        if (!holder || standing(party) >= standing(holder)) {
            table_set(hang->by_rank, party->process.rank, party);
        }
        table_set(pids, process_pid_key(&party->process, party->process.pid), party);
    }
    for (guint i = 0; i < hang->parties->len; i++) {
        struct party *party = hang->parties->pdata[i];
        const struct party *parent =
            table_get(pids, process_pid_key(&party->process, party->process.parent_pid));
        party->aside = standing(party) == 0 && (standing(table_get(hang->by_rank, party->process.rank)) > 0 ||
                                                (parent && parent->process.rank == party->process.rank));
    }
}

/* A stopped process has no heartbeat, so its own trace shows no stall. Whatever call it is in, it does not
 * wait. */
static void hold(struct party *party)
{
    party->held = true;
    party->quiet_ns += party->stopped_ns;
    for (guint i = 0; i < party->activities->len; i++) {
        struct activity *activity = party->activities->pdata[i];
        activity->state = ACTIVITY_OUTSIDE;
        activity->lasted_ns = party->stopped_ns;
    }
}

/* A job that is suspended as a whole, or a rank that had stalled before it was stopped, is left as it was. */
static void find_held(const struct hang *hang)
{
    bool any_runs = false;
    for (guint i = 0; i < hang->parties->len; i++) {
        const struct party *party = hang->parties->pdata[i];
        any_runs |= party->running && !party->aside && party->stopped_ns == 0;
    }
    for (guint i = 0; any_runs && i < hang->parties->len; i++) {
        struct party *party = hang->parties->pdata[i];
        if (party->stopped_ns >= party->stall_ns && !party_is_stalled(party)) {
            hold(party);
        }
    }
}

void hang_conclude(struct hang *hang)
{
    assign_ranks(hang);
    find_held(hang);
    bool has_deaths = deaths_find_first(hang);
    matching_run(hang);
    links_build(hang);
    verdict_decide(hang, has_deaths);
    groups_build(hang);
    explanation_write(hang);
}

static void *read_arrival(struct reader *reader, const void *hang __attribute__((unused)))
{
    struct model model;
    model_build(&model, reader, NULL, NULL);
    struct arrival *arrival = arrival_new(&model);
    model_clear(&model);
    return arrival;
}

void hang_keep_graver(struct hang *kept, struct hang *job)
{
    if (job->verdict < kept->verdict) {
        hang_clear(job);
        return;
    }
    hang_clear(kept);
    *kept = *job;
}

void hang_of_trace(struct hang *hang, struct trace *trace)
{
    hang_init(hang);
    for (guint first = 0, end = 0; first < trace->processes->len; first = end) {
        struct hang job;
        hang_init(&job);
        job.job = trace_job_label(trace, trace_process(trace, first));
        end = trace_job_end(trace, first);
        digest_processes(trace, first, end,
                         &(struct digester){read_arrival, hang_admit, arrival_free, .needs_reader = false},
                         &job);
        hang_conclude(&job);
        hang_keep_graver(hang, &job);
    }
}

const char *hang_verdict_name(enum hang_verdict verdict)
{
    static const char *const names[] = {
        [HANG_NONE] = "no-hang",
        [HANG_UNKNOWN] = "unknown",
        [HANG_ALL_ARRIVED] = "all-arrived",
        [HANG_GPU_STUCK] = "gpu-stuck",
        [HANG_MISSING_RANK] = "missing-rank",
        [HANG_DEADLOCK] = "deadlock",
        [HANG_RANK_DIED] = "rank-died",
    };
    return names[verdict];
}
