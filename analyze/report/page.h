/* The report: one HTML page that needs no other file, and has no script. */
#ifndef P2PTRACE_ANALYZE_PAGE_H
#define P2PTRACE_ANALYZE_PAGE_H

#include "analyze/report/dossier.h"

#include <stdio.h>

struct contents {
    const struct dossier *runs[2]; /* the second may be null */
    const struct diff *diff;       /* null unless there are two, and both have calls */
    const char *source_root;       /* as source_root_resolve gives it; null for no excerpts */
};

void page_print(FILE *out, const struct contents *contents);

#endif
