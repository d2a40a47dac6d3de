#include "interpose/recorder/site_tree.h"

#include "interpose/base/memory.h"
#include "interpose/recorder/sites.h"

#include <sys/param.h>

/* For all threads together. With its share of tables and forks, a key takes under 100 bytes. */
enum {
    MOST_KEYS = 16384
};

static PROCESS_LOCAL size_t keys_added;

static size_t first_difference(const struct stack *a, const struct stack *b)
{
    size_t level = 0;
    while (level < MIN(a->count, b->count) && stack_ip(a, level) == stack_ip(b, level)) {
        level++;
    }
    return level;
}

static bool has_frame_at(const struct stack *stack, size_t level, uint32_t slot)
{
    return level < stack->count && stack->probes.slots[level] == slot;
}

/* Puts `use` beside a branch whose stacks are like `other`, or in its place if no frame tells them apart. */
static void branch_off(struct map *tree, uint64_t key, const struct stack *other, const struct site_use *use)
{
    const struct stack *stack = use->stack;
    const size_t level = first_difference(stack, other);
    uintptr_t branch = (uintptr_t)use;
    struct site_fork *fork = NULL;
    if (level > 0 && level < stack->count && has_frame_at(other, level, stack->probes.slots[level]) &&
        (fork = memory_allocate(sizeof *fork)) != NULL) {
        *fork = (struct site_fork){stack->probes.slots[level], (uint32_t)level, stack};
        branch = (uintptr_t)fork + SITE_TREE_FORK;
        map_put(tree, site_tree_key(branch, stack_ip(other, level)), map_get(tree, key));
        map_put(tree, site_tree_key(branch, stack_ip(stack, level)), (uintptr_t)use);
    }
    map_put(tree, key, branch);
}

static void insert(struct map *tree, uint64_t key, const struct site_use *use)
{
    uintptr_t branch = 0;
    while ((branch = map_get(tree, key)) & SITE_TREE_FORK) {
        const struct site_fork *fork = (const struct site_fork *)(branch - SITE_TREE_FORK);
        if (first_difference(use->stack, fork->example) < fork->level ||
            !has_frame_at(use->stack, fork->level, fork->slot)) {
            branch_off(tree, key, fork->example, use);
            return;
        }
        key = site_tree_key(branch, stack_ip(use->stack, fork->level));
    }
    if (branch == 0) {
        map_put(tree, key, (uintptr_t)use);
    } else {
        branch_off(tree, key, ((const struct site_use *)branch)->stack, use);
    }
}

void site_tree_add(struct map *tree, const struct site_use *use, struct frame_registers caller,
                   struct address_range in_use)
{
    if (__atomic_load_n(&keys_added, __ATOMIC_RELAXED) < MOST_KEYS) {
        const size_t keys = tree->count;
        insert(tree, site_tree_root(use->origin, caller, in_use), use);
        __atomic_fetch_add(&keys_added, tree->count - keys, __ATOMIC_RELAXED);
    }
}
