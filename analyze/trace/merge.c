#include "analyze/trace/merge.h"

#include "analyze/base/table.h"
#include "analyze/base/text.h"
#include "analyze/trace/reader.h"
#include "include/version.h"
#include "interpose/store/store.h"

struct merger {
    sqlite3 *target;
    GError *error;   /* in writing; one in reading goes to the reader */
    int64_t process; /* the new id of the process being copied */
    int64_t next_call;
    int64_t first_call; /* of that process, in the source and in the target */
    int64_t first_new_call;
};

static void note_failure(struct merger *merger)
{
    if (!merger->error) {
        set_error(&merger->error, "%s", sqlite3_errmsg(merger->target));
    }
}

static sqlite3_stmt *prepare(struct merger *merger, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(merger->target, sql, -1, &statement, NULL) != SQLITE_OK) {
        note_failure(merger);
    }
    return statement;
}

/* A row that breaks a constraint can only come from a damaged source, and is left out. */
static void execute(struct merger *merger, sqlite3_stmt *statement)
{
    int status = merger->error ? SQLITE_DONE : sqlite3_step(statement);
    if (status != SQLITE_DONE && status != SQLITE_CONSTRAINT) {
        note_failure(merger);
    }
    sqlite3_reset(statement);
}

static void execute_sql(struct merger *merger, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = prepare(merger, sql);
    execute(merger, statement);
}

struct table_copy {
    struct merger *merger;
    sqlite3_stmt *insert;
    int process_column;
    bool is_call;
};

/* Shifting keeps the order of the ids, and each child's link to its parent. */
static int64_t renumber_call(const struct merger *merger, int64_t id)
{
    return (int64_t)((uint64_t)id - (uint64_t)merger->first_call + (uint64_t)merger->first_new_call);
}

static void renumber_call_row(struct merger *merger, sqlite3_stmt *row, sqlite3_stmt *insert)
{
    enum {
        ID = 0,
        PARENT = 2
    };
    if (merger->next_call == merger->first_new_call) {
        merger->first_call = sqlite3_column_int64(row, ID);
    }
    int64_t id = renumber_call(merger, sqlite3_column_int64(row, ID));
    sqlite3_bind_int64(insert, ID + 1, id);
    if (sqlite3_column_type(row, PARENT) != SQLITE_NULL) {
        sqlite3_bind_int64(insert, PARENT + 1, renumber_call(merger, sqlite3_column_int64(row, PARENT)));
    }
    merger->next_call = (int64_t)((uint64_t)id + 1);
}

static void copy_row(sqlite3_stmt *row, void *data)
{
    struct table_copy *copy = data;
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        sqlite3_bind_value(copy->insert, i + 1, sqlite3_column_value(row, i));
    }
    sqlite3_bind_int64(copy->insert, copy->process_column + 1, copy->merger->process);
    if (copy->is_call) {
        renumber_call_row(copy->merger, row, copy->insert);
    }
    execute(copy->merger, copy->insert);
}

/* The columns come from the target, whose schema is ours, so a new one is copied without a change here. */
static void copy_table(struct merger *merger, struct reader *reader, const char *table)
{
    const char *key = g_str_equal(table, "process") ? "id" : "process";
    struct table_copy copy = {.merger = merger, .is_call = g_str_equal(table, "call")};
    g_autofree char *everything = g_strdup_printf("SELECT * FROM %s", table);
    g_autoptr(sqlite3_stmt) layout = prepare(merger, everything);
    g_autoptr(GString) select = g_string_new("SELECT ");
    g_autoptr(GString) insert = g_string_new(NULL);
    g_string_printf(insert, "INSERT INTO %s VALUES(", table);
    for (int i = 0; i < sqlite3_column_count(layout); i++) {
        g_string_append_printf(select, "%s%s", i ? ", " : "", sqlite3_column_name(layout, i));
        g_string_append(insert, i ? ", ?" : "?");
        if (g_str_equal(sqlite3_column_name(layout, i), key)) {
            copy.process_column = i;
        }
    }
    g_string_append_c(insert, ')');
    g_string_append_printf(select, " FROM %s WHERE %s = ?1", table, key);
    if (copy.is_call) {
        g_string_append_printf(select,
                               " AND id BETWEEN %" G_GINT64_FORMAT " AND %" G_GINT64_FORMAT " ORDER BY id",
                               reader->process->first_call, reader->process->last_call);
    }
    copy.insert = prepare(merger, insert->str);
    if (!merger->error && !reader->error) {
        database_each_row(reader->db, select->str, reader->process->id, copy_row, &copy, &reader->error);
    }
    sqlite3_finalize(copy.insert);
}

static void bind_if(sqlite3_stmt *statement, int index, bool known, int64_t number)
{
    if (known) {
        sqlite3_bind_int64(statement, index, number);
    } else {
        sqlite3_bind_null(statement, index);
    }
}

static void bind_line(sqlite3_stmt *statement, int index, const struct frame *frame)
{
    sqlite3_bind_text(statement, index, frame->file, -1, SQLITE_STATIC);
    bind_if(statement, index + 1, frame->line != 0, frame->line);
}

/* ?1 is the process. */
static sqlite3_stmt *prepare_for_process(struct merger *merger, const char *sql)
{
    sqlite3_stmt *statement = prepare(merger, sql);
    sqlite3_bind_int64(statement, 1, merger->process);
    return statement;
}

