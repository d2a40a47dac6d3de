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

/* A grid as in grid.h, which belongs to whoever gets it. */
struct summary_table {
    const char *title;
    GPtrArray *grid;
    const char *alignment;
};

struct summary_table summary_traffic(const struct summary *summary);
struct summary_table summary_sites(const struct summary_printer *printer, const struct summary *summary);
struct summary_table summary_threads(const struct summary_printer *printer, const struct summary *summary);

/* Sentences to free, not yet escaped. */
char *summary_describe_job(const struct summary *summary);
char *summary_describe_gpu_use(const struct summary *summary);
char *summary_describe_gap(const struct gap *gap);

/* One of the words in the legend. */
const char *summary_name_access(const struct gpu_pair *pair);
#define SUMMARY_ACCESS_LEGEND                                                                                \
    "on: enabled; can, no: the query's answer; failed: an enable failed; ?: never asked"

/* The bytes copied between its GPUs; -1 if nothing was asked, enabled or copied. */
int64_t summary_peer_activity(const struct host_node *node);

guint summary_limit(const struct summary_printer *printer, guint screenful);

/* As in "0-3,8". To be freed, like the next. */
char *summary_ranks(const struct ranks *ranks);
char *summary_bytes(int64_t bytes);

#endif
