#include "analyze/base/duration.h"
#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/hang/snapshot.h"

/* The heartbeat in the copy of a spooled journal is brought up to date no more often than this. */
static const int64_t copy_beat_ns = 8 * SECOND_NS;

static guint hash_recent(const void *recent)
{
    return channel_hash(recent) + (guint)((const struct recent *)recent)->number * 7919U;
}

static gboolean equal_recent(const void *left, const void *right)
{
    return channel_equal(left, right) &&
           ((const struct recent *)left)->number == ((const struct recent *)right)->number;
}

static void free_activity(void *data)
{
    struct activity *activity = data;
    g_clear_pointer(&activity->frames, g_array_unref);
    g_clear_pointer(&activity->sighting.frames, g_array_unref);
    g_array_unref(activity->needs);
    g_free(activity);
}

void party_free(void *data)
{
    struct party *party = data;
    g_clear_pointer(&party->ending.sighting.frames, g_array_unref);
    g_ptr_array_unref(party->activities);
    g_hash_table_unref(party->counts);
    g_hash_table_unref(party->live_comms);
    g_hash_table_unref(party->recent);
    g_hash_table_unref(party->open_access);
    g_hash_table_unref(party->inbox);
    g_array_unref(party->postings);
    g_array_unref(party->locks);
    g_array_unref(party->nccl_members);
    g_array_unref(party->work);
    g_free(party);
}

/* A process on another node is known only by its heartbeat, which reaches us late and by another clock. */
static bool may_be_running(const struct process *process)
{
    enum liveness liveness = process->exit_ns ? LIVENESS_DEAD : process_liveness(process);
    return liveness == LIVENESS_ALIVE ||
           (liveness == LIVENESS_UNKNOWN && g_get_real_time() * 1000 - process->last_ns < 30 * SECOND_NS);
}

static const char *list_settings(const struct reader *reader, const char *const *globs)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(reader->environment), (GCompareFunc)g_strcmp0);
    g_autoptr(GString) list = g_string_new(NULL);
    for (const GList *name = names; name; name = name->next) {
        const char *value = reader_variable(reader, name->data);
        if (value && text_matches_any(name->data, globs)) {
            g_string_append_printf(list, "%s%s=%s", list->len ? " " : "", (const char *)name->data, value);
        }
    }
    return list->len ? g_intern_string(list->str) : NULL;
}

static void read_facts(struct party *party, const struct model *model)
{
    /* clang-format off */
    static const char *const mpi_settings[] = {
        "OMPI_MCA_coll*", "OMPI_MCA_pml*", "OMPI_MCA_btl*", "OMPI_MCA_mtl*", "OMPI_MCA_osc*", "OMPI_MCA_*cuda*",
        "UCX_*", "UCC_*", "HCOLL_*", "FI_*", "PSM2_*", "MPICH_*", "MPIR_CVAR_ENABLE*", "MPIR_CVAR_CH4*",
        "MPIR_CVAR_*ALGORITHM", "MV2_USE*", "MVP_*", "I_MPI_ADJUST*", "I_MPI_FABRICS", "I_MPI_OFFLOAD*", NULL};
    /* clang-format on */
    const struct reader *reader = model->reader;
    const struct call *init = &model->comms.init;
    const struct call *longest = &model->history.longest_wait;
    party->running = may_be_running(model->process);
    party->watched = reader->watch.ran;
    party->uses_mpi = init->site || model->process->world_size > 0;
    party->finalizing = model->comms.finalize.site != NULL;
    party->threads_allowed = comms_allow_threads(&model->comms);
    party->counts_unreliable = model->process->damaged_records || reader_property(reader, "mpi.counters") ||
                               reader_property(reader, "mpi.cancellations");
    party->stall_ns = reader->watch.stall_ns;
    party->quiet_ns = model_quiet_ns(model);
    party->stopped_ns = party->running && party->watched && process_is_stopped(model->process)
                            ? g_get_real_time() * 1000 - model->process->last_ns
                            : 0;
    bool is_copy = reader_variable(reader, "P2PTRACE_SPOOL") && party_is_stalled(party);
    party->longest_beat_ns = MAX(reader->watch.longest_beat_ns, is_copy ? copy_beat_ns : 0);
    party->longest_wait_ns = longest->end_ns - longest->start_ns;
    party->started_mpi_ns = init->finished ? init->end_ns : 0;
    party->mpi_settings = list_settings(reader, mpi_settings);
    party->nccl_settings = list_settings(reader, (const char *const[]){"NCCL_*", NULL});
}

struct party *party_new(struct graph *graph, const struct model *model)
{
    struct party *party = g_new(struct party, 1);
    *party = (struct party){
        .process = *model->process,
        .activities = g_ptr_array_new_with_free_func(free_activity),
        .counts = g_hash_table_new_full(channel_hash, channel_equal, g_free, NULL),
        .live_comms = table_new(NULL),
        .recent = g_hash_table_new_full(hash_recent, equal_recent, g_free, NULL),
        .open_access = table_new(NULL),
        .inbox = g_hash_table_new_full(channel_hash, channel_equal, g_free, NULL),
        .postings = g_array_new(FALSE, FALSE, sizeof(struct posting)),
        .locks = g_array_new(FALSE, FALSE, sizeof(struct lock)),
        .nccl_members = g_array_new(FALSE, FALSE, sizeof(struct nccl_member)),
        .work = g_array_new(FALSE, FALSE, sizeof(struct pending_work)),
        .host = graph_add(graph, NODE_ANY, party),
        .mpi_host = graph_add(graph, NODE_ANY, party),
        .gpu = graph_add(graph, END_GPU, party),
        .arrived = graph_add(graph, END_ARRIVED, party),
    };
    party->host->is_host = party->mpi_host->is_host = true;
    read_facts(party, model);

    g_autoptr(GHashTable) work_nodes = g_hash_table_new(NULL, NULL);
    struct snapshot snapshot = {model, graph, party, work_nodes};
    snapshot_counts(&snapshot);
    snapshot_gpu_work(&snapshot);
    snapshot_ending(&snapshot);
    snapshot_activities(&snapshot);
    return party;
}

int64_t party_count(const struct party *party, struct channel channel)
{
    const struct count *count = g_hash_table_lookup(party->counts, &channel);
    return count ? count->count : 0;
}

const struct recent *party_recent(const struct party *party, struct channel channel, int64_t number)
{
    return g_hash_table_lookup(party->recent, &(struct recent){.channel = channel, .number = number});
}

bool party_is_stalled(const struct party *party)
{
    return party->quiet_ns >= party->stall_ns;
}

bool party_finished(const struct party *party)
{
    return party->process.exit_ns || party->ending.death == DEATH_EXIT;
}

bool party_waits_in(const struct party *party, const struct quote *call)
{
    for (guint i = 0; i < party->activities->len; i++) {
        const struct activity *activity = party->activities->pdata[i];
        if (activity_waits(activity) && activity->call.text == call->text) {
            return true;
        }
    }
    return false;
}

struct sighting snapshot_sighting(const struct snapshot *snapshot, const struct sample *sample)
{
    if (!sample) {
        return (struct sighting){0};
    }
    const struct stack *stack = reader_sample_stack(snapshot->model->reader, sample);
    return (struct sighting){*sample, g_array_ref(stack->frames), stack->place};
}
