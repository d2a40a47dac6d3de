#include "analyze/trace/database.h"

#include "analyze/base/text.h"
#include "include/schema.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    LONGEST_VALUE = 16 << 20
};

bool database_fail(sqlite3 *db, GError **error)
{
    return set_error(error, "damaged: %s", sqlite3_errmsg(db));
}

bool database_each_row(sqlite3 *db, const char *sql, int64_t key, row_handler *handle, void *data,
                       GError **error)
{
    g_autoptr(sqlite3_stmt) row = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &row, NULL) != SQLITE_OK) {
        return database_fail(db, error);
    }
    if (sqlite3_bind_parameter_count(row) > 0) {
        sqlite3_bind_int64(row, 1, key);
    }
    int status = SQLITE_OK;
    while ((status = sqlite3_step(row)) == SQLITE_ROW) {
        handle(row, data);
    }
    return status == SQLITE_DONE || database_fail(db, error);
}

static void read_number(sqlite3_stmt *row, void *number)
{
    *(int64_t *)number = sqlite3_column_int64(row, 0);
}

bool database_is_merged(sqlite3 *db)
{
    int64_t found = 0;
    database_each_row(db, "SELECT 1 FROM property WHERE process = ?1 AND name = '" PROPERTY_MERGED "'",
                      LAUNCH_PROPERTIES, read_number, &found, NULL);
    return found != 0;
}

/* A view or a virtual table under the name of one of our tables could run a query that never ends. */
static void distrust(sqlite3 *db)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_drop_modules(db, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_exec(db, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
}

static bool check_format(sqlite3 *db, GError **error)
{
    int64_t application = 0;
    int64_t version = 0;
    if (!database_each_row(db, "PRAGMA application_id", 0, read_number, &application, NULL) ||
        !database_each_row(db, "PRAGMA user_version", 0, read_number, &version, NULL)) {
        return sqlite3_errcode(db) == SQLITE_NOTADB
                   ? set_error(error, "not a p2ptrace trace, or a damaged one")
                   : database_fail(db, error);
    }
    if (application != SCHEMA_APPLICATION_ID) {
        g_set_error_literal(error, ANALYZE_ERROR, ERROR_FOREIGN, "a database, but not a p2ptrace trace");
        return false;
    }
    if (version > SCHEMA_VERSION) {
        return set_error(error, "written in format %d by a newer p2ptrace; this one reads format %d",
                         (int)version, SCHEMA_VERSION);
    }
    if (version == 1) {
        return sqlite3_exec(db, "PRAGMA temp_store = MEMORY;" SCHEMA_WATCH_TABLES(TEMP TABLE), NULL, NULL,
                            NULL) == SQLITE_OK ||
               database_fail(db, error);
    }
    return version == SCHEMA_VERSION || set_error(error, "damaged: there is no format %d", (int)version);
}

/* Immutable, so that SQLite takes no lock and looks for no files beside it. */
static bool open_file(const char *path, sqlite3 **db, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    g_autofree char *uri = g_strconcat("file:", path[0] == '/' ? "" : "./", escaped, "?immutable=1", NULL);
    if (sqlite3_open_v2(uri, db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK) {
        return set_error(error, "%s", g_strerror(sqlite3_system_errno(*db)));
    }
    distrust(*db);
    return check_format(*db, error);
}

/* Databases that have held a journal, and are empty again: making the schema costs more than a small journal.
 */
static GAsyncQueue *spares(void)
{
    static GAsyncQueue *queue;
    if (g_once_init_enter(&queue)) {
        /* cppcheck-suppress leakNoVarFunctionCall ; it lasts as long as the program */
        g_once_init_leave(&queue, g_async_queue_new());
    }
    return queue;
}

/* An unnamed database stays in memory while it is small, and leaves nothing behind. */
static bool open_temporary(sqlite3 **db, GError **error)
{
    if ((*db = g_async_queue_try_pop(spares()))) {
        return true;
    }
    struct store_error cause;
    if (sqlite3_open_v2("", db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        return set_error(error, "no temporary database: %s", sqlite3_errmsg(*db));
    }
    return store_create_schema(*db, &cause) || set_error(error, "%s", cause.text);
}

static bool load_journal(const char *path, enum store_extent extent, sqlite3 **db, GError **error)
{
    struct store_error cause;
    return open_temporary(db, error) &&
           (store_load_journal(path, *db, extent, &cause) || set_error(error, "%s", cause.text));
}

static bool check_regular_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return set_error(error, "%s", g_strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        return set_error(error, "not a regular file");
    }
    return status.st_size > 0 || set_error(error, "the file is empty");
}

sqlite3 *database_open(const char *path, enum store_extent extent, GError **error)
{
    g_autoptr(sqlite3) db = NULL;
    bool is_journal = g_str_has_suffix(path, STORE_JOURNAL_SUFFIX);
    if (!check_regular_file(path, error) ||
        !(is_journal ? load_journal(path, extent, &db, error) : open_file(path, &db, error))) {
        return NULL;
    }
    return g_steal_pointer(&db);
}

void database_close(sqlite3 *db)
{
    bool holds_journal = !sqlite3_get_autocommit(db);
    if (holds_journal && sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL) == SQLITE_OK) {
        g_async_queue_push(spares(), db);
    } else {
        sqlite3_close(db);
    }
}

bool column_is_null(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL;
}

const char *column_name(sqlite3_stmt *row, int column)
{
    return g_intern_string((const char *)sqlite3_column_text(row, column));
}

const char *column_name_or(sqlite3_stmt *row, int column, const char *fallback)
{
    const char *name = column_name(row, column);
    return name ? name : fallback;
}

int64_t column_time(sqlite3_stmt *row, int column)
{
    int64_t time = sqlite3_column_int64(row, column);
    return CLAMP(time, 0, INT64_C(3) << 60);
}

int64_t column_count(sqlite3_stmt *row, int column)
{
    int64_t count = sqlite3_column_int64(row, column);
    return CLAMP(count, 0, INT64_C(1) << 40);
}
