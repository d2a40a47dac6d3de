#ifndef P2PTRACE_ANALYZE_DIFF_SETUP_H
#define P2PTRACE_ANALYZE_DIFF_SETUP_H

#include "analyze/diff/diff.h"
#include "analyze/output/columns.h"

void diff_print_setup(const struct columns *columns, const struct diff *diff);

/* " (ranks 2-3)", or nothing if these are all that were compared. */
char *diff_ranks_suffix(const struct diff *diff, const struct ranks *ranks);

#endif
