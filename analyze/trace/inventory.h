/* Which processes a launch folder holds, found on all cores and without converting any journal's calls. */
#ifndef P2PTRACE_ANALYZE_INVENTORY_H
#define P2PTRACE_ANALYZE_INVENTORY_H

#include "analyze/trace/trace.h"

/* Adds to the trace's processes and to what it misses. */
bool inventory_add_folder(struct trace *trace, const char *folder, GError **error);

#endif
