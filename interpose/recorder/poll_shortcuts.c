#include "interpose/recorder/poll_shortcuts.h"

#include "interpose/journal/file.h"
#include "interpose/recorder/gpu.h"
#include "interpose/recorder/writer.h"

/* Reading the clock would be a third of a repeat's cost, and tells little while they are microseconds apart.
 */
enum {
    BRIEF_TICKS = 8192,
    MOST_UNTIMED = 15
};

static uint64_t changes;

void poll_shortcuts_forget_all(void)
{
    __atomic_fetch_add(&changes, 1, __ATOMIC_RELEASE);
}

/* The first argument tells apart the polls of a loop over requests. */
static uint64_t key_of(uintptr_t return_address, const uint64_t *registers)
{
    return return_address + (uint32_t)registers[0];
}

struct poll_entry poll_shortcuts_note_entry(const struct entry_frame *frame)
{
    struct poll_entry entry = {.epoch = shortcut_epoch(&changes)};
    memcpy(entry.registers, frame->registers, sizeof entry.registers);
    return entry;
}

static void find_significant(const struct signature *signature, uint64_t *bits)
{
    memset(bits, 0, ARCH_ARGUMENT_REGISTERS * sizeof *bits);
    for (const struct value *value = signature->values; value < signature->values + signature->count;
         value++) {
        if (value->passing != PASS_DETAIL) {
            bool is_narrow = value->passing == PASS_VALUE && !value->outermost->is_array &&
                             value->size == sizeof(uint32_t);
            size_t offset = value->argument[SOURCE_FRAME] - offsetof(struct entry_frame, registers);
            bits[offset / sizeof *bits] |= is_narrow ? UINT32_MAX : UINT64_MAX;
        }
    }
}

void poll_shortcuts_add(struct writer *writer, const struct call *call, struct way_in way,
                        const struct poll_entry *entry)
{
    const struct signature *signature = call->signature;
    struct address_range input = {0};
    if (!call->is_folded || call->parent != NULL || signature->stack_words != 0 ||
        signature->api->outline_poll == NULL) {
        return;
    }
    const int *found = signature->api->outline_poll(call, &input);
    if (found == NULL || input.size > POLL_MOST_INPUTS * sizeof(uint32_t)) {
        return;
    }
    size_t index = 0;
    while (writer->polls.polls[index].record != call->record) {
        index++;
    }
    struct poll_shortcut *poll = &writer->poll_shortcuts[index];
    poll->base.next = &poll->base;
    poll->base.epoch = entry->epoch;
    poll->base.call = *call;
    find_significant(signature, poll->base.significant);
    shortcut_set_registers(&poll->base, entry->registers);
    shortcut_set_way(&poll->base, way);
    memcpy(poll->passed_on, ((const struct entry_frame *)call->arguments)->registers, sizeof poll->passed_on);
    poll->found = found;
    poll->untimed = 0;
    poll->input = (const unsigned char *)input.start;
    poll->input_count = input.size / sizeof(uint32_t);
    if (input.size > 0) {
        memcpy(poll->input_copy, poll->input, input.size);
    }
    writer->polls.polls[index].shortcut_key = key_of(call->caller_ip, entry->registers);
}

/* All but the stack and the context. */
__attribute__((always_inline)) static inline bool applies(const struct writer *writer,
                                                          const struct poll_shortcut *poll, uint32_t code,
                                                          const struct entry_frame *frame)
{
    if (writer->depth > 0 || !shortcut_applies(&poll->base, code, frame, shortcut_epoch(&changes)) ||
        !shortcut_has_registers(&poll->base, frame)) {
        return false;
    }
    /* Word by word, which is quicker than one memcmp for the few that there are. */
    for (size_t i = 0; i < poll->input_count; i++) {
        if (memcmp(&poll->input_copy[i], &poll->input[i * sizeof(uint32_t)], sizeof(uint32_t)) != 0) {
            return false;
        }
    }
    return poll->base.call.record->repeats != UINT32_MAX;
}

static bool has_stack(struct writer *writer, const struct call *call, struct frame_registers caller)
{
    writer->memory.stack = readable_above(writer->stack, (uintptr_t)call->arguments);
    return call->caller_sp == caller.sp && stack_matches(call->use->stack, caller, &writer->memory);
}

/* Keeps errno. */
__attribute__((noinline)) static bool has_context(const struct writer *writer, const struct call *call)
{
    const int saved_errno = *writer->errno_location;
    const bool is_same = call->record->context == gpu_current_context();
    *writer->errno_location = saved_errno;
    return is_same;
}

/* The token can be used again: the call that had it stood where this one does, so it will never return. */
__attribute__((always_inline)) static inline void take(struct writer *writer, struct poll_shortcut *poll,
                                                       struct entry_frame *frame)
{
    const struct call *call = &poll->base.call;
    sites_tally(call->use, &call->use->tally->calls, 1);
    polls_reopen(call);
    writer->depth = 1;
    writer->taken = poll;
    frame->token = call->token;
    frame->stack_words = 0;
    memcpy(frame->registers, poll->passed_on, sizeof frame->registers);
}

bool poll_shortcuts_begin(struct writer *writer, uint32_t code, struct entry_frame *frame,
                          struct frame_registers caller)
{
    const uint64_t key = key_of(caller.ip, frame->registers);
    for (size_t i = 0; i < writer->polls.count; i++) {
        struct poll_shortcut *poll = &writer->poll_shortcuts[i];
        if (writer->polls.polls[i].shortcut_key == key && applies(writer, poll, code, frame) &&
            has_stack(writer, &poll->base.call, caller) && has_context(writer, &poll->base.call)) {
            shortcut_follow(&writer->polls.latest, &poll->base);
            take(writer, poll, frame);
            return true;
        }
    }
    return false;
}

void *poll_shortcuts_begin_expected(struct writer *writer, uint32_t stub, struct entry_frame *frame)
{
    struct poll_shortcut *poll = (struct poll_shortcut *)writer->polls.latest->next;
    if (!applies(writer, poll, stub, frame) || !shortcut_has_stack(&poll->base, frame) ||
        (gpu_is_attached() && !has_context(writer, &poll->base.call))) {
        return NULL;
    }
    writer->polls.latest = &poll->base;
    take(writer, poll, frame);
    return poll->base.way.target;
}

/* A loop can slow down at any time, so its end must keep up with the heartbeat, which is 0 with no watchdog.
 */
static bool may_go_untimed(const struct poll_shortcut *poll)
{
    uint64_t heartbeat = __atomic_load_n(&journal_header->heartbeat, __ATOMIC_RELAXED);
    return poll->untimed > 0 && heartbeat - 1 < poll->base.call.record->end;
}

__attribute__((noinline)) static void count_and_time(struct poll_shortcut *poll)
{
    const struct journal_call *record = poll->base.call.record;
    const uint64_t before = record->end;
    polls_count_repeat(&poll->base.call);
    poll->untimed = record->end - before < BRIEF_TICKS ? MOST_UNTIMED : 0;
}

bool poll_shortcuts_end(struct writer *writer, uint64_t token, int result)
{
    struct poll_shortcut *poll = writer->taken;
    struct journal_call *record = poll->base.call.record;
    if (poll->base.call.token != token || result != record->result || *poll->found != 0) {
        return false;
    }
    if (may_go_untimed(poll)) {
        poll->untimed--;
        record->repeats++;
    } else {
        count_and_time(poll);
    }
    __atomic_store_n(&record->state, CALL_RETURNED, __ATOMIC_RELEASE);
    writer->taken = NULL;
    writer->depth = 0;
    return true;
}
