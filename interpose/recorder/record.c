#include "interpose/recorder/record.h"

#include "interpose/journal/clock.h"
#include "interpose/recorder/capture.h"
#include "interpose/recorder/effects.h"
#include "interpose/recorder/gpu.h"
#include "interpose/recorder/nesting.h"
#include "interpose/recorder/recording.h"
#include "interpose/recorder/writer.h"
#include "interpose/watchdog/pulse.h"

#include <sys/param.h>

/* A draft stops short of a whole block, to leave room for results. */
enum {
    MOST_DRAFT_WORDS = JOURNAL_BLOCK_WORDS - 2 * JOURNAL_MAX_ELEMENTS
};

static bool is_class(const struct call *call, uint32_t classes)
{
    return (call->signature->row->classes & classes) != 0;
}

/* Copies a record to the end of the thread's block, as a call that starts now. */
__attribute__((always_inline)) static inline bool append(struct writer *writer, struct call *call)
{
    const struct journal_call *source = call->record;
    size_t words = source->words;
    bool has_room = block_room(writer->block) >= words || writer_next_block(writer, words);
    uint64_t now = clock_now();
    writer->last_start = now = MAX(now, writer->last_start + 1);
    if (!has_room) {
        blocks_note_gap(now, now);
        return false;
    }
    /* The header goes field by field: a wide load would wait for the narrow stores that have just made it. */
    struct journal_call *record = block_end(writer->block);
    *record = (struct journal_call){.words = (uint16_t)words,
                                    .state = CALL_OPEN,
                                    .depth = source->depth,
                                    .site = source->site,
                                    .thread = source->thread,
                                    .start = now,
                                    .repeats = 1,
                                    .context = source->context,
                                    .value_count = source->value_count};
    memcpy(record->values, source->values, (call->filled - JOURNAL_CALL_WORDS) * JOURNAL_WORD_BYTES);
    for (size_t i = call->filled; i < words; i++) {
        record->values[i - JOURNAL_CALL_WORDS] = 0;
    }
    block_commit(writer->block, words);
    writer->block->last_start = now;
    call->record = record;
    call->block = writer->block;
    call->block->open_calls++;
    return true;
}

/* Gives the folded polls among the open calls records of their own, because they are no mere repeats. */
static bool unfold(struct writer *writer)
{
    for (struct call *call = writer->calls; call < writer->calls + writer->depth; call++) {
        if (!call->is_folded) {
            continue;
        }
        struct journal_call *earlier = call->record;
        struct block *earlier_block = call->block;
        if (!append(writer, call)) {
            return false;
        }
        call->is_folded = false;
        __atomic_store_n(&earlier->state, CALL_RETURNED, __ATOMIC_RELEASE);
        writer_unpin(writer, earlier_block);
    }
    return true;
}

static bool fold(struct writer *writer, struct call *call)
{
    struct journal_call *earlier = polls_find(&writer->polls, call);
    if (earlier == NULL) {
        return false;
    }
    call->record = earlier;
    call->block = writer->block;
    call->is_folded = true;
    call->found = NULL;
    polls_reopen(call);
    return true;
}

static void draft(struct writer *writer, struct call *call)
{
    const struct signature *signature = call->signature;
    call->record = (struct journal_call *)writer->draft;
    *call->record = (struct journal_call){.depth = (uint8_t)writer->depth,
                                          .site = call->use->site_id,
                                          .thread = writer->thread,
                                          .context = gpu_current_context(),
                                          .value_count = (uint8_t)signature->count};
    call->filled = JOURNAL_CALL_WORDS + signature->count;
    call->capacity = MOST_DRAFT_WORDS;
    call->reserved = signature->result_words;
    capture_arguments(call, &writer->drafts);
    call->capacity = MIN(call->filled + call->reserved, JOURNAL_BLOCK_WORDS);
    call->record->words = (uint16_t)call->capacity;
}

/* Polls fold, and so do the questions between them, such as cudaGetLastError after each "not ready". */
static bool may_repeat(const struct writer *writer, const struct call *call)
{
    return is_class(call, CLASS_POLL) || (writer->polls.count > 0 && call->parent == NULL &&
                                          is_class(call, CLASS_QUERY | CLASS_LAST_ERROR) &&
                                          call->reserved == 0 && !call->signature->has_api_values);
}

