/* The words of the buffer table. Any other value is "unknown". */
#ifndef P2PTRACE_STORE_BUFFER_NAMES_H
#define P2PTRACE_STORE_BUFFER_NAMES_H

#include "include/call_table.h"
#include "include/journal.h"

const char *memory_kind_name(enum journal_memory_kind kind);
const char *buffer_access_name(enum buffer_access access);

#endif
