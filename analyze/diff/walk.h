/* One pass over a process's calls, with the few parts of the model that a comparison needs. */
#ifndef P2PTRACE_ANALYZE_WALK_H
#define P2PTRACE_ANALYZE_WALK_H

#include "analyze/diff/objects.h"
#include "analyze/model/peers.h"
#include "analyze/trace/reader.h"

/* What calls with the same function and payload have in common. */
struct form {
    uint64_t hash;            /* of the name and the fields */
    uint32_t kernel_pointers; /* a hash of their kinds; 0 if none is on record */
    struct handles handles;
    bool is_idle_poll; /* it found nothing, or there was nothing to find */
    bool is_choice;    /* of one request or message among several */
    bool is_batch;     /* of as many requests as happened to be complete */
};

struct walk {
    struct reader *reader;
    bool across_ranks;
    struct call call; /* the current one, which the peers and the objects have not seen yet */
    struct threads threads;
    struct devices devices;
    struct peers peers;
    struct objects objects;
    GHashTable *forms;
};

void walk_init(struct walk *walk, struct reader *reader, bool across_ranks);
void walk_clear(struct walk *walk);
bool walk_next(struct walk *walk);

/* Of the current call. */
const struct form *walk_form(struct walk *walk);

#endif
