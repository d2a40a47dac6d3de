/*
 * Guesses a thread's site from a few words of the live stack. In a framework, hundreds of stacks end in one
 * small function, so a return address says little: each fork of the tree names a frame in which they differ.
 */
#ifndef P2PTRACE_SITE_TREE_H
#define P2PTRACE_SITE_TREE_H

#include "interpose/base/map.h"
#include "interpose/stack/stacks.h"

struct origin;
struct site_use;

struct site_fork {
    uint32_t slot;
    uint32_t level;
    const struct stack *example; /* all stacks beneath are like it, up to that level */
};

/* A branch is a site_use, or a site_fork with this bit set. */
enum {
    SITE_TREE_FORK = 1
};

static inline uint64_t site_tree_key(uintptr_t parent, uintptr_t word)
{
    return word + parent * UINT64_C(0xd6e8feb86659fd93);
}

/* With the stack's depth, which tells most apart already, and is the same on each thread that takes a writer.
 */
static inline uint64_t site_tree_root(const struct origin *origin, struct frame_registers caller,
                                      struct address_range in_use)
{
    return site_tree_key((uintptr_t)origin + ((in_use.start + in_use.size - caller.sp) << 32), caller.ip);
}

/* Null, or a site whose origin and stack are still to be checked. */
static inline struct site_use *site_tree_guess(const struct map *tree, const struct origin *origin,
                                               struct frame_registers caller, struct address_range in_use)
{
    uintptr_t branch = map_get(tree, site_tree_root(origin, caller, in_use));
    while (branch & SITE_TREE_FORK) {
        const uint32_t slot = ((const struct site_fork *)(branch - SITE_TREE_FORK))->slot;
        if (!range_holds(in_use, caller.sp + slot, sizeof(uintptr_t))) {
            return NULL;
        }
        branch = map_get(tree, site_tree_key(branch, probes_word(caller.sp, slot)));
    }
    return (struct site_use *)branch;
}

/* For the site of the live stack, whose probes match. Does nothing once the trees have had their memory. */
void site_tree_add(struct map *tree, const struct site_use *use, struct frame_registers caller,
                   struct address_range in_use);

#endif
