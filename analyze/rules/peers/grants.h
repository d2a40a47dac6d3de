/* Whether a GPU had been given access to another GPU's memory, which each kind of memory grants its own way.
 */
#ifndef P2PTRACE_ANALYZE_GRANTS_H
#define P2PTRACE_ANALYZE_GRANTS_H

#include "analyze/model/model.h"

/* Each value is a set of devices, a bit each. */
struct grants {
    GHashTable *pools;    /* by handle */
    GHashTable *mappings; /* by the id of the call that made one */
    uint64_t importers;   /* opening another process's memory can enable peers unseen */
};

void grants_init(struct grants *grants);
void grants_clear(struct grants *grants);

/* This and the following are for an observer. */
void grants_feed(struct grants *grants, const struct model *model, const struct call *call);

/* The allocation that holds the buffer, if the trace proves that the device has no access to it. Else null.
 */
const struct allocation *grants_find_barred(const struct grants *grants, const struct model *model,
                                            const struct call *call, int device, const struct buffer *buffer);

/* The call that would give access to it. */
const char *grants_remedy(enum allocation_source source);

#endif
