#include "analyze/trace/digest.h"

#include "analyze/base/pipeline.h"
#include "analyze/base/progress.h"
#include "analyze/trace/loaded.h"

struct digestion {
    struct trace *trace;
    const struct digester *digester;
    void *data;
};

/* What a digester made of one process. */
struct digested {
    const struct digester *digester;
    bool was_read; /* or else it must be read in its turn */
    void *digest;
    struct loaded *loaded; /* while the digest needs the reader */
    GError *error;
};

static size_t weigh(guint index, void *digestion)
{
    return loaded_weigh(index, ((const struct digestion *)digestion)->trace);
}

static void close_reader(struct digested *digested)
{
    if (digested->loaded && digested->loaded->reader) {
        digested->error = reader_finish(g_steal_pointer(&digested->loaded->reader));
    }
    g_clear_pointer(&digested->loaded, loaded_free);
}

static void *load_and_digest(guint index, void *data)
{
    const struct digestion *digestion = data;
    struct process *process = trace_process(digestion->trace, index);
    struct digested *digested = g_new(struct digested, 1);
    *digested = (struct digested){digestion->digester, .loaded = loaded_new(index, digestion->trace)};
    struct reader *reader = digested->loaded->reader;
    if (reader) {
        process_update(process, &digested->loaded->process);
        reader->process = process;
        reader->trace = digestion->trace;
        digested->digest = reader->error ? NULL : digestion->digester->make(reader, digestion->data);
        digested->was_read = !trace_file_is_superseded(process->path);
        reader_forget_trees(reader);
    }
    if (!digestion->digester->needs_reader) {
        close_reader(digested);
    }
    return digested;
}

static void free_digested(void *data)
{
    struct digested *digested = data;
    g_clear_pointer(&digested->digest, digested->digester->discard);
    close_reader(digested);
    g_clear_error(&digested->error);
    g_free(digested);
}

static bool take_digested(const struct digestion *digestion, struct pipeline *pipeline, guint index)
{
    progress_show("Reading", index, digestion->trace->processes->len);
    struct digested *digested = pipeline_take(pipeline);
    bool was_read = digested->was_read;
    if (was_read && digested->digest) {
        digestion->digester->take(g_steal_pointer(&digested->digest), digestion->data);
    }
    if (was_read) {
        close_reader(digested);
        trace_end_visit(digestion->trace, trace_process(digestion->trace, index), digested->error);
    }
    free_digested(digested);
    return was_read;
}

static void digest_in_turn(struct reader *reader, void *data)
{
    const struct digestion *digestion = data;
    digestion->digester->take(digestion->digester->make(reader, digestion->data), digestion->data);
}

void digest_processes(struct trace *trace, guint first, guint end, const struct digester *digester,
                      void *data)
{
    g_clear_pointer(&trace->ahead, pipeline_stop);
    struct digestion digestion = {trace, digester, data};
    const struct pipeline_work work = {weigh, load_and_digest, free_digested, &digestion};
    bool has_many_files = trace_process(trace, first)->path != trace_process(trace, end - 1)->path;
    g_autoptr(pipeline_handle) pipeline = has_many_files ? pipeline_start(&work, first, end) : NULL;
    for (guint index = first; index < end; index++) {
        if (!pipeline || !take_digested(&digestion, pipeline, index)) {
            trace->next_in_order = G_MAXUINT; /* so that nothing is loaded ahead */
            reader_visit(trace, trace_process(trace, index), digest_in_turn, &digestion);
        }
    }
}
