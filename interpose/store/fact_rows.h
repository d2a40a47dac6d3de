/* Every table that comes from the journal's facts and header. */
#ifndef P2PTRACE_STORE_FACT_ROWS_H
#define P2PTRACE_STORE_FACT_ROWS_H

#include "interpose/store/call_rows.h"

/* `digest` is SQL_NULL when the process writes its own database. */
void fact_rows_write(const struct reader *reader, struct call_totals written, int64_t digest);

/* `*insert` starts as null, and is the caller's to finalize. */
void fact_rows_write_frames(const struct reader *reader, sqlite3_stmt **insert, int64_t stack,
                            const uint64_t *frames, size_t count);

#endif
