#include "analyze/trace/database.h"

#include "analyze/base/text.h"
#include "analyze/trace/salvage.h"
#include "include/schema.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LONGEST_VALUE = 16 << 20,
    LONGEST_STATEMENT = 1 << 16,
    MOST_STEPS_UNCHECKED = 1 << 18, /* of SQLite's machine, for one statement */
    MOST_COMPRESSION = 64,          /* by a file system; a file that takes up still less is mostly holes */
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

static int interrupt(void *unused __attribute__((unused)))
{
    return 1;
}

/* A view or a virtual table under the name of one of our tables could run a query that never ends. */
static void distrust(sqlite3 *db)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_drop_modules(db, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_limit(db, SQLITE_LIMIT_SQL_LENGTH, LONGEST_STATEMENT);
    sqlite3_progress_handler(db, MOST_STEPS_UNCHECKED, interrupt, NULL);
    /* Nothing is written. This is what has SQLite open a file that is shorter than its header says. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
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
static GQueue spares;
static GMutex spares_lock;

static sqlite3 *take_spare(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spares_lock);
    return g_queue_pop_head(&spares);
}

/* An unnamed database stays in memory while it is small, and leaves nothing behind. */
static bool open_temporary(sqlite3 **db, GError **error)
{
    if ((*db = take_spare())) {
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

static void check_definition(sqlite3_stmt *row, void *is_ours)
{
    static const char ours[] = SCHEMA_TABLES SCHEMA_WATCH_TABLES(TABLE) SCHEMA_VIEWS;
    const char *sql = (const char *)sqlite3_column_text(row, 0);
    const char *found = sql && g_str_has_prefix(sql, "CREATE ") ? strstr(ours, sql) : NULL;
    *(bool *)is_ours &= found && found[strlen(sql)] == ';';
}

/* Anything else in it, such as an index or a generated column, would take part in our queries. */
static bool has_our_schema(sqlite3 *db)
{
    bool is_ours = true;
    return database_each_row(db, "SELECT sql FROM sqlite_master", 0, check_definition, &is_ours, NULL) &&
           is_ours;
}

static void read_verdict(sqlite3_stmt *row, void *is_sound)
{
    *(bool *)is_sound = g_strcmp0((const char *)sqlite3_column_text(row, 0), "ok") == 0;
}

/* This also proves that no page is reached twice, so that the file's size bounds what it yields. */
static bool has_sound_pages(sqlite3 *db)
{
    bool is_sound = false;
    return database_each_row(db, "PRAGMA quick_check(1)", 0, read_verdict, &is_sound, NULL) && is_sound;
}

/* SQLite fills up a last page with zeros, and says nothing. */
static bool ends_within_a_page(sqlite3 *db, const struct stat *status)
{
    int64_t page_bytes = 0;
    database_each_row(db, "PRAGMA page_size", 0, read_number, &page_bytes, NULL);
    return page_bytes <= 0 || status->st_size % page_bytes != 0;
}

/* An outline reads too little to be worth a check of every page, and is kept to a few steps instead. */
static bool load_database(const char *path, const struct stat *status, enum store_extent extent, sqlite3 **db,
                          GError **error)
{
    g_autoptr(sqlite3) source = NULL;
    if (!open_file(path, &source, error)) {
        return false;
    }
    bool is_ours = has_our_schema(source);
    bool is_damaged = ends_within_a_page(source, status);
    if (extent == STORE_WHOLE || !is_ours || is_damaged) {
        sqlite3_progress_handler(source, 0, NULL, NULL);
        is_damaged = is_damaged || (is_ours && !has_sound_pages(source));
    }
    if (is_ours && !is_damaged) {
        *db = g_steal_pointer(&source);
        return true;
    }
    if (!open_temporary(db, error)) {
        return false;
    }
    int64_t bytes = MIN(status->st_size, status->st_blocks * S_BLKSIZE * MOST_COMPRESSION + LONGEST_VALUE);
    return salvage_copy(&(struct salvage){source, *db, bytes, is_damaged}, error);
}

static bool check_regular_file(const char *path, struct stat *status, GError **error)
{
    if (stat(path, status) != 0) {
        return set_error(error, "%s", g_strerror(errno));
    }
    if (!S_ISREG(status->st_mode)) {
        return set_error(error, "not a regular file");
    }
    return status->st_size > 0 || set_error(error, "the file is empty");
}

sqlite3 *database_open(const char *path, enum store_extent extent, GError **error)
{
    g_autoptr(sqlite3) db = NULL;
    struct stat status;
    bool is_journal = g_str_has_suffix(path, STORE_JOURNAL_SUFFIX);
    if (!check_regular_file(path, &status, error) ||
        !(is_journal ? load_journal(path, extent, &db, error)
                     : load_database(path, &status, extent, &db, error))) {
        return NULL;
    }
    return g_steal_pointer(&db);
}

void database_close(sqlite3 *db)
{
    bool is_temporary = !sqlite3_get_autocommit(db);
    if (is_temporary && sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL) == SQLITE_OK) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spares_lock);
        g_queue_push_head(&spares, db);
    } else {
        sqlite3_close(db);
    }
}

const char *column_name(sqlite3_stmt *row, int column)
{
    return g_intern_string((const char *)sqlite3_column_text(row, column));
}
