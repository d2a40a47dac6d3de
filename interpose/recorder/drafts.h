/*
 * A thread's recent drafts. An iterative program makes the same calls again and again, and decoding one costs
 * several times what copying it does. Calls that differ only in where their buffers lie share a draft.
 */
#ifndef P2PTRACE_DRAFTS_H
#define P2PTRACE_DRAFTS_H

#include "interpose/recorder/call.h"

enum {
    DRAFT_SLOT_BITS = 7,
    DRAFT_MOST_ARGUMENTS = 12,
    DRAFT_MOST_WORDS = 36
};

struct saved_draft {
    const struct signature *signature; /* null while the slot is empty */
    uint64_t epoch;
    uint64_t memo;
    uint32_t words; /* after the record's header */
    uint32_t reserved;
    uint64_t arguments[DRAFT_MOST_ARGUMENTS];
    uint64_t content[DRAFT_MOST_WORDS];
};

struct drafts {
    struct saved_draft slots[1 << DRAFT_SLOT_BITS];
};

/* Whether a signature's drafts can be saved: all that it reads is passed by value. */
bool drafts_suit(const struct signature *signature);

/* Fills in the call's draft if an equal one is saved, and gives null. Otherwise gives the slot to save it in.
 */
struct saved_draft *drafts_recall(struct drafts *drafts, struct call *call);
void drafts_save(struct saved_draft *slot, const struct call *call);

/* For an API, after a change to anything that its `describe` looks up, such as what a handle stands for. */
void drafts_forget_all(void);

#endif
