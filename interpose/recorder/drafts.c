#include "interpose/recorder/drafts.h"

#include "interpose/recorder/draft_buffers.h"
#include "interpose/recorder/writer.h"
#include "interpose/watchdog/pulse.h"

#include <limits.h>

static uint64_t changes;

uint64_t drafts_epoch(void)
{
    return shortcut_epoch(&changes);
}

void drafts_forget_all(void)
{
    __atomic_fetch_add(&changes, 1, __ATOMIC_RELEASE);
    poll_shortcuts_forget_all();
}

void drafts_clear(struct drafts *drafts)
{
    drafts->latest = NULL;
    drafts->count = 0;
    memset(drafts->index, 0, sizeof drafts->index);
}

static size_t most_words(const struct signature *signature)
{
    for (const struct value *value = signature->values; value < signature->values + signature->count;
         value++) {
        if (value->outermost->is_array || value->type == TYPE_KERNEL) {
            return SIZE_MAX;
        }
    }
    /* Each value can have a buffer. */
    return JOURNAL_CALL_WORDS + signature->count * (1 + journal_words(sizeof(struct journal_buffer)));
}

/* Any API describes such a call by its arguments alone. */
static bool is_bare_query(const struct signature *signature)
{
    const struct call_row *row = signature->row;
    bool has_details = false;
    for (size_t i = 0; i < signature->count; i++) {
        has_details = has_details || signature->values[i].passing == PASS_DETAIL;
    }
    return row->classes != 0 && (row->classes & ~(uint32_t)(CLASS_QUERY | CLASS_LAST_ERROR)) == 0 &&
           row->effects[0].kind == OBJECT_NONE && !has_details && !signature->has_extents;
}

/* All that it reads must be passed by value. Polls have shortcuts instead. */
static bool can_be_saved(const struct signature *signature)
{
    size_t inputs = 0;
    for (size_t i = 0; i < signature->count; i++) {
        inputs += signature->values[i].passing <= PASS_IN;
    }
    return (signature->api->number != NULL || is_bare_query(signature)) && inputs == signature->plain_count &&
           (signature->row->classes & CLASS_POLL) == 0 && signature->most_words != SIZE_MAX &&
           signature->stack_words <= KEY_STACK_WORDS && signature->plain_buffers <= DRAFT_MOST_BUFFERS;
}

void drafts_plan(struct signature *signature)
{
    signature->most_words = most_words(signature);
    signature->saves_drafts = can_be_saved(signature);
    for (size_t i = 0; signature->saves_drafts && i < signature->plain_count - signature->plain_buffers;
         i++) {
        const struct plain_load *load = &signature->plain_loads[i];
        bool is_on_stack = load->offset >= offsetof(struct entry_frame, stack);
        uint64_t *bits = is_on_stack ? signature->key_bits.stack : signature->key_bits.registers;
        size_t offset = load->offset - (is_on_stack ? offsetof(struct entry_frame, stack)
                                                    : offsetof(struct entry_frame, registers));
        bits[offset / sizeof *bits] |= load->mask << offset % sizeof *bits * CHAR_BIT;
    }
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash << 9 | hash >> 55) + word;
}

static inline uint8_t *index_of(struct drafts *drafts, const struct site_use *use,
                                const struct entry_frame *frame)
{
    const struct signature *signature = use->origin->signature;
    uint64_t hash = use->site_id;
#pragma GCC unroll 8
    for (size_t i = 0; i < ARCH_ARGUMENT_REGISTERS; i++) {
        hash = mix(hash, frame->registers[i] & signature->key_bits.registers[i]);
    }
    for (size_t i = 0; i < signature->stack_words; i++) {
        hash = mix(hash, frame->stack[i] & signature->key_bits.stack[i]);
    }
    return &drafts->index[(hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DRAFT_INDEX_BITS)];
}

__attribute__((always_inline)) static inline bool has_arguments(const struct saved_draft *saved,
                                                                const struct entry_frame *frame)
{
    if (!shortcut_has_registers(&saved->base, frame)) {
        return false;
    }
    const struct signature *signature = saved->base.call.signature;
    for (size_t i = 0; i < signature->stack_words; i++) {
        if (((saved->stack[i] ^ frame->stack[i]) & signature->key_bits.stack[i]) != 0) {
            return false;
        }
    }
    return true;
}

/* Null if there is none. It may be stale. */
__attribute__((noinline)) static struct saved_draft *find(struct drafts *drafts, const struct site_use *use,
                                                          const struct entry_frame *frame)
{
    const size_t entry = *index_of(drafts, use, frame);
    struct saved_draft *saved = entry == 0 ? NULL : &drafts->slots[entry - 1];
    return saved != NULL && saved->base.call.use == use && has_arguments(saved, frame) ? saved : NULL;
}

