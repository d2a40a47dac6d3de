/* One process's collectives, in order, until its turn comes to be lined up with the others. */
#ifndef P2PTRACE_ANALYZE_TURNS_H
#define P2PTRACE_ANALYZE_TURNS_H

#include "analyze/model/blocks.h"
#include "analyze/model/collectives.h"
#include "analyze/model/quote.h"

/* One member's call. */
struct turn {
    struct collective collective;
    const struct quote *call;
    struct block
        sent; /* if that contradicts the block which the same call receives; else its size is unknown */
    bool failed;
};

/* What the rounds of a loop have in common. */
struct turn_form {
    struct channel channel;
    struct turn turn; /* not quoted yet */
    struct call call; /* the first of them */
};

struct turn_taken {
    const struct turn_form *form;
    int64_t call_id;
    int64_t number; /* 0 if the call gave its number back */
};

struct turns {
    GArray *taken;
    GPtrArray *forms;
    GHashTable *by_payload; /* the latest form of each */
};

void turns_init(void *turns);
void turns_clear(void *turns);
void turns_observe(struct turns *turns, const struct model *model, const struct call *call);

/* The channel of an MPI communicator's collectives. False for one that no other process can be in. */
bool turns_find_channel(const struct model *model, uint64_t comm_id, struct channel *channel);

#endif
