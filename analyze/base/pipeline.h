/* Does numbered pieces of work on all cores, a little ahead of one thread that takes the results in order. */
#ifndef P2PTRACE_ANALYZE_PIPELINE_H
#define P2PTRACE_ANALYZE_PIPELINE_H

#include <glib.h>

enum {
    PIPELINE_MOST_THREADS = 32,
    PIPELINE_MOST_AHEAD = 4 * PIPELINE_MOST_THREADS,
    PIPELINE_MOST_BYTES = 768 << 20, /* of pieces begun and not taken; a larger piece is done alone */
};

struct pipeline_work {
    /* These two run on any thread. The first estimates the memory that a piece needs. */
    size_t (*weigh)(guint index, void *data);
    void *(*make)(guint index, void *data); /* never returns null */
    GDestroyNotify discard;                 /* for results that are never taken */
    void *data;
};

struct pipeline *pipeline_start(const struct pipeline_work *work, guint first, guint end);

/* The next result, or null after the last. */
void *pipeline_take(struct pipeline *pipeline);

/* Waits for the pieces that have begun, and begins no more. */
void pipeline_stop(struct pipeline *pipeline);

typedef struct pipeline pipeline_handle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pipeline_handle, pipeline_stop);

#endif