static void write_frames(struct merger *merger, sqlite3_stmt *insert, int64_t id, const struct stack *stack)
{
    sqlite3_bind_int64(insert, 2, id);
    for (guint level = 0; level < stack->frames->len; level++) {
        const struct frame *frame = &g_array_index(stack->frames, struct frame, level);
        sqlite3_bind_int64(insert, 3, level);
        bind_if(insert, 4, frame->module != NULL, frame->module_id);
        sqlite3_bind_int64(insert, 5, (int64_t)frame->offset);
        sqlite3_bind_int(insert, 6, frame->inlined);
        sqlite3_bind_text(insert, 7, frame->function, -1, SQLITE_STATIC);
        bind_line(insert, 8, frame);
        execute(merger, insert);
    }
}

static void load_sample_stack(sqlite3_stmt *row, void *reader)
{
    reader_stack(reader, &(struct site){.has_stack = true, .stack = sqlite3_column_int64(row, 0)});
}

static void write_symbols(struct merger *merger, struct reader *reader)
{
    g_autoptr(sqlite3_stmt) set_site = prepare_for_process(
        merger,
        "UPDATE site SET file = ?3, line = ?4, language = CASE WHEN ?5 THEN 'fortran' ELSE language END"
        " WHERE process = ?1 AND id = ?2");
    g_autoptr(sqlite3_stmt) add_frame = prepare_for_process(
        merger, "INSERT INTO frame(process, stack, level, module, offset, inlined, function, file, line)"
                " VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)");
    g_autoptr(sqlite3_stmt) set_note =
        prepare_for_process(merger, "UPDATE module SET note = ?3 WHERE process = ?1 AND id = ?2");
    GHashTableIter iterator;
    void *key = NULL;
    void *value = NULL;

    for (g_hash_table_iter_init(&iterator, reader->sites); g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct site *site = value;
        const struct place *place = &reader_stack(reader, site)->place;
        sqlite3_bind_int64(set_site, 2, site->id);
        bind_line(set_site, 3, &place->frame);
        sqlite3_bind_int(set_site, 5,
                         module_is_fortran_binding(site->module) ||
                             (place->caller.fortran && !module_is_vendors(site->module)));
        execute(merger, set_site);
    }
    if (!reader->error) {
        g_autoptr(GError) error = NULL;
        if (!database_each_row(reader->db, "SELECT stack FROM sample WHERE process = ?1 AND stack NOT NULL",
                               reader->process->id, load_sample_stack, reader, &error) &&
            !reader->error) {
            reader->error = g_steal_pointer(&error);
        }
    }
    for (g_hash_table_iter_init(&iterator, reader->stacks);
         g_hash_table_iter_next(&iterator, &key, &value);) {
        write_frames(merger, add_frame, (int64_t)key, value);
    }
    for (g_hash_table_iter_init(&iterator, reader->modules);
         g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct module *module = value;
        sqlite3_bind_int64(set_note, 2, module->id);
        sqlite3_bind_text(set_note, 3, module->note, -1, SQLITE_STATIC);
        execute(merger, set_note);
    }
}

static void merge_process(struct reader *reader, void *data)
{
    /* All but frame, which is written anew. */
    static const char *const tables[] = {"process", "property", "environment", "blind_spot", "gpu",
                                         "module",  "site",     "payload",     "buffer",     "counter",
                                         "watch",   "sample",   "call"};
    struct merger *merger = data;
    merger->process++;
    merger->first_new_call = merger->next_call;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        copy_table(merger, reader, tables[i]);
    }
    write_symbols(merger, reader);
}

static void write_launch_properties(struct merger *merger, const struct trace *trace)
{
    merger->process = LAUNCH_PROPERTIES;
    g_autoptr(sqlite3_stmt) insert = prepare_for_process(merger, "INSERT INTO property VALUES(?, ?, ?)");
    sqlite3_bind_text(insert, 2, PROPERTY_MERGED, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 3, P2PTRACE_VERSION, -1, SQLITE_STATIC);
    execute(merger, insert);
    for (guint i = 0; i < trace->missing->len; i++) {
        sqlite3_bind_text(insert, 2, g_strdup_printf(PROPERTY_MISSING "%06u", i), -1, g_free);
        sqlite3_bind_text(insert, 3, trace->missing->pdata[i], -1, SQLITE_STATIC);
        execute(merger, insert);
    }
}

bool trace_merge(struct trace *trace, sqlite3 *target, GError **error)
{
    struct store_error cause;
    if (!store_create_schema(target, &cause)) {
        return set_error(error, "%s", cause.text);
    }
    struct merger merger = {.target = target, .next_call = 1};
    execute_sql(&merger, "BEGIN");
    for (guint i = 0; i < trace->processes->len && !merger.error; i++) {
        reader_visit_database(trace, &g_array_index(trace->processes, struct process, i), merge_process,
                              &merger);
    }
    if (merger.process == 0 && !merger.error) {
        set_error(&merger.error, "%s", (const char *)trace->missing->pdata[trace->missing->len - 1]);
    }
    write_launch_properties(&merger, trace);
    execute_sql(&merger, "COMMIT");
    if (merger.error) {
        g_propagate_error(error, merger.error);
        return false;
    }
    return true;
}
