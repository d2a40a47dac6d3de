/* Opens readers. While processes are visited in order, the next few are converted and loaded on other cores.
 */
#include "analyze/base/pipeline.h"
#include "analyze/base/progress.h"
#include "analyze/base/text.h"
#include "analyze/trace/folder.h"
#include "analyze/trace/reader.h"

#include <inttypes.h>

/* Where no two calls are alike, a reader takes this many times the size of its file. */
enum {
    MEMORY_PER_FILE_BYTE = 4
};

/* A file of one process, with the reader for it. */
struct loaded {
    struct trace_file file;
    struct reader *reader;
};

static struct process *process_at(const struct trace *trace, guint index)
{
    return &g_array_index(trace->processes, struct process, index);
}

static size_t weigh(guint index, void *trace)
{
    return MEMORY_PER_FILE_BYTE * folder_file_bytes(process_at(trace, index)->path);
}

/* Anything out of the ordinary is left without a reader, to be opened in its turn. */
static void *load(guint index, void *trace)
{
    struct loaded *loaded = g_new0(struct loaded, 1);
    if (trace_file_reopen(&loaded->file, process_at(trace, index)->path, NULL) &&
        loaded->file.processes->len == 1) {
        loaded->reader = reader_load(loaded->file.db, trace_file_first(&loaded->file));
    }
    return loaded;
}

static void free_loaded(void *data)
{
    struct loaded *loaded = data;
    g_clear_pointer(&loaded->reader, reader_free);
    trace_file_close(&loaded->file);
    g_free(loaded);
}

/* Begins with the second of two neighbours, so that to read one rank costs only that rank. */
static void plan_ahead(struct trace *trace, guint index)
{
    if (index != trace->next_in_order) {
        g_clear_pointer(&trace->ahead, pipeline_stop);
    } else if (!trace->ahead && index > 0) {
        trace->ahead = pipeline_start(&(struct pipeline_work){weigh, load, free_loaded, trace}, index,
                                      trace->processes->len);
    }
    trace->next_in_order = index + 1;
}

/* A process that is still running has moved on since it was listed. */
static void update(struct process *process, const struct trace_file *file)
{
    if (file->processes->len == 1) {
        bool replaced = process->replaced;
        *process = *trace_file_first(file);
        process->replaced = replaced;
    }
}

static struct reader *take_loaded(struct trace *trace)
{
    struct loaded *loaded = pipeline_take(trace->ahead);
    struct reader *reader = NULL;
    if (loaded->reader && !trace_file_is_superseded(trace_file_first(&loaded->file)->path)) {
        reader = g_steal_pointer(&loaded->reader);
        trace->file = loaded->file;
        loaded->file = (struct trace_file){0};
    }
    free_loaded(loaded);
    return reader;
}

static struct reader *open_reader(struct trace *trace, guint index, GError **error)
{
    struct process *process = process_at(trace, index);
    if (trace->file.db && trace_file_first(&trace->file)->path == process->path) {
        return reader_load(trace->file.db, process);
    }
    trace_file_close(&trace->file);
    plan_ahead(trace, index);
    struct reader *reader = trace->ahead ? take_loaded(trace) : NULL;
    if (!reader && !trace_file_reopen(&trace->file, process->path, error)) {
        return NULL;
    }
    update(process, &trace->file);
    return reader ? reader : reader_load(trace->file.db, process);
}

static void run_visitor(struct reader *reader, reader_visitor *visit, void *data)
{
    if (!reader->error) {
        visit(reader, data);
    }
    if (reader->broken_calls && !reader->error) {
        set_error(&reader->error, "damaged: no name or arguments for %" PRId64 " of rank %d's calls",
                  reader->broken_calls, reader->process->rank);
    }
}

const char *reader_visit(struct trace *trace, struct process *process, reader_visitor *visit, void *data)
{
    guint index = (guint)(process - process_at(trace, 0));
    progress_show("Reading", index, trace->processes->len);
    g_autoptr(GError) error = NULL;
    struct reader *reader = open_reader(trace, index, &error);
    if (reader) {
        reader->process = process;
        reader->trace = trace;
        run_visitor(reader, visit, data);
        error = g_steal_pointer(&reader->error);
        reader_free(reader);
    }
    if (index + 1 == trace->processes->len) {
        progress_hide();
    }
    return error ? trace_add_unreadable(trace, process->path, error->message) : NULL;
}
