#include "analyze/base/table.h"
#include "analyze/summary/gather.h"
#include "analyze/summary/steps.h"
#include "analyze/trace/digest.h"

#include <string.h>

static void free_site(void *site)
{
    ranks_clear(&((struct busy_site *)site)->ranks);
    g_free(site);
}

static void free_gap(void *gap)
{
    ranks_clear(&((struct gap *)gap)->ranks);
    g_free(gap);
}

static void clear_placement(void *placement)
{
    g_array_unref(((struct placement *)placement)->gpus);
}

struct summary *summary_new(const char *job)
{
    struct summary *summary = g_new(struct summary, 1);
    *summary = (struct summary){.job = job,
                                .placements = g_array_new(FALSE, FALSE, sizeof(struct placement)),
                                .nodes = rows_new(nodes_free),
                                .traffic = rows_new(g_free),
                                .sites = rows_new(free_site),
                                .threads = g_ptr_array_new_with_free_func(g_free),
                                .gaps = rows_new(free_gap)};
    g_array_set_clear_func(summary->placements, clear_placement);
    return summary;
}

static void summary_free(void *data)
{
    struct summary *summary = data;
    rows_clear(&summary->gaps);
    g_ptr_array_unref(summary->threads);
    rows_clear(&summary->sites);
    rows_clear(&summary->traffic);
    rows_clear(&summary->nodes);
    g_array_unref(summary->placements);
    g_free(summary);
}

static void add_gap(struct summary *summary, const struct process *process, const char *text, int64_t count)
{
    struct gap *gap = rows_claim(&summary->gaps, sizeof *gap, "%s", text);
    gap->text = g_intern_string(text);
    ranks_add(&gap->ranks, process->rank);
    total_add(&gap->count, count);
}

static void add_gaps(struct summary *summary, const struct reader *reader)
{
    const struct process *process = reader->process;
    if (process->dropped_calls) {
        add_gap(summary, process,
                "calls were dropped: the sites' totals include them, but the other figures do not",
                process->dropped_calls);
    }
    if (process->lost_facts) {
        add_gap(summary, process, "stacks, names or calls found no room in the journal", process->lost_facts);
    }
    if (process->damaged_records) {
        add_gap(summary, process, "records in the journal are damaged", process->damaged_records);
    }
    if (!process->exit_ns && !process->replaced) {
        add_gap(summary, process, "killed or still running: the time in open calls is not counted", 0);
    }
    for (guint i = 0; i < reader->blind_spots->len; i++) {
        const struct blind_spot *spot = &g_array_index(reader->blind_spots, struct blind_spot, i);
        g_autofree char *text =
            g_strdup_printf("the %s layer was not recorded (%s)", spot->layer, spot->reason);
        add_gap(summary, process, text, 0);
    }
}

void gathering_observe(const struct model *model, const struct call *call, void *data)
{
    struct gathering *gathering = data;
    gathering->model = model;
    nodes_observe(gathering, call);
    traffic_observe(gathering, call);
    sites_observe(gathering, call);
    thread_uses_observe(gathering, call);
}

void *gathering_new(void)
{
    struct gathering gathering = {.crossings = rows_new(g_free),
                                  .traffic = rows_new(g_free),
                                  .sites_seen = table_new(NULL),
                                  .threads = g_ptr_array_new_with_free_func(g_free),
                                  .thread_uses = table_new(NULL),
                                  .positions = table_new(NULL)};
    return g_memdup2(&gathering, sizeof gathering);
}

void gathering_free(void *data)
{
    struct gathering *gathering = data;
    g_hash_table_unref(gathering->positions);
    g_hash_table_unref(gathering->thread_uses);
    g_ptr_array_unref(gathering->threads);
    g_hash_table_unref(gathering->sites_seen);
    rows_clear(&gathering->traffic);
    rows_clear(&gathering->crossings);
    g_free(gathering);
}

void summary_add_process(struct summary *summary, const struct model *model, struct gathering *gathering)
{
    gathering->model = model;
    gathering->summary = summary;
    gathering->node = nodes_claim(summary, model->process->host);
    nodes_end_process(gathering);
    traffic_end_process(gathering);
    sites_end_process(gathering);
    thread_uses_end_process(gathering);
    add_gaps(summary, model->reader);
    summary->call_count += model->threads.call_count;
}

struct gathered {
    struct model model;
    struct gathering *gathering;
};

static void *gather_process(struct reader *reader, const void *summary __attribute__((unused)))
{
    struct gathered *gathered = g_new(struct gathered, 1);
    gathered->gathering = gathering_new();
    model_build(&gathered->model, reader, gathering_observe, gathered->gathering);
    return gathered;
}

static void free_gathered(void *data)
{
    struct gathered *gathered = data;
    gathering_free(gathered->gathering);
    model_clear(&gathered->model);
    g_free(gathered);
}

static void take_gathered(void *digest, void *summary)
{
    struct gathered *gathered = digest;
    summary_add_process(summary, &gathered->model, gathered->gathering);
    free_gathered(gathered);
}

static int descending(int64_t left, int64_t right)
{
    return (left < right) - (left > right);
}

static int compare_traffic(const void *left, const void *right)
{
    return descending((*(struct traffic *const *)left)->bytes, (*(struct traffic *const *)right)->bytes);
}

static int compare_sites(const void *left, const void *right)
{
    return descending((*(struct busy_site *const *)left)->time_ns,
                      (*(struct busy_site *const *)right)->time_ns);
}

static int compare_gpus(const void *left, const void *right)
{
    return strcmp((*(struct node_gpu *const *)left)->gpu.pci, (*(struct node_gpu *const *)right)->gpu.pci);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct gpu_pair *a = *(struct gpu_pair *const *)left;
    const struct gpu_pair *b = *(struct gpu_pair *const *)right;
    return a->from != b->from ? compare_gpus(&a->from, &b->from) : compare_gpus(&a->to, &b->to);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_use *a = *(struct thread_use *const *)left;
    const struct thread_use *b = *(struct thread_use *const *)right;
    if (a->process != b->process) {
        return a->process < b->process ? -1 : 1;
    }
    return a->position != b->position ? descending(b->position, a->position)
                                      : descending(b->device, a->device);
}

static void sort(struct summary *summary)
{
    g_ptr_array_sort(summary->traffic.all, compare_traffic);
    g_ptr_array_sort(summary->sites.all, compare_sites);
    g_ptr_array_sort(summary->threads, compare_threads);
    for (guint i = 0; i < summary->nodes.all->len; i++) {
        const struct host_node *node = summary->nodes.all->pdata[i];
        g_ptr_array_sort(node->gpus.all, compare_gpus);
        g_ptr_array_sort(node->pairs, compare_pairs);
    }
}

GPtrArray *summaries_new(void)
{
    return g_ptr_array_new_with_free_func(summary_free);
}

void summaries_add(GPtrArray *summaries, struct summary *summary)
{
    sort(summary);
    if (summary->placements->len > 0) {
        g_ptr_array_add(summaries, summary);
    } else {
        summary_free(summary);
    }
}

GPtrArray *summaries_make(struct trace *trace)
{
    GPtrArray *summaries = summaries_new();
    for (guint first = 0, end = 0; first < trace->processes->len; first = end) {
        end = trace_job_end(trace, first);
        struct summary *summary = summary_new(trace_job_label(trace, trace_process(trace, first)));
        digest_processes(
            trace, first, end,
            &(struct digester){gather_process, take_gathered, free_gathered, .needs_reader = true}, summary);
        summaries_add(summaries, summary);
    }
    return summaries;
}
