/*
 * A thread's recent drafts. An iterative program makes the same calls again and again, and decoding one costs
 * several times what copying it does. A site's calls that differ only in where their buffers lie share a
 * draft.
 */
#ifndef P2PTRACE_DRAFTS_H
#define P2PTRACE_DRAFTS_H

#include "interpose/base/memory.h"
#include "interpose/recorder/shortcut.h"

enum {
    DRAFT_SLOTS = 255,
    DRAFT_INDEX_BITS = 11,
    DRAFT_MOST_BUFFERS = 3,
    SAVED_DRAFT_WORDS = 41
};

struct saved_buffer {
    size_t argument; /* its offset in the frame */
    uint64_t address;
};

struct saved_draft {
    _Alignas(CACHE_LINE) struct shortcut base;
    bool is_progress;
    uint64_t kinds_era; /* in which its buffers' kinds hold */
    struct saved_buffer buffers[DRAFT_MOST_BUFFERS];
    uint64_t record[SAVED_DRAFT_WORDS];
    uint64_t stack[KEY_STACK_WORDS];
};

struct drafts {
    struct shortcut *latest;
    size_t count;
    uint8_t index[1 << DRAFT_INDEX_BITS]; /* by a hash of the site and the arguments: a slot from 1, or 0 */
    struct saved_draft slots[DRAFT_SLOTS];
};

struct writer;

/* Works out how long a signature's drafts can be, and whether and by what they are saved. */
void drafts_plan(struct signature *signature);

/* For a thread that takes over another's. */
void drafts_clear(struct drafts *drafts);

/* Give this to drafts_save from before the call was decoded, so that a change meanwhile makes it stale. */
uint64_t drafts_epoch(void);

/* The next two are for a call whose signature saves drafts, which is inside no other and cannot fold. */
void drafts_save(struct drafts *drafts, const struct call *call, struct way_in way, uint64_t epoch);

/* Begins it from an equal call's draft, and fills in the frame. False if there is none. */
bool drafts_begin(struct writer *writer, const struct site_use *use, struct way_in way,
                  struct entry_frame *frame, struct frame_registers caller);

/* The same for any call, if it comes from the site expected next. Gives the function to go on to, or null. */
void *drafts_begin_expected(struct writer *writer, uint32_t stub, struct entry_frame *frame);

/* For an API, after a change to anything that its `describe` looks up, such as what a handle stands for. */
void drafts_forget_all(void);

#endif
