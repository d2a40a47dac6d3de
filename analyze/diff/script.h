/* All that is kept of a process while the other is read: a few words for each call. */
#ifndef P2PTRACE_ANALYZE_SCRIPT_H
#define P2PTRACE_ANALYZE_SCRIPT_H

#include "analyze/diff/objects.h"
#include "analyze/diff/setup.h"
#include "analyze/model/origins.h"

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
    STEP_PICKED = 1 << 3,    /* and its stream on which of several was free */
    STEP_BETWEEN_POLLS = 1 << 4,
    STEP_AFTER_POLL = 1 << 5, /* it asks after a poll, or waits for what that might have found done */
    STEP_AFTER_BATCH = 1 << 6,
    STEP_BORROWS = 1 << 7, /* shifted by a sort: another thread made that object */
};

struct step {
    int64_t call;
    int64_t start_ns;
    uint64_t hash;
    const struct source *source;
    uint32_t makers[SORTS]; /* how many calls ago each object was made; 0 if that is not known */
    uint32_t kernel_pointers;
    uint32_t thread; /* 0 is the main one */
    uint32_t flags;
    uint32_t choices; /* how often its thread has polled or chosen, this call included */
};

struct script {
    struct process process;
    GArray *steps;       /* by call */
    GHashTable *sources; /* by site */
    GArray *threads;     /* their ids */
    GArray *blind_spots;
    struct facts facts;
    GHashTable *tested_requests; /* a set of handles */
    GHashTable *given_up;        /* the names of polls that found nothing, after which a thread went on */
    GHashTable *failing;         /* the names of calls that failed */
    bool poll_found[2];          /* whether any poll did, by whether it is MPI's */
    const char *crash;           /* such as "crashed with SIGSEGV at main.c:7"; interned, or null */
    int64_t longest_ns;          /* of the calls that returned */
    bool has_disorder;           /* some step is unordered */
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

/* Whether a thread is done with what it took in the order of completion, once it makes such a call. */
static inline bool classes_end_disorder(uint32_t classes)
{
    return classes & CLASS_LIFECYCLE || (classes & CLASS_COLLECTIVE && classes & CLASS_BLOCKING);
}

/* Whether such a call only asks a question, and not one about peer access. */
bool source_only_asks(const struct source *source);

#endif
