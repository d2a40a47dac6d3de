/* All that is kept of a process while the other is read: a few words for each call. */
#ifndef P2PTRACE_ANALYZE_SCRIPT_H
#define P2PTRACE_ANALYZE_SCRIPT_H

#include "analyze/diff/objects.h"
#include "analyze/diff/setup.h"
#include "analyze/model/model.h"

/* A site, and on whose account it calls. Strings are interned. */
struct source {
    int64_t site;
    const char *name;
    enum api api;
    uint32_t classes;
    int64_t calls; /* dropped ones included */
    enum origin origin;
    const char *library; /* its stem; null for the executable */
    const char *build_id;
    bool is_inner;  /* a driver call inside one of the runtime's */
    bool is_helper; /* a library at work by itself, with none of the program on the stack */
};

enum step_flag {
    STEP_FAILED = 1 << 0,
    STEP_STUCK = 1 << 1,     /* it never returned, or was still polling at the end */
    STEP_UNORDERED = 1 << 2, /* its place may depend on which request or message came first */
};

struct step {
    int64_t call;
    int64_t start_ns;
    uint64_t hash;
    const struct source *source;
    uint32_t makers[SORTS]; /* how many calls ago this thread made each object; 0 if that is not known */
    uint32_t kernel_pointers;
    uint32_t thread; /* 0 is the main one */
    uint32_t flags;
};

struct script {
    struct process process;
    GArray *steps;       /* by call */
    GHashTable *sources; /* by site */
    GArray *threads;     /* their ids */
    GArray *blind_spots;
    struct facts facts;
    bool lacks_runtime;
    int64_t call_count;
};

/* Returns false if the process is unreadable, which trace.missing then says. Clear the script either way. */
bool script_read(struct script *script, struct trace *trace, struct process *process, bool across_ranks);
void script_clear(struct script *script);

/* The index of a call's first step, or of the next one after it. */
guint script_find(const struct script *script, int64_t call);

static inline const struct step *script_step(const struct script *script, guint index)
{
    return &g_array_index(script->steps, struct step, index);
}

/* Names whoever adds a call. In the executable, only the CUDA runtime does. */
static inline const char *library_or_runtime(const char *library)
{
    return library ? library : g_intern_static_string("the CUDA runtime");
}

/* Whether such a call only asks a question, and not one about peer access. */
bool source_only_asks(const struct source *source);

#endif
