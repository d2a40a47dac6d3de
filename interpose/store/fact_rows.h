/* Every table that comes from the journal's facts and header. */
#ifndef P2PTRACE_STORE_FACT_ROWS_H
#define P2PTRACE_STORE_FACT_ROWS_H

#include "interpose/store/call_rows.h"

/* All but the process. Modules come before the sites that refer to them. */
void fact_rows_write(const struct reader *reader);

/* `digest` is SQL_NULL when the process writes its own database. */
void fact_rows_write_process(const struct reader *reader, struct call_totals written, int64_t digest);

void fact_rows_write_frames(const struct reader *reader, int64_t stack, const uint64_t *frames, size_t count);

#endif
