/* Two runs, compared rank by rank. docs/diff.md says what counts as a difference. */
#ifndef P2PTRACE_ANALYZE_DIFF_H
#define P2PTRACE_ANALYZE_DIFF_H

#include "analyze/diff/story.h"

struct diff_options {
    bool across_ranks;
    int ranks[SIDES]; /* if so */
    bool everything;
};

/* A limit of the comparison. */
struct caveat {
    char *message;
    struct ranks ranks; /* empty if it is about a run as a whole */
};

/* The calls that a library makes on one side and not on the other. */
struct addition {
    enum side side;
    const char *library;
    GPtrArray *names;
    int64_t count;
    struct ranks ranks;
};

struct diff {
    struct diff_options options;
    struct trace *traces[SIDES];
    GHashTable *setup_changes;
    GPtrArray *setup;   /* those, in order */
    GPtrArray *stories; /* the one with the first divergence leads */
    GPtrArray *additions;
    GPtrArray *caveats;
    struct ranks compared; /* by A's numbers, as are all the others */
    struct ranks agreeing;
    int64_t recorded_calls[SIDES];
    int64_t uncompared_calls[SIDES];
    int64_t compared_calls;
    int64_t reordered_calls;
    int64_t differences;
};

struct diff *diff_traces(struct trace *a, struct trace *b, struct diff_options options);
void diff_free(struct diff *diff);

/* Null if the calls agree. */
const struct story *diff_lead(const struct diff *diff);

/* The parts of diff_traces. Without a rank, give NO_RANK. */
enum {
    NO_RANK = -1
};
void diff_add_caveat(struct diff *diff, int rank, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void diff_account_for(struct diff *diff, const struct pairing *pairing, const GArray *rows);

#endif
