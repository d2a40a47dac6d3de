/* What record.h does when a call returns. */
#include "interpose/recorder/capture.h"
#include "interpose/recorder/effects.h"
#include "interpose/recorder/gpu.h"
#include "interpose/recorder/record.h"
#include "interpose/recorder/writer.h"
#include "interpose/watchdog/pulse.h"

#include <sys/param.h>

static bool goes_on_with_run(const struct call *call, enum outcome outcome)
{
    return call->may_repeat && (outcome == OUTCOME_FRUITLESS ||
                                (outcome == OUTCOME_SUCCESS && !call_has_class(call, CLASS_POLL)));
}

__attribute__((always_inline)) static inline uint64_t note_return(const struct call *call)
{
    struct journal_call *record = call->record;
    uint64_t now = clock_now();
    record->end = now = MAX(now, record->start);
    sites_tally(call->use, &call->use->tally->ticks, now - record->start);
    if (gpu_is_attached() && record->context == 0) {
        record->context = gpu_current_context();
    }
    if (call_class_is_progress(call->signature->row->classes)) {
        pulse_note_progress();
    }
    return now;
}

__attribute__((always_inline)) static inline enum journal_call_state
finish(struct writer *writer, struct call *call, int result, enum outcome outcome)
{
    const uint64_t now = note_return(call);
    call->record->result = result;
    capture_results(call, outcome);
    if (goes_on_with_run(call, outcome) && call->block == writer->block) {
        polls_add(&writer->polls, call);
    } else if (call->may_repeat) {
        polls_end_run(&writer->polls);
    }
    if (outcome == OUTCOME_SUCCESS && call->signature->row->effects[0].kind != OBJECT_NONE) {
        effects_apply(call, now);
    }
    if (call_has_class(call, CLASS_LIFECYCLE)) {
        stacks_refresh_modules();
    }
    if (outcome != OUTCOME_FAILURE) {
        return CALL_RETURNED;
    }
    if (!sites_count_failure(call->use)) {
        return CALL_FAILED;
    }
    call->block->has_needed_calls = true;
    return CALL_FAILED_FIRST;
}

static bool is_repeat(const struct call *call, int result, enum outcome outcome)
{
    return call->is_folded && goes_on_with_run(call, outcome) && result == call->record->result &&
           (call_has_class(call, CLASS_POLL) || capture_finds_same_results(call));
}

static inline void close_call(struct writer *writer, const struct call *call, enum journal_call_state state)
{
    __atomic_store_n(&call->record->state, (uint8_t)state, __ATOMIC_RELEASE);
    writer->depth--;
    bool gives_back = call->block->is_borrowed && writer->depth == 0 && writer->polls.count == 0;
    writer_unpin(writer, call->block);
    if (gives_back) {
        writer_give_back_block(writer);
    }
}

void record_end(uint64_t token, int result, const void *arguments)
{
    struct writer *writer = writer_current();
    size_t depth = token % JOURNAL_MAX_DEPTH;
    if (writer == NULL) {
        return;
    }
    writer_settle(writer);
    if (depth >= writer->depth || writer->calls[depth].token != token) {
        return;
    }
    if (writer->depth > depth + 1) {
        writer_unwind_to(writer, depth + 1);
    }
    struct call *call = &writer->calls[depth];
    call->arguments = arguments != NULL ? arguments : call->arguments;
    writer->memory.stack = readable_above(writer->stack, (uintptr_t)__builtin_frame_address(0));
    call->has_succeeded = result == 0;
    enum outcome outcome = call->signature->api->judge(call, result);
    enum journal_call_state state = CALL_RETURNED;
    if (is_repeat(call, result, outcome)) {
        polls_count_repeat(call);
    } else if (!call->is_folded || writer_unfold(writer)) {
        state = finish(writer, call, result, outcome);
    }
    close_call(writer, call, state);
}

__attribute__((noinline)) static void finish_in_success(struct writer *writer, struct call *call)
{
    call->has_succeeded = true;
    finish(writer, call, 0, OUTCOME_SUCCESS);
}

bool record_end_in_success(struct writer *writer, uint64_t token)
{
    struct call *call = writer->calls;
    if (writer->depth != 1 || call->token != token || call->may_repeat) {
        return false;
    }
    if (call->ends_quietly) {
        note_return(call);
    } else {
        finish_in_success(writer, call);
    }
    close_call(writer, call, CALL_RETURNED);
    return true;
}
