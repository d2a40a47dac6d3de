/* Opens readers. While processes are visited in order, the next few are loaded on other cores. */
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
    struct trace_file file; /* closed for a journal that is read with no database */
    struct process process;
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
static void *load_database(guint index, void *trace)
{
    struct loaded *loaded = g_new0(struct loaded, 1);
    if (trace_file_reopen(&loaded->file, process_at(trace, index)->path, NULL) &&
        loaded->file.processes->len == 1) {
        loaded->process = *trace_file_first(&loaded->file);
        loaded->reader = reader_load(loaded->file.db, &loaded->process);
    }
    return loaded;
}

static void *load(guint index, void *trace)
{
    const char *path = process_at(trace, index)->path;
    if (!g_str_has_suffix(path, STORE_JOURNAL_SUFFIX)) {
        return load_database(index, trace);
    }
    struct loaded *loaded = g_new0(struct loaded, 1);
    loaded->reader = reader_load_journal(path, &loaded->process);
    return loaded;
}

static void free_loaded(void *data)
{
    struct loaded *loaded = data;
    g_clear_pointer(&loaded->reader, reader_free);
    trace_file_close(&loaded->file);
    g_free(loaded);
}

typedef void *loader(guint index, void *trace);

/* Begins with the second of two neighbours, so that to read one rank costs only that rank. */
static void plan_ahead(struct trace *trace, guint index, loader *make)
{
    if (index != trace->next_in_order) {
        g_clear_pointer(&trace->ahead, pipeline_stop);
    } else if (!trace->ahead && index > 0) {
        trace->ahead = pipeline_start(&(struct pipeline_work){weigh, make, free_loaded, trace}, index,
                                      trace->processes->len);
    }
    trace->next_in_order = index + 1;
}

/* A process that is still running has moved on since it was listed. */
static void update(struct process *process, const struct process *now)
{
    bool replaced = process->replaced;
    *process = *now;
    process->replaced = replaced;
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
        update(process, &loaded->process);
        trace->file = loaded->file;
        loaded->file = (struct trace_file){0};
    }
    free_loaded(loaded);
    return reader;
}

static struct reader *reopen(struct trace *trace, struct process *process, GError **error)
{
    if (!trace_file_reopen(&trace->file, process->path, error)) {
        return NULL;
    }
    if (trace->file.processes->len == 1) {
        update(process, trace_file_first(&trace->file));
    }
    return reader_load(trace->file.db, process);
}

static struct reader *open_reader(struct trace *trace, guint index, loader *make, GError **error)
{
    struct process *process = process_at(trace, index);
    if (is_open(trace, process)) {
        return reader_load(trace->file.db, process);
    }
    trace_file_close(&trace->file);
    plan_ahead(trace, index, make);
    struct reader *reader =
        take_loaded(trace, process, trace->ahead ? pipeline_take(trace->ahead) : make(index, trace));
    return reader ? reader : reopen(trace, process, error);
}

/* Frees the reader, and returns its error. */
static GError *run_visitor(struct reader *reader, reader_visitor *visitor, void *data)
{
    if (!reader->error) {
        visitor(reader, data);
    }
    if (reader->broken_calls && !reader->error) {
        set_error(&reader->error, "damaged: no name or arguments for %" PRId64 " of rank %d's calls",
                  reader->broken_calls, reader->process->rank);
    }
    GError *error = g_steal_pointer(&reader->error);
    reader_free(reader);
    return error;
}

static const char *end_visit(struct trace *trace, guint index, const GError *error)
{
    if (index + 1 == trace->processes->len) {
        progress_hide();
    }
    trace_note_damage(trace, process_at(trace, index));
    return error ? trace_add_unreadable(trace, process_at(trace, index)->path, error->message) : NULL;
}

static const char *visit(struct trace *trace, struct process *process, loader *make, reader_visitor *visitor,
                         void *data)
{
    guint index = (guint)(process - process_at(trace, 0));
    progress_show("Reading", index, trace->processes->len);
    g_autoptr(GError) error = NULL;
    struct reader *reader = open_reader(trace, index, make, &error);
    if (reader) {
        reader->process = process;
        reader->trace = trace;
        reader->shows_progress = true;
        error = run_visitor(reader, visitor, data);
    }
    return end_visit(trace, index, error);
}

const char *reader_visit(struct trace *trace, struct process *process, reader_visitor *visitor, void *data)
{
    return visit(trace, process, load, visitor, data);
}

const char *reader_visit_database(struct trace *trace, struct process *process, reader_visitor *visitor,
                                  void *data)
{
    return visit(trace, process, load_database, visitor, data);
}

/* What a digester made of one process. */
struct digested {
    const struct digester *digester;
    bool was_read;
    void *digest;
    GError *error;
};

struct digestion {
    struct trace *trace;
    const struct digester *digester;
};

static struct digested *digested_new(const struct digester *digester)
{
    return g_memdup2(&(struct digested){.digester = digester}, sizeof(struct digested));
}

static void digest(struct reader *reader, void *data)
{
    struct digested *digested = data;
    digested->digest = digested->digester->make(reader);
}

static size_t weigh_digest(guint index, void *digestion)
{
    return weigh(index, ((struct digestion *)digestion)->trace);
}

static void *load_and_digest(guint index, void *data)
{
    const struct digestion *digestion = data;
    struct process *process = process_at(digestion->trace, index);
    struct digested *digested = digested_new(digestion->digester);
    struct loaded *loaded = load(index, digestion->trace);
    if (loaded->reader) {
        update(process, &loaded->process);
        loaded->reader->process = process;
        loaded->reader->trace = digestion->trace;
        digested->error = run_visitor(g_steal_pointer(&loaded->reader), digest, digested);
        digested->was_read = !trace_file_is_superseded(process->path);
    }
    free_loaded(loaded);
    return digested;
}

static void free_digested(void *data)
{
    struct digested *digested = data;
    g_clear_pointer(&digested->digest, digested->digester->discard);
    g_clear_error(&digested->error);
    g_free(digested);
}

/* Null if the process must be read in its turn. */
static struct digested *take_digested(struct trace *trace, struct pipeline *pipeline, guint index)
{
    progress_show("Reading", index, trace->processes->len);
    struct digested *digested = pipeline_take(pipeline);
    if (!digested->was_read) {
        free_digested(digested);
        return NULL;
    }
    end_visit(trace, index, digested->error);
    return digested;
}

void reader_digest_all(struct trace *trace, guint first, guint end, const struct digester *digester,
                       void *data)
{
    g_clear_pointer(&trace->ahead, pipeline_stop);
    struct digestion digestion = {trace, digester};
    const struct pipeline_work work = {weigh_digest, load_and_digest, free_digested, &digestion};
    bool has_many_files = process_at(trace, first)->path != process_at(trace, end - 1)->path;
    g_autoptr(pipeline_handle) pipeline = has_many_files ? pipeline_start(&work, first, end) : NULL;
    for (guint index = first; index < end; index++) {
        struct digested *digested = pipeline ? take_digested(trace, pipeline, index) : NULL;
        if (!digested) {
            digested = digested_new(digester);
            trace->next_in_order = G_MAXUINT; /* so that nothing is loaded ahead */
            reader_visit(trace, process_at(trace, index), digest, digested);
        }
        if (digested->digest) {
            digester->take(g_steal_pointer(&digested->digest), data);
        }
        free_digested(digested);
    }
}
