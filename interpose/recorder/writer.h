/* What a thread records with. When the thread ends, its writer goes to the next one that starts. */
#ifndef P2PTRACE_WRITER_H
#define P2PTRACE_WRITER_H

#include "interpose/base/memory.h"
#include "interpose/journal/blocks.h"
#include "interpose/journal/clock.h"
#include "interpose/recorder/arrivals.h"
#include "interpose/recorder/buffer_kinds.h"
#include "interpose/recorder/capture.h"
#include "interpose/recorder/drafts.h"
#include "interpose/recorder/poll_shortcuts.h"
#include "interpose/recorder/polls.h"
#include "interpose/recorder/sites.h"

#include <sys/param.h>

struct writer {
    struct block *block;
    size_t depth;
    uint64_t last_start;
    uint64_t last_token;
    struct poll_shortcut *taken; /* by the one open call, which is not among `calls` until writer_settle */
    int *errno_location;
    uint32_t thread;
    struct address_range stack;
    struct readable memory;
    struct poll_run polls;
    struct writer *next_idle;
    struct call calls[JOURNAL_MAX_DEPTH]; /* those open, outermost first */
    struct site_cache sites;
    struct poll_shortcut poll_shortcuts[POLL_RUN_LENGTH];
    struct buffer_kinds kinds;
    uint64_t draft[JOURNAL_BLOCK_WORDS];
    struct arrivals arrivals;
    struct drafts drafts;
};

/* A forked child's thread still has its parent's writer, which the epoch gives away. */
struct writer_claim {
    struct writer *writer;
    uint64_t epoch;
};

extern THREAD_LOCAL struct writer_claim writer_claim;
extern uint64_t writer_epoch;

/* This thread's, or null if it has none yet. */
static inline struct writer *writer_current(void)
{
    return writer_claim.epoch == __atomic_load_n(&writer_epoch, __ATOMIC_RELAXED) ? writer_claim.writer
                                                                                  : NULL;
}

/* Null when memory has run out. */
struct writer *writer_acquire(void);

/* Moves on to a block with room for so many words, and is false if there is none. */
bool writer_next_block(struct writer *writer, size_t words);

static inline uint64_t writer_next_start(struct writer *writer)
{
    uint64_t now = clock_now();
    return writer->last_start = MAX(now, writer->last_start + 1);
}

/* Makes the draft at the end of the thread's block a call that starts now. */
static inline void writer_commit(struct writer *writer, struct call *call)
{
    struct block *block = writer->block;
    struct journal_call *record = call->record;
    const size_t words = record->words;
    for (size_t i = call->filled; i < words; i++) {
        record->values[i - JOURNAL_CALL_WORDS] = 0;
    }
    block->last_start = record->start = writer_next_start(writer);
    block_commit(block, words);
    call->block = block;
    block->open_calls++;
}

/* The same for a copy of a draft or record that lies elsewhere. False if the journal has no room. */
bool writer_append(struct writer *writer, struct call *call);

/* Where a draft is sure to fit, it is made in its final place, unless a folded poll must go there first. */
static inline void *writer_place_for_draft(struct writer *writer, const struct call *call)
{
    bool fits = block_room(writer->block) >= call->signature->most_words;
    return fits && (call->parent == NULL || !call->parent->is_folded) ? block_end(writer->block)
                                                                      : writer->draft;
}

static inline void writer_finish_draft(struct call *call)
{
    capture_prepare(call);
    call->capacity = MIN(call->filled + call->reserved, JOURNAL_BLOCK_WORDS);
    call->record->words = (uint16_t)call->capacity;
}

/* Puts a finished draft on record, wherever it was made. False if the journal has no room. */
__attribute__((always_inline)) static inline bool writer_put(struct writer *writer, struct call *call)
{
    if ((void *)call->record == writer->draft) {
        return writer_append(writer, call);
    }
    if (block_room(writer->block) < call->capacity) {
        /* Its results need another block, and this one can be reused at once. */
        call->record = memcpy(writer->draft, call->record, call->filled * JOURNAL_WORD_BYTES);
        return writer_append(writer, call);
    }
    writer_commit(writer, call);
    return true;
}

/* Gives the folded polls among the open calls records of their own, because they are no mere repeats. */
bool writer_unfold(struct writer *writer);

/* With no call open. */
void writer_give_back_block(struct writer *writer);

/* Makes the next of the writer's calls count as open, and returns its token. */
static inline uint64_t writer_open_call(struct writer *writer, struct call *call)
{
    call->token = ++writer->last_token * JOURNAL_MAX_DEPTH + writer->depth++;
    return call->token;
}

/* Must come before any use of the writer's open calls. */
static inline void writer_settle(struct writer *writer)
{
    if (__builtin_expect(writer->taken != NULL, 0)) {
        writer->calls[0] = writer->taken->base.call;
        writer->calls[0].block->open_calls++;
        writer->taken = NULL;
    }
}

/* A block is not reused while a call in it is open. */
static inline void writer_unpin(const struct writer *writer, struct block *block)
{
    if (--block->open_calls == 0 && block != writer->block) {
        blocks_retire(block);
    }
}

/* Ends the open calls from `depth` on, which an exception, a longjmp or the thread's end has left. */
void writer_unwind_to(struct writer *writer, size_t depth);

#endif
