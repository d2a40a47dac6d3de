/* Loads the rows that a process's calls refer to into its reader. */
#ifndef P2PTRACE_ANALYZE_TABLES_H
#define P2PTRACE_ANALYZE_TABLES_H

#include "analyze/trace/reader.h"

/* Sets reader.error on failure. */
bool tables_load(struct reader *reader);

/* The module whose id is in that column, or null. */
struct module *column_module(const struct reader *reader, sqlite3_stmt *row, int column);

#endif
