/* A set of buffers that may overlap one another, searched by address. */
#ifndef P2PTRACE_ANALYZE_SPANS_H
#define P2PTRACE_ANALYZE_SPANS_H

#include "analyze/trace/call.h"

/* It belongs to its owner, and must not change while it is in a set. */
struct span {
    const void *owner;
    const struct buffer *buffer;
    int group; /* those of one group are all read or all written, and within a factor of two in size */
    uint64_t first;
    uint64_t last;
};

/* Its buffer is null if the call touches no byte of that one. */
struct span span_of(const struct buffer *buffer, const void *owner);

/* Whether the two meet, and either is written. */
bool spans_clash(const struct span *left, const struct span *right);

/* A tree whose keys are of struct span. */
GTree *spans_new(void);

/* Returns whether to go on. */
typedef bool span_visitor(const struct span *span, void *data);

/* Visits those that clash with `used`. */
void spans_visit_clashes(GTree *spans, const struct span *used, span_visitor *visit, void *data);

#endif
