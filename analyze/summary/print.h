#ifndef P2PTRACE_ANALYZE_SUMMARY_PRINT_H
#define P2PTRACE_ANALYZE_SUMMARY_PRINT_H

#include "analyze/summary/summary.h"

#include <stdio.h>

struct summary_printer {
    FILE *out;
    bool everything; /* and not only what fits a screen */
};

void summaries_print_text(const struct summary_printer *printer, const GPtrArray *summaries,
                          const struct trace *trace);
void summaries_print_json(FILE *out, const GPtrArray *summaries, const struct trace *trace);

/* The parts of the text that are about nodes. */
void summary_print_gpus(const struct summary_printer *printer, const struct summary *summary);
void summary_print_peers(const struct summary_printer *printer, const struct summary *summary);

guint summary_limit(const struct summary_printer *printer, guint screenful);

/* As in "0-3,8". To be freed, like the next. */
char *summary_ranks(const struct ranks *ranks);
char *summary_bytes(int64_t bytes);

#endif
