/* The values in a row, whether it comes from a database or straight from a journal. None can be trusted. */
#ifndef P2PTRACE_ANALYZE_CELLS_H
#define P2PTRACE_ANALYZE_CELLS_H

#include "analyze/trace/database.h"

/* "SELECT columns", more columns, "FROM table", and the rest. Null after an error. */
sqlite3_stmt *cells_select(sqlite3 *db, enum row_table table, const char *more, const char *rest,
                           GError **error);

/* Steps such a query. False after the last row, and after an error, which is set unless there is one. */
bool cells_next(sqlite3_stmt *query, union table_cells *row, GError **error);

static inline bool cell_is_null(struct cell cell)
{
    return cell.type == CELL_NULL;
}

/* 0 for NULL. */
static inline int64_t cell_number(struct cell cell)
{
    return cell.type == CELL_NUMBER ? cell.number
           : cell.type == CELL_TEXT ? g_ascii_strtoll(cell.text, NULL, 10)
                                    : 0;
}

static inline int cell_int_or(struct cell cell, int fallback)
{
    return cell_is_null(cell) ? fallback : (int)cell_number(cell);
}

/* Cut to a range in which it can be added to another. */
static inline int64_t cell_time(struct cell cell)
{
    int64_t time = cell_number(cell);
    return CLAMP(time, 0, INT64_C(3) << 60);
}

/* Cut to a range in which sums cannot overflow. */
static inline int64_t cell_count(struct cell cell)
{
    int64_t count = cell_number(cell);
    return CLAMP(count, 0, INT64_C(1) << 40);
}

/* Null unless it holds a text. */
static inline const char *cell_text(struct cell cell)
{
    return cell.type == CELL_TEXT ? cell.text : NULL;
}

static inline bool cell_is(struct cell cell, const char *text)
{
    return cell.type == CELL_TEXT && g_str_equal(cell.text, text);
}

/* Interned, or null: for the few strings that many rows and processes repeat. */
const char *cell_name(struct cell cell);
const char *cell_name_or(struct cell cell, const char *fallback);

#endif
