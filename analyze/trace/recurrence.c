#include "analyze/trace/recurrence.h"

#include "analyze/base/table.h"
#include "analyze/trace/folder.h"
#include "analyze/trace/process.h"

/* The processes seen so far of one launch. */
struct launch {
    GHashTable *by_rank; /* -> the rank's process that was active last */
    GHashTable *by_pid;  /* process_pid_key -> process */
};

static int compare_numbers(int64_t left, int64_t right)
{
    return (left > right) - (left < right);
}

static int compare_starts(const void *left, const void *right)
{
    return compare_numbers(((const struct process *)left)->start_ns,
                           ((const struct process *)right)->start_ns);
}

static int compare_ranks(const void *left, const void *right)
{
    return compare_numbers(((const struct process *)left)->rank, ((const struct process *)right)->rank);
}

static struct process *find_before_exec(const struct launch *launch, const struct process *process)
{
    struct process *earlier = table_get(launch->by_pid, process_pid_key(process, process->pid));
    return earlier && earlier->birth == process->birth && earlier->boot_id == process->boot_id ? earlier
                                                                                               : NULL;
}

/* A rank may be a script that runs programs in turn, and becomes the last one through exec. */
static bool is_later_step(const struct process *earlier, const struct process *process)
{
    return earlier->host == process->host && earlier->boot_id == process->boot_id &&
           earlier->pid_namespace == process->pid_namespace && earlier->parent_pid > 0 &&
           (earlier->parent_pid == process->parent_pid || earlier->parent_pid == process->pid);
}

static bool repeats_a_rank(const struct launch *launch, const struct process *process)
{
    const struct process *earlier = table_get(launch->by_rank, process->rank);
    return process->job && earlier && process->start_ns > earlier->last_ns &&
           !find_before_exec(launch, process) && !is_later_step(earlier, process) &&
           !table_get(launch->by_pid, process_pid_key(process, process->parent_pid)) &&
           !folder_name_is_unique(process->launch);
}

static void join(struct launch *launch, struct process *process)
{
    struct process *before_exec = find_before_exec(launch, process);
    if (before_exec) {
        before_exec->replaced = true;
    }
    const struct process *earlier = table_get(launch->by_rank, process->rank);
    if (!earlier || earlier->last_ns < process->last_ns) {
        table_set(launch->by_rank, process->rank, process);
    }
    table_set(launch->by_pid, process_pid_key(process, process->pid), process);
}

/* The index past the launch that begins at `first`, among one job's processes in the order of their starts.
 */
static guint find_launch_end(GArray *job, guint first)
{
    g_autoptr(GHashTable) by_rank = table_new(NULL);
    g_autoptr(GHashTable) by_pid = table_new(NULL);
    struct launch launch = {by_rank, by_pid};
    int64_t busy_until = 0;
    guint after_silence = first;
    for (guint i = first; i < job->len; i++) {
        struct process *process = &g_array_index(job, struct process, i);
        if (process->start_ns > busy_until) {
            after_silence = i;
        }
        if (repeats_a_rank(&launch, process)) {
            /* The new launch may have begun with ranks that the old one lacked. */
            return after_silence > first ? after_silence : i;
        }
        join(&launch, process);
        busy_until = MAX(busy_until, process->last_ns);
    }
    return job->len;
}

static int keep_one_launch(GArray *job, int wanted)
{
    int count = 0;
    guint kept_first = 0;
    guint kept_end = 0;
    for (guint first = 0, end = 0; first < job->len; first = end) {
        end = find_launch_end(job, first);
        if (++count <= wanted || wanted == NEWEST_LAUNCH) {
            kept_first = first;
            kept_end = end;
        }
    }
    g_array_set_size(job, kept_end);
    g_array_remove_range(job, 0, kept_first);
    return count;
}

int recurrence_select(GArray *processes, int wanted)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_array_sort(processes, compare_starts);
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = &g_array_index(processes, struct process, i);
        GArray *job = g_hash_table_lookup(by_name, process->job);
        if (!job) {
            job = g_array_new(FALSE, FALSE, sizeof(struct process));
            g_hash_table_insert(by_name, (void *)process->job, job);
            g_ptr_array_add(jobs, job);
        }
        g_array_append_vals(job, process, 1);
    }

    int most = 0;
    g_array_set_size(processes, 0);
    for (guint i = 0; i < jobs->len; i++) {
        GArray *job = jobs->pdata[i];
        int count = keep_one_launch(job, wanted);
        most = MAX(most, count);
        g_array_sort(job, compare_ranks); /* stable, so a rank's processes stay in order */
        g_array_append_vals(processes, job->data, job->len);
    }
    return most;
}