static bool place(struct writer *writer, struct call *call)
{
    call->may_repeat = may_repeat(writer, call);
    if (call->may_repeat) {
        if (fold(writer, call)) {
            return true;
        }
    } else if (call->parent == NULL || !is_class(call, CLASS_QUERY)) {
        polls_end_run(&writer->polls);
    }
    return (call->parent == NULL || unfold(writer)) && append(writer, call);
}

struct call *record_begin(const struct origin *origin, const void *arguments, enum argument_source source,
                          const struct frame_registers *caller)
{
    struct writer *writer = writer_current();
    if (writer == NULL && (writer = writer_acquire()) == NULL) {
        recording_count_missed_call();
        return NULL;
    }
    if (nesting_is_echo(writer, origin->signature)) {
        return NULL;
    }
    if (call_class_is_progress(origin->signature->row->classes)) {
        pulse_note_progress();
    }
    writer->memory.stack = readable_above(writer->stack, (uintptr_t)__builtin_frame_address(0));
    /* In a loop of polls, the library itself has just read the same pages. */
    if (writer->polls.count == 0 || (origin->signature->row->classes & CLASS_POLL) == 0) {
        writer->memory.checks = 0;
    }
    const struct site_use *use = sites_find(&writer->sites, origin, *caller, &writer->memory);
    if (use != NULL && writer->depth > 0 && !nesting_admits(writer, use, arguments, source, caller->sp)) {
        return NULL;
    }
    if (use == NULL || writer->depth == JOURNAL_MAX_DEPTH) {
        recording_count_missed_call();
        return NULL;
    }
    struct call *call = &writer->calls[writer->depth];
    call->parent = writer->depth == 0 ? NULL : call - 1;
    call->signature = origin->signature;
    call->arguments = arguments;
    call->source = source;
    call->memory = &writer->memory;
    call->use = use;
    call->caller_sp = caller->sp;
    call->caller_ip = caller->ip;
    call->is_folded = false;
    call->has_succeeded = false;
    draft(writer, call);
    bool is_placed = place(writer, call);
    sites_tally(use, &use->tally->calls, 1);
    if (!is_placed) {
        return NULL;
    }
    writer_open_call(writer, call);
    return call;
}

static bool goes_on_with_run(const struct call *call, enum outcome outcome)
{
    return call->may_repeat &&
           (outcome == OUTCOME_FRUITLESS || (outcome == OUTCOME_SUCCESS && !is_class(call, CLASS_POLL)));
}

static enum journal_call_state finish(struct writer *writer, struct call *call, int result,
                                      enum outcome outcome)
{
    struct journal_call *record = call->record;
    uint64_t now = clock_now();
    record->end = now = MAX(now, record->start);
    record->result = result;
    sites_tally(call->use, &call->use->tally->ticks, now - record->start);
    if (record->context == 0) {
        record->context = gpu_current_context();
    }
    capture_results(call, outcome);
    if (goes_on_with_run(call, outcome) && call->block == writer->block) {
        polls_add(&writer->polls, call);
    } else if (call->may_repeat) {
        polls_end_run(&writer->polls);
    }
    if (outcome == OUTCOME_SUCCESS && call->signature->row->effects[0].kind != OBJECT_NONE) {
        effects_apply(call, now);
    }
    if (call_class_is_progress(call->signature->row->classes)) {
        pulse_note_progress();
    }
    if (is_class(call, CLASS_LIFECYCLE)) {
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
           (is_class(call, CLASS_POLL) || capture_finds_same_results(call));
}

void record_end(uint64_t token, int result, const void *arguments)
{
    struct writer *writer = writer_current();
    size_t depth = token % JOURNAL_MAX_DEPTH;
    if (writer == NULL || depth >= writer->depth || writer->calls[depth].token != token) {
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
    } else if (!call->is_folded || unfold(writer)) {
        state = finish(writer, call, result, outcome);
    }
    __atomic_store_n(&call->record->state, state, __ATOMIC_RELEASE);
    writer->depth = depth;
    bool gives_back = call->block->is_borrowed && depth == 0 && writer->polls.count == 0;
    writer_unpin(writer, call->block);
    if (gives_back) {
        writer_give_back_block(writer);
    }
}

struct call *record_innermost(void)
{
    struct writer *writer = writer_current();
    return writer == NULL || writer->depth == 0 ? NULL : &writer->calls[writer->depth - 1];
}
