/* Hands out the journal's blocks and, once it is full, decides which to reuse. */
#ifndef P2PTRACE_BLOCKS_H
#define P2PTRACE_BLOCKS_H

#include "include/journal.h"
#include "interpose/base/memory.h"

/* On a cache line of its own, since its thread writes to it at every call. */
struct block {
    _Alignas(CACHE_LINE) struct journal_block *data;
    struct block *next;
    uint64_t last_start;   /* of its latest call */
    unsigned open_calls;   /* its owner keeps it until they have all returned */
    bool has_needed_calls; /* some may have to be saved when it is reused */
    bool is_run_start;
    bool is_borrowed; /* blocks are scarce, so it is to be given back after each call */
};

enum {
    BLOCKS_FACT_EIGHTHS = 3 /* the most of the journal that facts may take */
};

/* These take the lock. A claim gives null when no block can be had. */
struct block *blocks_claim_for_calls(size_t words, struct block *retired); /* the latter may be null */
struct block *blocks_claim_for_facts(void);
struct block *blocks_claim_for_samples(void);

/* For a block of calls: when it is full, and when another thread may go on with it. */
void blocks_retire(struct block *block);
void blocks_give_back(struct block *block);

/* Widens the span of time in which calls are missing. */
void blocks_note_gap(uint64_t first_start, uint64_t last_start);

/* Stops all claims, so that what is on record stays there. */
void blocks_freeze(void);

static inline size_t block_room(const struct block *block)
{
    return block == NULL ? 0 : JOURNAL_BLOCK_WORDS - block->data->used;
}

static inline void *block_end(const struct block *block)
{
    return &block->data->words[block->data->used];
}

/* Makes what was written at block_end part of the journal. */
static inline void block_commit(const struct block *block, size_t words)
{
    __atomic_store_n(&block->data->used, block->data->used + (uint32_t)words, __ATOMIC_RELEASE);
}

#endif
