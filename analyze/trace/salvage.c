#include "analyze/trace/salvage.h"

#include "analyze/base/text.h"

enum {
    LEAST_ROW_BYTES = 4
};

/* Of PRAGMA table_xinfo. */
enum {
    COLUMN_DEFAULT = 4,
    COLUMN_HIDDEN = 6
};

static void note_computed_column(sqlite3_stmt *column, void *is_plain)
{
    if (sqlite3_column_int(column, COLUMN_HIDDEN) != 0 || sqlite3_column_bytes(column, COLUMN_DEFAULT) > 1) {
        *(bool *)is_plain = false;
    }
}

/* Whether reading it yields stored values alone, and runs nothing that the file's author wrote. */
static bool is_plain_table(sqlite3 *db, const char *table)
{
    g_autofree char *columns = g_strdup_printf("PRAGMA table_xinfo(%s)", table);
    bool is_plain = true;
    return sqlite3_table_column_metadata(db, NULL, table, NULL, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK &&
           database_each_row(db, columns, 0, note_computed_column, &is_plain, NULL) && is_plain;
}

static bool copy_row(struct salvage *salvage, sqlite3_stmt *row, sqlite3_stmt *insert)
{
    salvage->bytes_left -= LEAST_ROW_BYTES;
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        int type = sqlite3_column_type(row, i);
        sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
        salvage->bytes_left -= type == SQLITE_TEXT || type == SQLITE_BLOB ? sqlite3_column_bytes(row, i) : 0;
    }
    bool is_copied = sqlite3_step(insert) == SQLITE_DONE;
    sqlite3_reset(insert);
    return is_copied;
}

/* Returns whether it reached the last row. */
static bool copy_rows(struct salvage *salvage, const char *select, sqlite3_stmt *insert)
{
    g_autoptr(sqlite3_stmt) row = NULL;
    int status = sqlite3_prepare_v2(salvage->source, select, -1, &row, NULL);
    while (row && salvage->bytes_left > 0 && (status = sqlite3_step(row)) == SQLITE_ROW) {
        salvage->is_damaged |= !copy_row(salvage, row, insert);
    }
    return status == SQLITE_DONE;
}

/* SQLite stops at a bad page, so the rows behind it are reached from the other end. */
static bool copy_table(struct salvage *salvage, sqlite3_stmt *plan, GError **error)
{
    const char *table = column_name(plan, 0);
    if (!is_plain_table(salvage->source, table)) {
        return set_error(error, "damaged: its table '%s' is missing, or is not a plain table", table);
    }
    g_autoptr(sqlite3_stmt) insert = NULL;
    if (sqlite3_prepare_v2(salvage->target, column_name(plan, 1), -1, &insert, NULL) != SQLITE_OK) {
        return database_fail(salvage->target, error);
    }
    if (!copy_rows(salvage, column_name(plan, 2), insert)) {
        g_autofree char *backwards = g_strconcat(column_name(plan, 2), column_name(plan, 3), NULL);
        copy_rows(salvage, backwards, insert);
        salvage->is_damaged = true;
    }
    return true;
}

/* A call that has lost its name still has arguments to show. Without them it could only mislead the rules. */
static bool mend(sqlite3 *db, GError **error)
{
    static const char sql[] = "DELETE FROM call WHERE NOT EXISTS (SELECT 1 FROM payload WHERE process = "
                              "call.process AND id = payload);"
                              "INSERT OR IGNORE INTO site(process, id) SELECT process, site FROM call;"

                              "UPDATE process SET damaged_records = max(ifnull(damaged_records, 0), 0) + 1";
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(db, error);
}

bool salvage_copy(struct salvage *salvage, GError **error)
{
    /* For each of our tables: its name, an INSERT, a SELECT, and the order that reverses it. */
    static const char plans[] =
        "SELECT t.name, printf('INSERT INTO %s VALUES(%s)', t.name, group_concat('?')),"
        " printf('SELECT %s FROM %s NOT INDEXED', group_concat(c.name), t.name),"
        " ' ORDER BY ' || ifnull(group_concat(c.name || ' DESC') FILTER (WHERE c.pk), 'rowid DESC')"
        " FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        " GROUP BY t.rowid ORDER BY t.rowid";
    g_autoptr(sqlite3_stmt) plan = NULL;
    if (sqlite3_exec(salvage->target, "BEGIN", NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(salvage->target, plans, -1, &plan, NULL) != SQLITE_OK) {
        return database_fail(salvage->target, error);
    }
    while (sqlite3_step(plan) == SQLITE_ROW) {
        if (!copy_table(salvage, plan, error)) {
            return false;
        }
    }
    return !salvage->is_damaged || mend(salvage->target, error);
}
