#include "interpose/recorder/sites.h"

#include "interpose/base/lock.h"
#include "interpose/base/memory.h"
#include "interpose/journal/facts.h"

/* Both lists only grow, at the front, so they are read without the lock. */
struct site {
    struct site *next;
    const struct origin *origin;
    struct site_use *uses;
    uint32_t id;
    bool has_failed;
};

/* For all threads together. Past that, they share a use of each further site. */
enum {
    MOST_OWN_USES = 16384
};

static PROCESS_LOCAL size_t own_uses;

static struct site *find_site(const struct stack *stack, const struct origin *origin)
{
    struct site *site = __atomic_load_n(&stack->sites, __ATOMIC_ACQUIRE);
    while (site != NULL && site->origin != origin) {
        site = site->next;
    }
    return site;
}

static struct site *add_site(struct stack *stack, const struct origin *origin)
{
    const struct journal_site draft = {.signature = origin->signature->id,
                                       .stack = stack->id,
                                       .symbol = origin->symbol,
                                       .route = origin->route,
                                       .language = origin->language};
    const struct journal_site *fact = fact_add(FACT_SITE, &draft, sizeof draft);
    struct site *site = fact == NULL ? NULL : memory_allocate(sizeof *site);
    if (site != NULL) {
        *site = (struct site){.next = stack->sites, .origin = origin, .id = fact->fact.id};
        __atomic_store_n(&stack->sites, site, __ATOMIC_RELEASE);
    }
    return site;
}

static struct site_use *find_use(const struct site *site, const struct site_cache *owner)
{
    struct site_use *shared = NULL;
    struct site_use *use = site == NULL ? NULL : __atomic_load_n(&site->uses, __ATOMIC_ACQUIRE);
    for (; use != NULL && use->owner != owner; use = use->next) {
        shared = use->owner == NULL ? use : shared;
    }
    return use != NULL ? use : shared;
}

static struct site_use *add_use(const struct site_cache *owner, const struct stack *stack, struct site *site)
{
    /* Threads at one site would otherwise count on one cache line. */
    size_t gap = owner != NULL && site->uses != NULL ? CACHE_LINE : 0;
    struct journal_tally *tally =
        fact_begin(FACT_TALLY, sizeof *tally + gap, owner != NULL ? FACT_OPTIONAL : FACT_ESSENTIAL);
    if (tally == NULL) {
        return NULL;
    }
    tally->site = site->id;
    fact_commit(&tally->fact);
    struct site_use *use = memory_allocate(sizeof *use);
    if (use != NULL) {
        *use = (struct site_use){.next = site->uses,
                                 .owner = owner,
                                 .origin = site->origin,
                                 .stack = stack,
                                 .site = site,
                                 .tally = tally,
                                 .site_id = site->id,
                                 .probed_bytes = (uint32_t)((uintptr_t)stack->rules - (uintptr_t)stack)};
        __atomic_store_n(&site->uses, use, __ATOMIC_RELEASE);
    }
    return use;
}

static struct site_use *unwind_and_find(struct site_cache *cache, const struct origin *origin,
                                        struct frame_registers caller, struct readable *memory)
{
    struct stack *stack = stacks_find(caller, memory, cache->scratch);
    struct site_use *use = stack == NULL ? NULL : find_use(find_site(stack, origin), cache);
    if (stack == NULL || use != NULL) {
        return use;
    }
    lock_acquire();
    struct site *site = find_site(stack, origin);
    if (site != NULL || (site = add_site(stack, origin)) != NULL) {
        use = find_use(site, cache);
        if (use == NULL && own_uses < MOST_OWN_USES) {
            own_uses++;
            use = add_use(cache, stack, site);
        }
        use = use != NULL ? use : add_use(NULL, stack, site);
    }
    lock_release();
    return use;
}

struct site_use *sites_find_anew(struct site_cache *cache, const struct origin *origin,
                                 struct frame_registers caller, struct readable *memory)
{
    size_t slot = (caller.ip + (caller.sp << 16)) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SITE_CACHE_BITS);
    struct site_use *use = cache->recent[slot];
    if (use == NULL || use->origin != origin || !stack_unwinds_alike(use->stack, caller, memory)) {
        use = cache->recent[slot] = unwind_and_find(cache, origin, caller, memory);
    }
    if (sites_probe(use, origin, caller, memory)) {
        site_tree_add(&cache->tree, use, caller, memory->stack);
    }
    return use;
}

static void prefetch(const struct site_use *use)
{
    __builtin_prefetch(use->successor);
    __builtin_prefetch(use->tally, 1);
    for (size_t at = 0; at < use->probed_bytes; at += CACHE_LINE) {
        __builtin_prefetch((const char *)use->stack + at);
    }
}

/*
 * Each step of a search would wait for memory. Nearly always, a site follows the one that it followed last
 * time, so that one is fetched while the program runs.
 */
const struct site_use *sites_find_among_many(struct site_cache *cache, const struct origin *origin,
                                             struct frame_registers caller, struct readable *memory)
{
    struct site_use *latest = cache->latest;
    struct site_use *use = latest == NULL ? NULL : latest->successor;
    if (!sites_probe(use, origin, caller, memory)) {
        use = sites_find_in_tree(cache, origin, caller, memory);
        if (latest != NULL) {
            latest->successor = use;
        }
    }
    cache->latest = use != NULL && use->owner == cache ? use : NULL;
    if (cache->latest != NULL && use->successor != NULL && use->successor != use) {
        prefetch(use->successor);
    }
    return use;
}

bool sites_count_failure(const struct site_use *use)
{
    sites_tally(use, &use->tally->failures, 1);
    return !__atomic_exchange_n(&use->site->has_failed, true, __ATOMIC_RELAXED);
}
