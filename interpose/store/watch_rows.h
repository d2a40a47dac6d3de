/* The watchdog's tables: watch and sample. */
#ifndef P2PTRACE_STORE_WATCH_ROWS_H
#define P2PTRACE_STORE_WATCH_ROWS_H

#include "interpose/store/reader.h"

void watch_rows_write(struct reader *reader);

#endif
