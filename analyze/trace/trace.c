#include "analyze/trace/trace.h"

#include "analyze/base/pipeline.h"
#include "analyze/base/progress.h"
#include "analyze/base/ranks.h"
#include "analyze/base/text.h"
#include "analyze/trace/folder.h"
#include "analyze/trace/inventory.h"

void trace_close(struct trace *trace)
{
    progress_hide();
    g_clear_pointer(&trace->ahead, pipeline_stop);
    trace_file_close(&trace->file);
    symbols_free(trace->symbols);
    g_ptr_array_unref(trace->missing);
    g_array_unref(trace->processes);
    g_free(trace->path);
    g_free(trace);
}

const char *trace_add_unreadable(struct trace *trace, const char *path, const char *reason)
{
    char *sentence = g_strdup_printf("cannot read %s: %s", path_tail(path), reason);
    g_ptr_array_add(trace->missing, sentence);
    return sentence;
}

static void note_damage(struct trace *trace, const struct process *process)
{
    if (!process->damaged_records) {
        return;
    }
    /* By the process and not by its file, so that a merged trace does not say it twice. */
    g_autofree char *sentence = g_strdup_printf("the trace of rank %d (pid %" G_GINT64_FORMAT
                                                " on %s) is damaged; what is left of it was read",
                                                process->rank, process->pid, process->host);
    if (!g_ptr_array_find_with_equal_func(trace->missing, sentence, g_str_equal, NULL)) {
        g_ptr_array_add(trace->missing, g_steal_pointer(&sentence));
    }
}

const char *trace_end_visit(struct trace *trace, const struct process *process, const GError *error)
{
    if (process == trace_process(trace, trace->processes->len - 1)) {
        progress_hide();
    }
    note_damage(trace, process);
    return error ? trace_add_unreadable(trace, process->path, error->message) : NULL;
}

const char *trace_job_label(const struct trace *trace, const struct process *process)
{
    return trace->several_jobs ? process->job : NULL;
}

static bool add_launch_folder(struct trace *trace, const char *folder, GError **error)
{
    g_free(trace->path);
    trace->path = g_strdup(folder);
    return inventory_add_folder(trace, folder, error);
}

static bool add_folder(struct trace *trace, const char *folder, GError **error)
{
    if (!add_launch_folder(trace, folder, error)) {
        return false;
    }
    if (trace->processes->len > 0) {
        return true;
    }
    g_autoptr(GPtrArray) launches = folder_list_launches(folder);
    if (launches->len > 0) {
        g_ptr_array_set_size(trace->missing, 0); /* strays beside the launch folders */
    }
    for (guint i = 0; i < launches->len && trace->processes->len + trace->missing->len == 0; i++) {
        add_launch_folder(trace, launches->pdata[i], NULL);
    }
    if (trace->processes->len > 0) {
        return true;
    }
    if (trace->missing->len > 0) {
        return set_error(error, "%s: %s%s", trace->path, (const char *)trace->missing->pdata[0],
                         trace->missing->len > 1 ? "; no other file there is readable either" : "");
    }
    g_autoptr(GPtrArray) passed_over = folder_list_stems(folder, NULL);
    return set_error(error, "%s: no trace in this folder%s", folder,
                     passed_over && passed_over->len > 0 ? "; to read a merged file, name the file itself"
                                                         : "");
}

static void read_missing(sqlite3_stmt *row, void *missing)
{
    const char *sentence = column_name(row, 0);
    g_ptr_array_add(missing, g_strdup(sentence ? sentence : "?"));
}

static bool add_file(struct trace *trace, const char *path, GError **error)
{
    trace->path = g_strdup(path);
    if (!trace_file_open(&trace->file, path, STORE_WHOLE, error) ||
        !database_each_row(trace->file.db,
                           "SELECT value FROM property WHERE process = ?1"
                           " AND name GLOB '" PROPERTY_MISSING "*' ORDER BY name",
                           LAUNCH_PROPERTIES, read_missing, trace->missing, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    g_array_append_vals(trace->processes, trace->file.processes->data, trace->file.processes->len);
    return true;
}

/* Notes the ranks that the job beginning at this index lacks, and returns the index of the next job. */
static guint find_untraced_ranks(struct trace *trace, guint index)
{
    const struct process *processes = &g_array_index(trace->processes, struct process, 0);
    const struct process *first = &processes[index];
    struct ranks traced = {0};
    int world_size = 0;
    for (; index < trace->processes->len && processes[index].job == first->job; index++) {
        ranks_add(&traced, processes[index].rank);
        world_size = MAX(world_size, processes[index].world_size);
    }
    struct ranks untraced = ranks_missing(&traced, world_size);
    if (ranks_range_count(&untraced) > 0) {
        g_autofree char *who = ranks_describe(&untraced);
        const char *job = trace_job_label(trace, first);
        g_ptr_array_add(trace->missing, g_strdup_printf("there is no trace of %s, in a world of %d%s%s", who,
                                                        world_size, job ? " of job " : "", job ? job : ""));
    }
    ranks_clear(&untraced);
    ranks_clear(&traced);
    return index;
}

static void survey(struct trace *trace)
{
    const struct process *processes = &g_array_index(trace->processes, struct process, 0);
    trace->start_ns = processes[0].start_ns;
    for (guint i = 1; i < trace->processes->len; i++) {
        trace->start_ns = MIN(trace->start_ns, processes[i].start_ns);
        trace->several_jobs |= processes[i].job != processes[0].job;
    }
}

struct trace *trace_open(const char *path, int launch, GError **error)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    trace->missing = g_ptr_array_new_with_free_func(g_free);
    trace->symbols = symbols_new();

    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!(is_folder ? add_folder : add_file)(trace, path, error)) {
        trace_close(trace);
        return NULL;
    }
    trace->launch_count = recurrence_select(trace->processes, launch);
    if (launch > trace->launch_count) {
        set_error(error, "%s: there is no launch %d, only %d", trace->path, launch, trace->launch_count);
        trace_close(trace);
        return NULL;
    }
    survey(trace);
    /* Whoever names one rank's file knows that the others are left out. */
    for (guint index = 0; is_folder && index < trace->processes->len;) {
        index = find_untraced_ranks(trace, index);
    }
    return trace;
}

guint trace_job_end(const struct trace *trace, guint first)
{
    const struct process *processes = (const void *)trace->processes->data;
    guint end = first + 1;
    while (end < trace->processes->len &&
           trace_job_label(trace, &processes[end]) == trace_job_label(trace, &processes[first])) {
        end++;
    }
    return end;
}
