/* A thread's current run of fruitless polls. One that repeats an earlier one only raises that one's count. */
#ifndef P2PTRACE_POLLS_H
#define P2PTRACE_POLLS_H

#include "interpose/recorder/call.h"

/* A loop may take turns among this many different polls, those made inside others included. */
enum {
    POLL_RUN_LENGTH = 32
};

struct shortcut;

/* Every record is in the thread's current block. */
struct poll_run {
    size_t count;
    struct shortcut *latest; /* the shortcut last taken in this run, or null */
    struct {
        struct journal_call *record;
        const struct journal_call *parent;
        uint64_t shortcut_key; /* 0 unless the writer has a shortcut at the same index */
    } polls[POLL_RUN_LENGTH];
};

static inline void polls_end_run(struct poll_run *run)
{
    run->count = 0;
    run->latest = NULL;
}

/* Adds a poll that has just come back empty-handed, or a question asked between such polls. */
void polls_add(struct poll_run *run, const struct call *call);

/* The record in the run that a draft repeats, or null. */
struct journal_call *polls_find(const struct poll_run *run, const struct call *draft);

/* Opens the record of a folded call again. */
static inline void polls_reopen(const struct call *call)
{
    __atomic_store_n(&call->record->state, CALL_POLLING_AGAIN, __ATOMIC_RELEASE);
}

/* For a folded call that has come back as empty-handed as the earlier one. */
void polls_count_repeat(const struct call *call);

#endif
