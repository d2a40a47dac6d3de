/* Who made a call at depth 0. */
#ifndef P2PTRACE_ANALYZE_ORIGINS_H
#define P2PTRACE_ANALYZE_ORIGINS_H

#include "analyze/trace/reader.h"

enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_UNSEEN_RUNTIME, /* a driver call from a static runtime, whose own call is not on record */
    ORIGIN_LIBRARY,        /* such as cuBLAS, UCX or libgomp */
};

struct origins {
    struct reader *reader;
    GHashTable *by_site; /* the answers so far */
};

void origins_init(struct origins *origins, struct reader *reader);
void origins_clear(struct origins *origins);
enum origin origins_of_site(const struct origins *origins, const struct site *site);

#endif
