/* Reads one process: its calls in order, and their stacks on demand. */
#ifndef P2PTRACE_ANALYZE_READER_H
#define P2PTRACE_ANALYZE_READER_H

#include "analyze/symbols/place.h"
#include "analyze/trace/call.h"
#include "analyze/trace/samples.h"
#include "analyze/trace/trace.h"

/* A layer that was in use but not recorded. */
struct blind_spot {
    const char *layer;
    const char *reason;
};

struct gpu {
    const char *uuid;
    const char *pci;
    const char *name;
};

/* How many collectives, or messages for one peer and tag, were begun on a live communicator. */
struct counter {
    uint64_t comm;
    const char *kind;
    int peer; /* JOURNAL_NO_PEER or JOURNAL_NO_TAG for none */
    int tag;
    int64_t count;
};

struct stack {
    GArray *frames; /* of struct frame, innermost first, with inlined calls */
    struct place place;
};

struct reader {
    const struct trace *trace;
    const struct process *process;
    sqlite3 *db;         /* null for a journal, unless reader_visit_database opened it */
    GArray *blind_spots; /* of struct blind_spot */
    struct watch watch;
    GArray *counters;
    GHashTable *properties; /* these two map names to values */
    GHashTable *environment;
    GHashTable *gpus; /* by ordinal; this and the following are tables of base/table.h */
    GHashTable *modules;
    GHashTable *sites;
    GHashTable *stacks;
    GPtrArray *payloads; /* by rising id */
    GStringChunk *texts; /* of the payloads */
    GPtrArray *parsed;
    bool is_merged; /* so its frames have their symbols already */
    bool shows_progress;
    sqlite3_stmt *calls; /* these two are a database's */
    sqlite3_stmt *frames;
    GArray *journal_calls; /* of struct call */
    guint journal_calls_read;
    GHashTable *journal_stacks; /* without their symbols */
    int64_t broken_calls;       /* skipped, because they refer to rows that do not exist */
    GError *error;
};

/* For reader_visit. Loads all but the calls, on any thread; a failure is left in reader.error. */
struct reader *reader_load(sqlite3 *db, const struct process *process);
/* The same for a journal, calls included, which also describes its process. Null on failure. */
struct reader *reader_load_journal(const char *path, struct process *process);
void reader_free(struct reader *reader);
/* Frees a reader whose calls have been read, and returns what went wrong, if anything. */
GError *reader_finish(struct reader *reader);

/* Parsed arguments belong to the thread that asked for them, which calls this before another takes over. */
void reader_forget_trees(const struct reader *reader);

typedef void reader_visitor(struct reader *reader, void *data);

/*
 * Opens a reader for the visitor, on an element of trace.processes, which is updated if it is still running.
 * If the process turns out to be unreadable, wholly or in part, returns the sentence that says so, which is
 * also added to trace.missing. Otherwise returns null.
 */
const char *reader_visit(struct trace *trace, struct process *process, reader_visitor *visitor, void *data);

/* The same, more slowly, for a visitor that needs reader.db. A trace is visited in one way or the other. */
const char *reader_visit_database(struct trace *trace, struct process *process, reader_visitor *visitor,
                                  void *data);

/* The next call, by start time: a call comes before those made inside it. */
bool reader_next_call(struct reader *reader, struct call *call);

/* Never null: a site without a stack has one with no frames. */
const struct stack *reader_stack(struct reader *reader, const struct site *site);
const struct stack *reader_sample_stack(struct reader *reader, const struct sample *sample);

/* Interned, or null if the process has no such row. */
const char *reader_property(const struct reader *reader, const char *name);
const char *reader_variable(const struct reader *reader, const char *name);
bool reader_is_blind_to(const struct reader *reader, const char *layer);

#endif
