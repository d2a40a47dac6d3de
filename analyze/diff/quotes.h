/* The few calls that are shown, in full. They come from a second pass over the process. */
#ifndef P2PTRACE_ANALYZE_DIFF_QUOTES_H
#define P2PTRACE_ANALYZE_DIFF_QUOTES_H

#include "analyze/diff/fields.h"
#include "analyze/diff/script.h"

struct quotation {
    int64_t call;
    int depth;
    const char *name;
    const char *library; /* that made it; null for the executable */
    uint64_t hash;
    bool has_failed;
    bool is_stuck;
    bool is_poll;
    struct place place;
    GArray *fields; /* empty if the process has changed since the first pass */
    const char *object_parameters[SORTS];
    char *object_origins[SORTS]; /* where each object was made; null if that is not known */
    GPtrArray *inner;            /* the calls made inside it; this and the state are null unless asked for */
    GArray *state;               /* of struct field */
};

struct quotations {
    GHashTable *by_call;
    GHashTable *by_site; /* those that stand for all the calls from a site */
    int64_t last_call;
};

void quotations_init(struct quotations *quotations);
void quotations_clear(struct quotations *quotations);

/* Each returns a quotation that the next reading will complete. */
struct quotation *quotations_want(struct quotations *quotations, const struct step *step, bool in_depth);
struct quotation *quotations_want_site(struct quotations *quotations, const struct source *source);

void quotations_read(struct quotations *quotations, struct trace *trace, struct process *process,
                     bool across_ranks);

#endif
