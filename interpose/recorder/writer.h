/* What a thread records with. When the thread ends, its writer goes to the next one that starts. */
#ifndef P2PTRACE_WRITER_H
#define P2PTRACE_WRITER_H

#include "interpose/base/memory.h"
#include "interpose/journal/blocks.h"
#include "interpose/recorder/buffer_kinds.h"
#include "interpose/recorder/drafts.h"
#include "interpose/recorder/polls.h"
#include "interpose/recorder/shortcuts.h"
#include "interpose/recorder/sites.h"

struct writer {
    struct block *block;
    size_t depth;
    uint64_t last_start;
    uint64_t last_token;
    uint32_t thread;
    struct address_range stack;
    struct readable memory;
    struct poll_run polls;
    struct writer *next_idle;
    struct call calls[JOURNAL_MAX_DEPTH]; /* those open, outermost first */
    struct site_cache sites;
    struct drafts drafts;
    struct shortcut shortcuts[POLL_RUN_LENGTH];
    struct buffer_kinds kinds;
    uint64_t draft[JOURNAL_BLOCK_WORDS];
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

/* With no call open. */
void writer_give_back_block(struct writer *writer);

/* Makes the next of the writer's calls count as open, and returns its token. */
static inline uint64_t writer_open_call(struct writer *writer, struct call *call)
{
    call->token = ++writer->last_token * JOURNAL_MAX_DEPTH + writer->depth++;
    return call->token;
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
