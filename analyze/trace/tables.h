/* Puts a process's rows into its reader. */
#ifndef P2PTRACE_ANALYZE_TABLES_H
#define P2PTRACE_ANALYZE_TABLES_H

#include "analyze/trace/reader.h"

/* Any but the process's own. Calls and frames are kept only for a reader that has no database to ask. */
void tables_take(struct reader *reader, enum row_table table, const union table_cells *row);

/* As cells_select, with the reader's process for ?1. */
sqlite3_stmt *tables_select(struct reader *reader, enum row_table table, const char *rest);

/* From the reader's database, all but calls and frames. Sets reader.error on failure. */
bool tables_load(struct reader *reader);

/* False if the row refers to one that does not exist, or if its depth or id is negative. */
bool tables_make_call(const struct reader *reader, const struct call_cells *row, struct call *call);

/* Null if there is no such module. */
struct module *tables_module(const struct reader *reader, struct cell id);

#endif
