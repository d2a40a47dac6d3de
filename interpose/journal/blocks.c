#include "interpose/journal/blocks.h"

#include "interpose/base/lock.h"
#include "interpose/base/memory.h"
#include "interpose/journal/file.h"
#include "interpose/journal/lifetimes.h"

#include <string.h>

/* The most that each may take of the journal, as divisors. The latest calls get the rest. */
enum {
    RUN_START_SHARE = 8,
    KEPT_SHARE = 4,
    VITAL_SHARE = 16, /* within KEPT_SHARE, and closed to other kept calls */
    SAMPLES_SHARE = 16,
    HELD_SHARE = 8, /* by threads that are in no call */
};

struct queue {
    struct block *first;
    struct block *last;
    size_t count;
};

/* On cache lines of its own, apart from what every call reads. */
static PROCESS_LOCAL struct {
    _Alignas(CACHE_LINE) struct queue run_start; /* full blocks that are not reused */
    struct queue reusable;                       /* the other full blocks, oldest first */
    struct queue given_back;                     /* with room for more calls */
    struct block *unused;                        /* has no data yet */
    struct block *kept;                          /* receives the calls that outlive their block */
    struct block *spare; /* the next such block: saving a block's calls must not itself need a claim */
    size_t kept_blocks;
    size_t sample_blocks;
    size_t held;
    size_t run_start_claims;
    uint64_t serial;
    bool frozen;
} pool;

static size_t share(size_t divisor)
{
    return journal_file_block_limit() / divisor;
}

static void push(struct queue *queue, struct block *block)
{
    block->next = NULL;
    *(queue->count == 0 ? &queue->first : &queue->last->next) = block;
    queue->last = block;
    queue->count++;
}

static struct block *pop(struct queue *queue)
{
    struct block *block = queue->first;
    queue->first = block->next;
    queue->count--;
    return block;
}

static struct block *assign(struct block *block, enum journal_block_kind kind)
{
    if (block != NULL) {
        *block = (struct block){.data = block->data};
        __atomic_store_n(&block->data->used, 0, __ATOMIC_RELEASE);
        __atomic_store_n(&block->data->serial, ++pool.serial, __ATOMIC_RELEASE);
        __atomic_store_n(&block->data->kind, kind, __ATOMIC_RELEASE);
    }
    return block;
}

void blocks_note_gap(uint64_t first_start, uint64_t last_start)
{
    lock_acquire();
    if (journal_header->gap_start == 0 || first_start < journal_header->gap_start) {
        journal_header->gap_start = first_start;
    }
    if (last_start > journal_header->gap_end) {
        journal_header->gap_end = last_start;
    }
    lock_release();
}

/* Null past the last, and where the journal has been truncated and reads as zeros. */
static const struct journal_call *call_at(const struct block *block, size_t word)
{
    const struct journal_call *call = (const struct journal_call *)&block->data->words[word];
    return word < block->data->used && call->words != 0 ? call : NULL;
}

static void note_dropped(const struct block *block)
{
    const struct journal_call *first = call_at(block, 0);
    if (first != NULL) {
        blocks_note_gap(first->start, block->last_start);
    }
}

static bool make_room_to_keep(size_t words, enum lifetime_need need)
{
    bool fits = block_room(pool.kept) >= words;
    if (pool.kept_blocks + !fits > share(KEPT_SHARE) - (need == NEED_VITAL ? 0 : share(VITAL_SHARE))) {
        return false;
    }
    if (fits || pool.spare == NULL) {
        return fits;
    }
    if (pool.kept != NULL) {
        push(&pool.reusable, pool.kept);
    }
    pool.kept = assign(pool.spare, BLOCK_KEPT);
    pool.kept->has_needed_calls = true;
    pool.spare = NULL;
    pool.kept_blocks++;
    return true;
}

/* The copies are committed before the block is cleared, so a kill leaves a call twice rather than not at all.
 */
static void keep_needed_calls(const struct block *block)
{
    const struct journal_call *call = NULL;
    for (size_t word = 0; (call = call_at(block, word)) != NULL; word += call->words) {
        enum lifetime_need need =
            call->state == CALL_FAILED_FIRST ? NEED_VITAL : lifetimes_need(call, journal_header->gap_end);
        if (need == NEED_NONE) {
            continue;
        }
        struct journal_call *copy = NULL;
        if (make_room_to_keep(call->words, need)) {
            copy = memcpy(block_end(pool.kept), call, (size_t)call->words * JOURNAL_WORD_BYTES);
            block_commit(pool.kept, call->words);
        } else {
            journal_count_lost_fact();
        }
        lifetimes_move(call, copy);
    }
}

