/* An open file of a trace, and its processes. Any thread may open one. */
#ifndef P2PTRACE_ANALYZE_TRACE_FILE_H
#define P2PTRACE_ANALYZE_TRACE_FILE_H

#include "analyze/trace/process.h"

/* Zeroed while it is closed. */
struct trace_file {
    sqlite3 *db;
    GArray *processes; /* never empty */
};

/*
 * The process's other file stands in for a journal that is gone, or a database that is damaged. Errors leave
 * out the path.
 */
bool trace_file_open(struct trace_file *file, const char *path, enum store_extent extent, GError **error);

/* The whole of a file that was listed earlier. */
bool trace_file_reopen(struct trace_file *file, const char *path, GError **error);

void trace_file_close(struct trace_file *file);

static inline const struct process *trace_file_first(const struct trace_file *file)
{
    return &g_array_index(file->processes, struct process, 0);
}

/* Whether it is a journal that its process has replaced with a database, by exiting. */
bool trace_file_is_superseded(const char *path);

typedef struct trace_file trace_file_handle;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trace_file_handle, trace_file_close);

#endif
