#include "interpose/recorder/polls.h"

#include "interpose/journal/clock.h"
#include "interpose/recorder/sites.h"

static const struct journal_call *parent_record(const struct call *call)
{
    return call->parent == NULL ? NULL : call->parent->record;
}

void polls_add(struct poll_run *run, const struct call *call)
{
    if (run->count == POLL_RUN_LENGTH) {
        polls_end_run(run);
    }
    run->polls[run->count].record = call->record;
    run->polls[run->count].parent = parent_record(call);
    run->polls[run->count].shortcut_key = 0;
    run->count++;
}

static bool repeats(const struct call *draft, const struct journal_call *earlier)
{
    const struct journal_call *record = draft->record;
    if (earlier->site != record->site || earlier->context != record->context ||
        earlier->words != record->words || earlier->repeats == UINT32_MAX) {
        return false;
    }
    const struct signature *signature = draft->signature;
    for (size_t i = 0; i < draft->filled - JOURNAL_CALL_WORDS; i++) {
        if (earlier->values[i] != record->values[i] &&
            (i >= signature->count || signature->values[i].passing != PASS_OUT)) {
            return false;
        }
    }
    return true;
}

struct journal_call *polls_find(const struct poll_run *run, const struct call *draft)
{
    for (size_t i = run->count; i-- > 0;) {
        if (run->polls[i].parent == parent_record(draft) && repeats(draft, run->polls[i].record)) {
            return run->polls[i].record;
        }
    }
    return NULL;
}

void polls_count_repeat(const struct call *call)
{
    struct journal_call *record = call->record;
    uint64_t now = clock_now();
    if (now > record->end) {
        sites_tally(call->use, &call->use->tally->ticks, now - record->end);
        record->end = now;
    }
    record->repeats++;
}
