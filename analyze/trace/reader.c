#include "analyze/trace/reader.h"

#include "analyze/base/progress.h"
#include "analyze/base/table.h"
#include "analyze/trace/tables.h"

#include <string.h>

enum {
    /* Few, because a million calls can all differ, and memory that is freed soon is the quickest to reuse. */
    MOST_PARSED = 32,
    CALLS_PER_PROGRESS = 4096,
    TEXT_CHUNK_BYTES = 1 << 15,
};

static void forget_trees(void *data)
{
    struct payload *payload = data;
    json_decref(g_steal_pointer(&payload->args));
    json_decref(g_steal_pointer(&payload->details));
}

static void free_payload(void *data)
{
    struct payload *payload = data;
    g_free(payload->buffers);
    g_free(payload);
}

static void free_stack(void *data)
{
    struct stack *stack = data;
    g_array_unref(stack->frames);
    g_free(stack);
}

static bool prepare(struct reader *reader, sqlite3_stmt **statement, const char *sql)
{
    if (sqlite3_prepare_v2(reader->db, sql, -1, statement, NULL) != SQLITE_OK) {
        return database_fail(reader->db, &reader->error);
    }
    sqlite3_bind_int64(*statement, 1, reader->process->id);
    return true;
}

static bool prepare_queries(struct reader *reader)
{
    return prepare(reader, &reader->frames,
                   "SELECT module, offset, inlined, function, file, line FROM frame"
                   " WHERE process = ?1 AND stack = ?2 ORDER BY level") &&

           prepare(
               reader, &reader->calls,
               "SELECT id, parent, depth, thread, site, payload, repeats, start_ns, end_ns, superseded_ns,"
               " sequence FROM call WHERE process = ?1 AND id BETWEEN ?2 AND ?3 ORDER BY id") &&
           sqlite3_bind_int64(reader->calls, 2, reader->process->first_call) == SQLITE_OK &&
           sqlite3_bind_int64(reader->calls, 3, reader->process->last_call) == SQLITE_OK;
}

void reader_free(struct reader *reader)
{
    sqlite3_finalize(reader->calls);
    sqlite3_finalize(reader->frames);
    g_hash_table_unref(reader->stacks);
    g_ptr_array_unref(reader->parsed);
    g_hash_table_unref(reader->payloads);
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

struct reader *reader_load(sqlite3 *db, const struct process *process)
{
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){
        .process = process,
        .db = db,
        .is_merged = database_is_merged(db),
        .blind_spots = g_array_new(FALSE, FALSE, sizeof(struct blind_spot)),
        .watch.samples = g_array_new(FALSE, FALSE, sizeof(struct sample)),
        .counters = g_array_new(FALSE, FALSE, sizeof(struct counter)),
        .properties = g_hash_table_new(g_str_hash, g_str_equal),
        .environment = g_hash_table_new(g_str_hash, g_str_equal),
        .gpus = table_new(g_free),
        .modules = table_new(g_free),
        .sites = table_new(g_free),
        .payloads = table_new(free_payload),
        .texts = g_string_chunk_new(TEXT_CHUNK_BYTES),
        .stacks = table_new(free_stack),
        .parsed = g_ptr_array_new_with_free_func(forget_trees),
    };
    if (tables_load(reader)) {
        prepare_queries(reader);
    }
    return reader;
}

static bool step(struct reader *reader, sqlite3_stmt *statement)
{
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE && !reader->error) {
        database_fail(reader->db, &reader->error);
    }
    return status == SQLITE_ROW;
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

bool reader_next_call(struct reader *reader, struct call *call)
{
    sqlite3_stmt *row = reader->calls;
    if (reader->parsed->len > MOST_PARSED) {
        g_ptr_array_set_size(reader->parsed, 0);
    }
    while (step(reader, row)) {
        *call = (struct call){
            .id = sqlite3_column_int64(row, 0),
            .parent = sqlite3_column_int64(row, 1),
            .depth = sqlite3_column_int(row, 2),
            .thread = sqlite3_column_int64(row, 3),
            .site = table_get(reader->sites, sqlite3_column_int64(row, 4)),
            .payload = table_get(reader->payloads, sqlite3_column_int64(row, 5)),
            .repeats = column_count(row, 6),
            .sequence = column_count(row, 10),
            .start_ns = column_time(row, 7),
            .finished = !column_is_null(row, 8),
            .end_ns = column_time(row, 8),
            .superseded_ns = column_time(row, 9),
        };
        if (call->id % CALLS_PER_PROGRESS == 0) {
            show_progress(reader, call->start_ns);
        }
        if (call->site && call->payload && call->depth >= 0) {
            if (call->payload->unwound) {
                call->finished = true;
                call->end_ns = call->start_ns;
            }
            return true;
        }
        reader->broken_calls++;
    }
    return false;
}

static void read_frame(const struct reader *reader, sqlite3_stmt *row, GArray *frames)
{
    struct module *module = column_module(reader, row, 0);
    struct frame frame = {.offset = (uint64_t)sqlite3_column_int64(row, 1)};
    if (module && !reader->is_merged) {
        symbols_resolve(reader->trace->symbols, module, frame.offset, frames);
        return;
    }
    if (module) {
        frame.module = module->path;
        frame.module_note = module->note;
        frame.module_id = module->id;
    }
    frame.inlined = sqlite3_column_int(row, 2) != 0;
    frame.function = column_name(row, 3);
    frame.file = column_name(row, 4);
    frame.line = frame.file ? sqlite3_column_int(row, 5) : 0;
    g_array_append_val(frames, frame);
}

static const struct stack *load_stack(struct reader *reader, int64_t id)
{
    struct stack *stack = table_get(reader->stacks, id);
    if (stack) {
        return stack;
    }
    stack = g_new0(struct stack, 1);
    stack->frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
    sqlite3_bind_int64(reader->frames, 2, id);
    while (step(reader, reader->frames)) {
        read_frame(reader, reader->frames, stack->frames);
    }
    sqlite3_reset(reader->frames);
    stack->place = place_of_stack((const void *)stack->frames->data, stack->frames->len);
    table_set(reader->stacks, id, stack);
    return stack;
}

const struct stack *reader_stack(struct reader *reader, const struct site *site)
{
    return load_stack(reader, site->has_stack ? site->stack : INT64_MIN);
}

const struct stack *reader_sample_stack(struct reader *reader, const struct sample *sample)
{
    return load_stack(reader, sample->has_stack ? sample->stack : INT64_MIN);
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
