/* Reads processes on all cores, and hands over what was made of each in their order. */
#ifndef P2PTRACE_ANALYZE_DIGEST_H
#define P2PTRACE_ANALYZE_DIGEST_H

#include "analyze/trace/reader.h"

struct digester {
    /* On any thread, beside other processes' `make` and `take`. It never returns null. */
    void *(*make)(struct reader *reader, const void *data);
    /* On the caller's thread. It frees the digest. */
    void (*take)(void *digest, void *data);
    GDestroyNotify discard; /* for a digest that is not taken */
    bool needs_reader;      /* which then stays open until the digest is gone */
};

/* As reader_visit, for that range of trace.processes. */
void digest_processes(struct trace *trace, guint first, guint end, const struct digester *digester,
                      void *data);

#endif
