#include "interpose/recorder/record.h"

#include "interpose/recorder/capture.h"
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

__attribute__((noinline)) static bool fold(struct writer *writer, struct call *call)
{
    struct journal_call *earlier = polls_find(&writer->polls, call);
    if (earlier == NULL) {
        return false;
    }
    call->record = earlier;
    call->block = writer->block;
    call->is_folded = true;
    call->block->open_calls++;
    polls_reopen(call);
    return true;
}

/* `way` is null unless the draft is to be saved. */
static void draft(struct writer *writer, struct call *call, const struct way_in *way)
{
    const struct signature *signature = call->signature;
    const uint64_t epoch = drafts_epoch();
    const uint16_t context = gpu_current_context();
    call->record = writer_place_for_draft(writer, call);
    *call->record = (struct journal_call){.state = CALL_OPEN,
                                          .depth = (uint8_t)writer->depth,
                                          .site = call->use->site_id,
                                          .thread = writer->thread,
                                          .repeats = 1,
                                          .context = context,
                                          .value_count = (uint8_t)signature->count};
    call->filled = JOURNAL_CALL_WORDS + signature->count;
    call->capacity = MIN(signature->most_words, MOST_DRAFT_WORDS);
    call->reserved = signature->result_words;
    capture_arguments(call);
    if (way != NULL) {
        drafts_save(&writer->drafts, call, *way, epoch);
    }
    writer_finish_draft(call);
}

/* Polls fold, and so do the questions between them, such as cudaGetLastError after each "not ready". */
static bool may_repeat(const struct writer *writer, const struct call *call)
{
    return call_has_class(call, CLASS_POLL) || (writer->polls.count > 0 && call->parent == NULL &&
                                                call_has_class(call, CLASS_QUERY | CLASS_LAST_ERROR) &&
                                                call->reserved == 0 && !call->signature->has_api_values);
}

static bool place(struct writer *writer, struct call *call)
{
    call->may_repeat = may_repeat(writer, call);
    if (call->may_repeat) {
        if (fold(writer, call)) {
            return true;
        }
    } else if (call->parent == NULL || !call_has_class(call, CLASS_QUERY)) {
        polls_end_run(&writer->polls);
    }
    return (call->parent == NULL || !call->parent->is_folded || writer_unfold(writer)) &&
           writer_put(writer, call);
}

__attribute__((always_inline)) static inline const struct site_use *
find_site(struct writer *writer, const struct origin *origin, struct frame_registers caller, uintptr_t sp)
{
    const uint32_t classes = origin->signature->row->classes;
    if (call_class_is_progress(classes)) {
        pulse_note_progress();
    }
    writer->memory.stack = readable_above(writer->stack, sp);
    /* In a loop of polls, the library itself has just read the same pages. */
    if (writer->polls.count == 0 || (classes & CLASS_POLL) == 0) {
        writer->memory.checks = 0;
    }
    return sites_find(&writer->sites, origin, caller, &writer->memory);
}

static struct call *begin_at(struct writer *writer, const struct site_use *use, const void *arguments,
                             enum argument_source source, const struct frame_registers *caller,
                             const struct way_in *way)
{
    if (use != NULL && writer->depth > 0 && !nesting_admits(writer, use, arguments, source, caller->sp)) {
        return NULL;
    }
    if (use == NULL || writer->depth == JOURNAL_MAX_DEPTH) {
        recording_count_missed_call();
        return NULL;
    }
    struct call *call = &writer->calls[writer->depth];
    call->parent = writer->depth == 0 ? NULL : call - 1;
    call->signature = use->origin->signature;
    call->arguments = arguments;
    call->source = source;
    call->memory = &writer->memory;
    call->use = use;
    call->caller_sp = caller->sp;
    call->caller_ip = caller->ip;
    call->has_succeeded = call->ends_quietly = call->may_repeat = call->is_folded = false;
    draft(writer, call, way);
    /* Counted first: a kill in between would otherwise hide one dropped call. */
    sites_tally(use, &use->tally->calls, 1);
    if (!place(writer, call)) {
        return NULL;
    }
    writer_open_call(writer, call);
    return call;
}

/* Null if the call is not to be recorded. */
static inline struct writer *writer_for(const struct origin *origin)
{
    struct writer *writer = writer_current();
    if (writer == NULL && (writer = writer_acquire()) == NULL) {
        recording_count_missed_call();
        return NULL;
    }
    writer_settle(writer);
    return nesting_is_echo(writer, origin->signature) ? NULL : writer;
}

struct call *record_begin(const struct origin *origin, const void *arguments, enum argument_source source,
                          const struct frame_registers *caller)
{
    struct writer *writer = writer_for(origin);
    if (writer == NULL) {
        return NULL;
    }
    const struct site_use *use = find_site(writer, origin, *caller, (uintptr_t)__builtin_frame_address(0));
    return begin_at(writer, use, arguments, source, caller, NULL);
}

/* Among many sites, fetching a bare query's draft from memory would take longer than decoding it. */
static bool suits_drafts(const struct writer *writer, const struct signature *signature)
{
    const bool may_fold =
        writer->polls.count > 0 && (signature->row->classes & (CLASS_QUERY | CLASS_LAST_ERROR)) != 0;
    return signature->saves_drafts && writer->depth == 0 && !may_fold &&
           (signature->api->number != NULL || writer->sites.tree.count <= SITES_THAT_STAY_CACHED);
}

void record_begin_in_frame(const struct origin *origin, struct way_in way, struct entry_frame *frame,
                           const struct frame_registers *caller)
{
    struct writer *writer = writer_for(origin);
    const bool is_poll = (origin->signature->row->classes & CLASS_POLL) != 0;
    if (writer == NULL || (is_poll && poll_shortcuts_begin(writer, way.code, frame, *caller))) {
        return;
    }
    const struct site_use *use = find_site(writer, origin, *caller, (uintptr_t)frame);
    const bool is_saved = use != NULL && suits_drafts(writer, origin->signature);
    if (is_saved && drafts_begin(writer, use, way, frame, *caller)) {
        return;
    }
    const struct poll_entry entry = poll_shortcuts_note_entry(frame);
    const struct call *call = begin_at(writer, use, frame, SOURCE_FRAME, caller, is_saved ? &way : NULL);
    if (call == NULL) {
        return;
    }
    frame->token = call->token;
    frame->stack_words = origin->signature->stack_words;
    if (is_poll) {
        poll_shortcuts_add(writer, call, way, &entry);
    }
}

struct call *record_innermost(void)
{
    struct writer *writer = writer_current();
    if (writer == NULL || writer->depth == 0) {
        return NULL;
    }
    writer_settle(writer);
    return &writer->calls[writer->depth - 1];
}