/* For a file that could not grow as planned, where the first calls would leave no room for the latest. */
static void shorten_run_start(size_t quota)
{
    struct queue start = pool.run_start;
    struct queue later = pool.reusable;
    pool.run_start = pool.reusable = (struct queue){0};
    while (start.count > 0) {
        push(pool.run_start.count < quota ? &pool.run_start : &pool.reusable, pop(&start));
    }
    while (later.count > 0) {
        push(&pool.reusable, pop(&later));
    }
    pool.run_start_claims = quota;
}

static void put_away(struct block *block)
{
    bool stays = block->is_run_start && pool.run_start.count < share(RUN_START_SHARE);
    push(stays ? &pool.run_start : &pool.reusable, block);
}

static struct block *reuse_oldest(void)
{
    size_t run_start_quota = share(RUN_START_SHARE);
    if (pool.run_start_claims > run_start_quota) {
        shorten_run_start(run_start_quota);
    }
    /* After a crowd of threads, most blocks can be waiting here half full. */
    while (pool.given_back.count > (pool.reusable.count == 0 ? 0 : share(HELD_SHARE))) {
        put_away(pop(&pool.given_back));
    }
    for (size_t tries = pool.reusable.count; tries > 0; tries--) {
        struct block *block = pop(&pool.reusable);
        if (block->data->kind == BLOCK_KEPT) {
            pool.kept_blocks--;
        } else {
            note_dropped(block);
        }
        if (block->has_needed_calls) {
            keep_needed_calls(block);
        }
        if (pool.spare != NULL) {
            return block;
        }
        pool.spare = assign(block, BLOCK_EMPTY);
    }
    return NULL;
}

static struct block *new_block(enum journal_block_kind kind)
{
    struct block *block = pool.unused != NULL ? pool.unused : memory_allocate(sizeof *block);
    if (block == NULL || (block->data = journal_file_next_block()) == NULL) {
        pool.unused = block;
        return NULL;
    }
    pool.unused = NULL;
    assign(block, kind);
    __atomic_store_n(&journal_header->blocks_in_use, journal_header->blocks_in_use + 1, __ATOMIC_RELEASE);
    return block;
}

static struct block *claim(enum journal_block_kind kind)
{
    if (pool.frozen) {
        return NULL;
    }
    if (pool.serial == 0) {
        pool.spare = new_block(BLOCK_EMPTY);
    }
    struct block *block = new_block(kind);
    return block != NULL ? block : assign(reuse_oldest(), kind);
}

/* However many threads are in calls at once, facts must still get their share. */
static bool may_hold_another(void)
{
    enum {
        HEADER_AND_SPARE = 2
    };
    size_t others = HEADER_AND_SPARE + share(RUN_START_SHARE) + BLOCKS_FACT_EIGHTHS * share(8) +
                    pool.kept_blocks + pool.sample_blocks;
    return pool.held == 0 || pool.held + others < journal_file_block_limit();
}

static struct block *claim_for_calls(size_t words)
{
    while (pool.given_back.count > 0) {
        struct block *block = pop(&pool.given_back);
        if (block_room(block) >= words) {
            return block;
        }
        put_away(block);
    }
    struct block *block = claim(BLOCK_CALLS);
    if (block != NULL && pool.run_start_claims < share(RUN_START_SHARE)) {
        block->is_run_start = true;
        pool.run_start_claims++;
    }
    return block;
}

struct block *blocks_claim_for_calls(size_t words, struct block *retired)
{
    lock_acquire();
    if (retired != NULL) {
        blocks_retire(retired);
    }
    struct block *block = may_hold_another() ? claim_for_calls(words) : NULL;
    if (block != NULL) {
        block->is_borrowed = ++pool.held > share(HELD_SHARE);
    }
    struct journal_block *upcoming = journal_file_upcoming_block();
    lock_release();
    journal_file_populate(upcoming);
    return block;
}

struct block *blocks_claim_for_facts(void)
{
    lock_acquire();
    struct block *block = claim(BLOCK_FACTS);
    lock_release();
    return block;
}

struct block *blocks_claim_for_samples(void)
{
    if (!lock_try()) {
        return NULL;
    }
    struct block *block = pool.sample_blocks < share(SAMPLES_SHARE) ? claim(BLOCK_SAMPLES) : NULL;
    pool.sample_blocks += block != NULL;
    lock_release();
    return block;
}

void blocks_retire(struct block *block)
{
    lock_acquire();
    pool.held--;
    put_away(block);
    lock_release();
}

void blocks_give_back(struct block *block)
{
    lock_acquire();
    pool.held--;
    push(&pool.given_back, block);
    lock_release();
}

void blocks_freeze(void)
{
    lock_acquire();
    pool.frozen = true;
    lock_release();
}