/* Once all are in use, any one goes: the oldest would be the next that a long loop needs. */
static struct saved_draft *slot_for(struct drafts *drafts, const struct call *call)
{
    const struct entry_frame *frame = (const struct entry_frame *)call->arguments;
    struct saved_draft *saved = find(drafts, call->use, frame);
    if (saved == NULL) {
        uint8_t *entry = index_of(drafts, call->use, frame);
        size_t slot =
            drafts->count < DRAFT_SLOTS ? drafts->count++ : (size_t)(entry - drafts->index) % DRAFT_SLOTS;
        *entry = (uint8_t)(slot + 1);
        saved = &drafts->slots[slot];
        saved->base.next = &saved->base;
    }
    return saved;
}

static bool ends_quietly(const struct signature *signature)
{
    const struct call_row *row = signature->row;
    return !signature->has_results && (row->hook == NULL || row->hook->after == NULL) &&
           row->effects[0].kind == OBJECT_NONE && (row->classes & CLASS_LIFECYCLE) == 0;
}

void drafts_save(struct drafts *drafts, const struct call *call, struct way_in way, uint64_t epoch)
{
    const struct signature *signature = call->signature;
    const struct entry_frame *frame = (const struct entry_frame *)call->arguments;
    if (call->filled > SAVED_DRAFT_WORDS) {
        return;
    }
    struct saved_draft *saved = slot_for(drafts, call);
    saved->base.epoch = epoch;
    saved->base.call = *call;
    saved->base.call.ends_quietly = ends_quietly(signature);
    saved->is_progress = call_class_is_progress(signature->row->classes);
    memcpy(saved->base.significant, signature->key_bits.registers, sizeof saved->base.significant);
    shortcut_set_registers(&saved->base, frame->registers);
    for (size_t i = 0; i < signature->stack_words; i++) {
        saved->stack[i] = frame->stack[i];
    }
    memcpy(saved->record, call->record, call->filled * JOURNAL_WORD_BYTES);
    draft_buffers_note(saved);
    shortcut_set_way(&saved->base, way);
    shortcut_follow(&drafts->latest, &saved->base);
}

__attribute__((always_inline)) static inline bool take(struct writer *writer, struct saved_draft *saved,
                                                       struct entry_frame *frame)
{
    /* First, since it can find that the buffers' kinds have changed. */
    const uint16_t context = gpu_current_context();
    if (!draft_buffers_are_current(saved, frame) && !draft_buffers_update(saved, frame)) {
        saved->base.epoch--;
        return false;
    }
    struct call *call = writer->calls;
    *call = saved->base.call;
    call->record =
        memcpy(writer_place_for_draft(writer, call), saved->record, call->filled * JOURNAL_WORD_BYTES);
    call->record->context = context;
    writer_finish_draft(call);
    sites_tally(call->use, &call->use->tally->calls, 1);
    if (writer_put(writer, call)) {
        frame->token = writer_open_call(writer, call);
        frame->stack_words = call->signature->stack_words;
    }
    return true;
}

bool drafts_begin(struct writer *writer, const struct site_use *use, struct way_in way,
                  struct entry_frame *frame, struct frame_registers caller)
{
    struct drafts *drafts = &writer->drafts;
    struct saved_draft *saved = find(drafts, use, frame);
    if (saved == NULL || saved->base.epoch != drafts_epoch()) {
        return false;
    }
    /* A site's frames can vary in size. */
    saved->base.call.arguments = (const unsigned char *)frame;
    saved->base.call.caller_sp = caller.sp;
    shortcut_set_way(&saved->base, way);
    shortcut_follow(&drafts->latest, &saved->base);
    polls_end_run(&writer->polls);
    return take(writer, saved, frame);
}

void *drafts_begin_expected(struct writer *writer, uint32_t stub, struct entry_frame *frame)
{
    if (writer->drafts.latest == NULL || (writer->depth | writer->polls.count) != 0) {
        return NULL;
    }
    struct saved_draft *saved = (struct saved_draft *)writer->drafts.latest->next;
    if (!shortcut_applies(&saved->base, stub, frame, drafts_epoch()) ||
        !shortcut_has_stack(&saved->base, frame)) {
        return NULL;
    }
    if (!has_arguments(saved, frame)) {
        saved = find(&writer->drafts, saved->base.call.use, frame);
        if (saved == NULL || !shortcut_applies(&saved->base, stub, frame, drafts_epoch())) {
            return NULL;
        }
        writer->drafts.latest->next = &saved->base;
    }
    if (saved->is_progress) {
        pulse_note_progress();
    }
    writer->memory.checks = 0;
    writer->drafts.latest = &saved->base;
    return take(writer, saved, frame) ? saved->base.way.target : NULL;
}
