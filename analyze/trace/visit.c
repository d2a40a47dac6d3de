/* Opens readers. While processes are visited in order, the next few are loaded on other cores. */
#include "analyze/base/pipeline.h"
#include "analyze/base/progress.h"
#include "analyze/trace/loaded.h"

typedef void *loader(guint index, void *trace);

/* Begins with the second of two neighbours, so that to read one rank costs only that rank. */
static void plan_ahead(struct trace *trace, guint index, loader *make)
{
    if (index != trace->next_in_order) {
        g_clear_pointer(&trace->ahead, pipeline_stop);
    } else if (!trace->ahead && index > 0) {
        trace->ahead = pipeline_start(&(struct pipeline_work){loaded_weigh, make, loaded_free, trace}, index,
                                      trace->processes->len);
    }
    trace->next_in_order = index + 1;
}

static bool is_open(const struct trace *trace, const struct process *process)
{
    return trace->file.db && trace_file_first(&trace->file)->path == process->path;
}

static struct reader *take_loaded(struct trace *trace, struct process *process, struct loaded *loaded)
{
    struct reader *reader = NULL;
    if (loaded->reader && !trace_file_is_superseded(loaded->process.path)) {
        reader = g_steal_pointer(&loaded->reader);
        process_update(process, &loaded->process);
        trace->file = loaded->file;
        loaded->file = (struct trace_file){0};
    }
    loaded_free(loaded);
    return reader;
}

static struct reader *reopen(struct trace *trace, struct process *process, GError **error)
{
    if (!trace_file_reopen(&trace->file, process->path, error)) {
        return NULL;
    }
    if (trace->file.processes->len == 1) {
        process_update(process, trace_file_first(&trace->file));
    }
    return reader_load(trace->file.db, process);
}

static struct reader *open_reader(struct trace *trace, guint index, loader *make, GError **error)
{
    struct process *process = trace_process(trace, index);
    if (is_open(trace, process)) {
        return reader_load(trace->file.db, process);
    }
    trace_file_close(&trace->file);
    plan_ahead(trace, index, make);
    struct reader *reader =
        take_loaded(trace, process, trace->ahead ? pipeline_take(trace->ahead) : make(index, trace));
    return reader ? reader : reopen(trace, process, error);
}

static const char *visit(struct trace *trace, struct process *process, loader *make, reader_visitor *visitor,
                         void *data)
{
    guint index = (guint)(process - trace_process(trace, 0));
    progress_show("Reading", index, trace->processes->len);
    g_autoptr(GError) error = NULL;
    struct reader *reader = open_reader(trace, index, make, &error);
    if (reader) {
        reader->process = process;
        reader->trace = trace;
        reader->shows_progress = true;
        if (!reader->error) {
            visitor(reader, data);
        }
        error = reader_finish(reader);
    }
    return trace_end_visit(trace, process, error);
}

const char *reader_visit(struct trace *trace, struct process *process, reader_visitor *visitor, void *data)
{
    return visit(trace, process, loaded_new, visitor, data);
}

const char *reader_visit_database(struct trace *trace, struct process *process, reader_visitor *visitor,
                                  void *data)
{
    return visit(trace, process, loaded_new_database, visitor, data);
}
