/* How the calls of one rank differ, or of several whose differences are alike. */
#ifndef P2PTRACE_ANALYZE_STORY_H
#define P2PTRACE_ANALYZE_STORY_H

#include "analyze/diff/quotes.h"
#include "analyze/diff/rows.h"

/* One row of calls, or a run of rows that are only counted. */
struct line {
    enum relation relation;
    const struct quotation *calls[SIDES]; /* both null for a run */
    int64_t count;
    int64_t threads[SIDES];
    uint32_t lane;
};

/* One thing, as each side has it. The texts belong to the quotations. */
struct contrast {
    enum field_kind kind;
    const char *name;
    const char *values[SIDES]; /* null where it is absent */
    bool differs;
};

enum divergence_kind {
    DIVERGENCE_NONE,
    DIVERGENCE_ARGUMENT,
    DIVERGENCE_BUFFER,
    DIVERGENCE_DEVICE,
    DIVERGENCE_RESULT,
    DIVERGENCE_NEVER_RETURNED,
    DIVERGENCE_OTHER_CALL,
    DIVERGENCE_ONE_SIDED,
    DIVERGENCE_ENDED, /* one side's record stops, outside any call */
    DIVERGENCE_TOTAL, /* only the totals show it, because calls were dropped */
};

struct divergence {
    enum divergence_kind kind;
    char *message;
    const struct quotation *calls[SIDES]; /* either may be null */
    bool differs_in_object[SORTS];
    bool is_swap;
    int64_t time_ns;   /* by B's clock */
    GArray *contrasts; /* what differs in the call; these three arrays are null without a kind */
    GArray *inside;    /* of struct line */
    GArray *state;
};

struct story {
    struct ranks ranks;
    int shown_ranks[SIDES]; /* whose calls are quoted */
    struct divergence first;
    struct divergence failure; /* the first call that fails or hangs on one side only, if that comes later */
    GArray *lines;
    const char *crash; /* if only one side does: how */
    enum side crashed;
    bool has_threads;
    bool only_asks; /* all that differs is which questions are asked */
    int64_t differences;
    int64_t calls_before; /* the first line */
    uint64_t plot;        /* equal for ranks with the same story */
    struct quotations quotations[SIDES];
};

/* The first of two steps: it says which calls are wanted. */
struct story *story_outline(const struct pairing *pairing, const GArray *rows, bool everything);
/* And once their quotations are read. */
void story_finish(struct story *story);
void story_free(void *data);

/* The parts of those. */
void excerpt_build(struct story *story, const struct pairing *pairing, const GArray *rows, guint lead_row,
                   bool everything);
void story_find_unlisted_divergence(struct story *story, const struct pairing *pairing, const GArray *rows);
void divergence_explain(struct divergence *divergence);
void divergence_clear(struct divergence *divergence);

/* The fields in which two calls of one function differ, as an array of struct contrast. */
GArray *contrast_calls(const struct quotation *a, const struct quotation *b);

#endif
