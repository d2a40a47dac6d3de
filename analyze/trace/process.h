/* What a trace says about a process as a whole. All strings are interned. */
#ifndef P2PTRACE_ANALYZE_PROCESS_H
#define P2PTRACE_ANALYZE_PROCESS_H

#include "analyze/trace/database.h"

struct process {
    const char *path; /* the database or journal that holds it */
    int64_t id;       /* within that file */
    int64_t first_call;
    int64_t last_call; /* its calls' ids lie within these bounds */

    const char *launch; /* its folder's name when it ran */
    const char *job;    /* this and the next are null without a launcher */
    const char *launcher;
    const char *host;
    const char *boot_id;
    const char *executable;
    const char *command; /* a JSON array; empty for a journal until it is visited */
    int64_t pid;
    int64_t parent_pid;
    int64_t birth;
    int64_t pid_namespace; /* 0 if unknown */
    int rank;
    int world_size;    /* 0 unless MPI said */
    int launcher_size; /* 0 unless the launcher said */
    int launcher_rank; /* this and the next are -1 unless the launcher said */
    int local_rank;    /* on its node */

    int64_t start_ns;
    int64_t last_ns; /* the last sign of life of any kind */
    int64_t exit_ns; /* 0 unless it went through exit */
    int exit_code;
    bool replaced;  /* it went on as another traced program, through exec */
    bool recovered; /* from a journal, not written at exit */

    int64_t dropped_calls;
    int64_t gap_start_ns;
    int64_t gap_end_ns;
    int64_t lost_facts;
    int64_t damaged_records;
    int64_t journal_digest; /* if recovered */
};

/* Where a call can be found again, once its reader is closed. Zeroed memory marks none. */
struct call_mark {
    const struct process *process; /* an element of trace.processes */
    int64_t id;
    const char *name; /* a process that is still running may have given the id to another call since */
};

enum liveness {
    LIVENESS_UNKNOWN, /* it ran on another host, or out of our sight */
    LIVENESS_ALIVE,
    LIVENESS_DEAD,
};

/* Every process in a database, as an array of struct process; null after an error or if there is none. */
GArray *processes_read(sqlite3 *db, const char *path, GError **error);

/* Reads a journal with no database, and gives `take` its other rows. Without one, reads only the outline. */
bool process_read_journal(struct process *process, const char *path, row_taker *take, void *taker);

/* A process that is still running has moved on since it was listed. */
void process_update(struct process *process, const struct process *now);

/* A table key for a pid as this process sees it. Ranks in containers of their own all have the same pids. */
int64_t process_pid_key(const struct process *process, int64_t pid);

enum liveness process_liveness(const struct process *process);

/* Whether it is on this node, and a signal or a debugger holds it. */
bool process_is_stopped(const struct process *process);

/* Whether calls that began between these times may be missing from the trace. */
bool process_may_lack_calls(const struct process *process, int64_t from_ns, int64_t to_ns);

#endif
