/* Loads one process of a launch folder ahead of its turn, on any thread. */
#ifndef P2PTRACE_ANALYZE_LOADED_H
#define P2PTRACE_ANALYZE_LOADED_H

#include "analyze/trace/reader.h"

struct loaded {
    struct trace_file file; /* closed for a journal that is read with no database */
    struct process process;
    struct reader *reader; /* null for anything out of the ordinary, which is to be opened in its turn */
};

/* These fit a struct pipeline_work, and take an index into trace.processes. */
size_t loaded_weigh(guint index, void *trace);
void *loaded_new(guint index, void *trace);
void *loaded_new_database(guint index, void *trace); /* even of a journal */
void loaded_free(void *data);

#endif
