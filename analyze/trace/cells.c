#include "analyze/trace/cells.h"

#include "analyze/base/name.h"

sqlite3_stmt *cells_select(sqlite3 *db, enum row_table table, const char *more, const char *rest,
                           GError **error)
{
    struct row_layout layout = row_layout_of(table);
    g_autofree char *sql =
        g_strconcat("SELECT ", layout.columns, more, " FROM ", layout.table, " ", rest, NULL);
    sqlite3_stmt *query = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &query, NULL) != SQLITE_OK) {
        database_fail(db, error);
    }
    return query;
}

static struct cell cell_of(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
        return (struct cell){CELL_NUMBER, .number = sqlite3_value_int64(value)};
    }
    return text_cell(type == SQLITE_NULL ? NULL : (const char *)sqlite3_value_text(value));
}

bool cells_next(sqlite3_stmt *query, union table_cells *row, GError **error)
{
    int status = sqlite3_step(query);
    if (status != SQLITE_ROW) {
        return status != SQLITE_DONE && !(error && *error) && database_fail(sqlite3_db_handle(query), error);
    }
    for (int i = 0, count = sqlite3_column_count(query); i < count; i++) {
        row->cells[i] = cell_of(sqlite3_column_value(query, i));
    }
    return true;
}

const char *cell_name(struct cell cell)
{
    return name_intern(cell_text(cell));
}

const char *cell_name_or(struct cell cell, const char *fallback)
{
    const char *name = cell_name(cell);
    return name ? name : fallback;
}
