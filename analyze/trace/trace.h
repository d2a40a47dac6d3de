/* One launch: which processes it has, where they are stored, and what is missing. */
#ifndef P2PTRACE_ANALYZE_TRACE_H
#define P2PTRACE_ANALYZE_TRACE_H

#include "analyze/symbols/symbols.h"
#include "analyze/trace/file.h"
#include "analyze/trace/recurrence.h"

struct trace {
    char *path;         /* the launch folder, or the one file */
    GArray *processes;  /* of struct process, by job and then by rank; never empty */
    GPtrArray *missing; /* a sentence for each file that is unreadable and each job that lacks ranks */
    int launch_count;   /* above 1 if the launcher's id recurred */
    bool several_jobs;
    int64_t start_ns;
    struct symbols *symbols;

    /* A few files are open at a time, however many ranks there are. */
    struct trace_file file; /* the latest visited */
    struct pipeline *ahead; /* those after it, while processes are visited in order */
    guint next_in_order;
};

/* The path is a P2PTRACE_DIR, a launch folder or a file. recurrence.h explains the launch's number. */
struct trace *trace_open(const char *path, int launch, GError **error);
void trace_close(struct trace *trace);

typedef struct trace trace_handle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trace_handle, trace_close);

/* Adds to trace.missing, and returns the sentence. */
const char *trace_add_unreadable(struct trace *trace, const char *path, const char *reason);

/* After a process has been read: adds its damage and its error, if any, to trace.missing. Returns the
 * sentence for the error, or null. */
const char *trace_end_visit(struct trace *trace, const struct process *process, const GError *error);

static inline struct process *trace_process(const struct trace *trace, guint index)
{
    return &g_array_index(trace->processes, struct process, index);
}

/* The index past the last process of the job that the process at `first` belongs to. */
guint trace_job_end(const struct trace *trace, guint first);

/* The job's id if ranks need it to be told apart, else null. */
const char *trace_job_label(const struct trace *trace, const struct process *process);

#endif
