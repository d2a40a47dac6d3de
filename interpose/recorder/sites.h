/* A site is one entry point called from one stack. Each thread keeps its own totals for it. */
#ifndef P2PTRACE_SITES_H
#define P2PTRACE_SITES_H

#include "interpose/recorder/signature.h"
#include "interpose/recorder/site_tree.h"

/* An entry point, as the journal describes it. The numbers are texts. */
struct origin {
    const struct signature *signature;
    uint32_t symbol;
    uint32_t route;
    uint32_t language;
};

/* One cache line. */
struct site_use {
    struct site_use *next;
    const struct site_cache *owner; /* null if shared, once there is no room for a tally for each thread */
    const struct origin *origin;
    const struct stack *stack;
    struct site *site;
    struct journal_tally *tally;
    struct site_use *successor; /* the owner's next site, last time */
    uint32_t site_id;
    uint32_t probed_bytes; /* of the stack's own memory */
};

enum {
    SITE_CACHE_BITS = 9,
    SITES_THAT_STAY_CACHED = 128 /* by the processor, beside a program's own data */
};

/* A thread's sites. */
struct site_cache {
    struct map tree;
    struct site_use *latest;                       /* once there are many */
    struct site_use *recent[1 << SITE_CACHE_BITS]; /* for those whose frames vary in size */
    struct stack_step scratch[JOURNAL_MAX_FRAMES];
};

struct site_use *sites_find_anew(struct site_cache *cache, const struct origin *origin,
                                 struct frame_registers caller, struct readable *memory);
const struct site_use *sites_find_among_many(struct site_cache *cache, const struct origin *origin,
                                             struct frame_registers caller, struct readable *memory);

static inline bool sites_probe(const struct site_use *use, const struct origin *origin,
                               struct frame_registers caller, const struct readable *memory)
{
    return use != NULL && use->origin == origin && stack_is_fixed(use->stack, caller.sp, memory) &&
           stack_matches_fixed(use->stack, caller);
}

static inline struct site_use *sites_find_in_tree(struct site_cache *cache, const struct origin *origin,
                                                  struct frame_registers caller, struct readable *memory)
{
    struct site_use *use = site_tree_guess(&cache->tree, origin, caller, memory->stack);
    return sites_probe(use, origin, caller, memory) ? use : sites_find_anew(cache, origin, caller, memory);
}

/* Null when the journal has no room for a new site. */
static inline const struct site_use *sites_find(struct site_cache *cache, const struct origin *origin,
                                                struct frame_registers caller, struct readable *memory)
{
    return cache->tree.count > SITES_THAT_STAY_CACHED ? sites_find_among_many(cache, origin, caller, memory)
                                                      : sites_find_in_tree(cache, origin, caller, memory);
}

static inline void sites_tally(const struct site_use *use, uint64_t *total, uint64_t amount)
{
    if (use->owner != NULL) {
        *total += amount;
    } else {
        __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
    }
}

/* Counts a failure, and is true for the site's first. */
bool sites_count_failure(const struct site_use *use);

#endif
