#include "analyze/trace/reader.h"

#include "analyze/base/progress.h"
#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/trace/stacks.h"
#include "analyze/trace/tables.h"
#include "analyze/trace/trees.h"

#include <inttypes.h>
#include <string.h>

enum {
    CALLS_PER_PROGRESS = 4096,
    TEXT_CHUNK_BYTES = 1 << 15,
};

static void free_payload(void *data)
{
    struct payload *payload = data;
    g_free(payload->buffers);
    g_free(payload);
}

static void prepare_queries(struct reader *reader)
{
    reader->frames = tables_select(reader, TABLE_FRAME, "WHERE process = ?1 AND stack = ?2 ORDER BY level");
    reader->calls =
        tables_select(reader, TABLE_CALL, "WHERE process = ?1 AND id BETWEEN ?2 AND ?3 ORDER BY id");
    if (reader->calls) {
        sqlite3_bind_int64(reader->calls, 2, reader->process->first_call);
        sqlite3_bind_int64(reader->calls, 3, reader->process->last_call);
    }
}

void reader_free(struct reader *reader)
{
    sqlite3_finalize(reader->calls);
    sqlite3_finalize(reader->frames);
    stacks_clear(reader);
    g_array_unref(reader->journal_calls);
    g_ptr_array_unref(reader->parsed);
    g_ptr_array_unref(reader->payloads);
    g_string_chunk_free(reader->texts);
    g_hash_table_unref(reader->sites);
    g_hash_table_unref(reader->modules);
    g_hash_table_unref(reader->gpus);
    g_hash_table_unref(reader->environment);
    g_hash_table_unref(reader->properties);
    g_array_unref(reader->counters);
    g_array_unref(reader->watch.samples);
    g_array_unref(reader->blind_spots);
    g_clear_error(&reader->error);
    g_free(reader);
}

GError *reader_finish(struct reader *reader)
{
    GError *error = g_steal_pointer(&reader->error);
    if (reader->broken_calls && !error) {
        set_error(&error, "damaged: no name or arguments for %" PRId64 " of rank %d's calls",
                  reader->broken_calls, reader->process->rank);
    }
    reader_free(reader);
    return error;
}

void reader_forget_trees(const struct reader *reader)
{
    g_ptr_array_set_size(reader->parsed, 0);
}

static struct reader *reader_new(const struct process *process)
{
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){
        .process = process,
        .blind_spots = g_array_new(FALSE, FALSE, sizeof(struct blind_spot)),
        .watch.stall_ns = DEFAULT_STALL_NS,
        .watch.samples = g_array_new(FALSE, FALSE, sizeof(struct sample)),
        .counters = g_array_new(FALSE, FALSE, sizeof(struct counter)),
        .properties = g_hash_table_new(g_str_hash, g_str_equal),
        .environment = g_hash_table_new(g_str_hash, g_str_equal),
        .gpus = table_new(g_free),
        .modules = table_new(g_free),
        .sites = table_new(g_free),
        .payloads = g_ptr_array_new_with_free_func(free_payload),
        .texts = g_string_chunk_new(TEXT_CHUNK_BYTES),
        .parsed = g_ptr_array_new_with_free_func(payload_forget_trees),
        .journal_calls = g_array_new(FALSE, FALSE, sizeof(struct call)),
    };
    stacks_init(reader);
    return reader;
}

struct reader *reader_load(sqlite3 *db, const struct process *process)
{
    struct reader *reader = reader_new(process);
    reader->db = db;
    reader->is_merged = database_is_merged(db);
    if (tables_load(reader)) {
        prepare_queries(reader);
    }
    return reader;
}

static void take_row(enum row_table table, const void *row, void *reader)
{
    tables_take(reader, table, row);
}

struct reader *reader_load_journal(const char *path, struct process *process)
{
    struct reader *reader = reader_new(process);
    if (!process_read_journal(process, path, take_row, reader)) {
        g_clear_pointer(&reader, reader_free);
    }
    return reader;
}

static void show_progress(const struct reader *reader, int64_t time_ns)
{
    const struct process *process = reader->process;
    const GArray *processes = reader->trace->processes;
    double earlier = (double)(process - (const struct process *)processes->data);
    double part =
        (double)(time_ns - process->start_ns) / (double)MAX(process->last_ns - process->start_ns, 1);
    progress_show("Reading", earlier + part, processes->len);
}

static bool next_in_database(struct reader *reader, struct call *call)
{
    for (union table_cells row; cells_next(reader->calls, &row, &reader->error); reader->broken_calls++) {
        if (tables_make_call(reader, &row.call, call)) {
            return true;
        }
    }
    return false;
}

static bool next_in_journal(struct reader *reader, struct call *call)
{
    if (reader->journal_calls_read == reader->journal_calls->len) {
        reader->journal_calls_read = 0; /* as a query starts over */
        return false;
    }
    *call = g_array_index(reader->journal_calls, struct call, reader->journal_calls_read++);
    return true;
}

bool reader_next_call(struct reader *reader, struct call *call)
{
    if (reader->parsed->len >= TREES_MOST_SPARE) {
        reader_forget_trees(reader);
    }
    bool is_found = reader->db ? next_in_database(reader, call) : next_in_journal(reader, call);
    if (is_found && reader->shows_progress && call->id % CALLS_PER_PROGRESS == 0) {
        show_progress(reader, call->start_ns);
    }
    return is_found;
}

const char *reader_property(const struct reader *reader, const char *name)
{
    return g_hash_table_lookup(reader->properties, name);
}

const char *reader_variable(const struct reader *reader, const char *name)
{
    return g_hash_table_lookup(reader->environment, name);
}

bool reader_is_blind_to(const struct reader *reader, const char *layer)
{
    for (guint i = 0; i < reader->blind_spots->len; i++) {
        if (strcmp(g_array_index(reader->blind_spots, struct blind_spot, i).layer, layer) == 0) {
            return true;
        }
    }
    return false;
}
