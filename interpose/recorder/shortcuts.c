#include "interpose/recorder/shortcuts.h"

#include "interpose/base/loader.h"
#include "interpose/recorder/gpu.h"
#include "interpose/recorder/guard.h"
#include "interpose/recorder/recording.h"
#include "interpose/recorder/writer.h"

static uint64_t changes;

void shortcuts_forget_all(void)
{
    __atomic_fetch_add(&changes, 1, __ATOMIC_RELEASE);
}

/* After an unload, the real function may be another. */
static uint64_t epoch(void)
{
    return __atomic_load_n(&changes, __ATOMIC_ACQUIRE) + loader_unloads();
}

/* The first argument tells apart the polls of a loop over requests. */
static uint64_t key_of(uintptr_t return_address, const uint64_t *registers)
{
    return return_address + (uint32_t)registers[0];
}

struct arrival shortcuts_note_arrival(uint32_t code, void *target, const struct entry_frame *frame)
{
    struct arrival arrival = {.code = code, .target = target, .epoch = epoch()};
    memcpy(arrival.registers, frame->registers, sizeof arrival.registers);
    return arrival;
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

void shortcuts_add(const struct arrival *arrival, const struct entry_frame *frame, const struct call *call)
{
    const struct signature *signature = call->signature;
    struct address_range input = {0};
    if (!call->is_folded || call->parent != NULL || signature->stack_words != 0) {
        return;
    }
    const int *found = signature->api->outline_poll(call, &input);
    if (found == NULL || input.size > SHORTCUT_MOST_BYTES) {
        return;
    }
    struct writer *writer = writer_current();
    size_t index = 0;
    while (writer->polls.polls[index].record != call->record) {
        index++;
    }
    struct shortcut *shortcut = &writer->shortcuts[index];
    shortcut->arrival = *arrival;
    find_significant(signature, shortcut->significant);
    memcpy(shortcut->passed_on, frame->registers, sizeof shortcut->passed_on);
    shortcut->call = *call;
    shortcut->call.found = found;
    shortcut->has_fixed_stack = stack_is_fixed(call->use->stack, call->caller_sp, call->memory);
    shortcut->input = input;
    if (input.size > 0) {
        memcpy(shortcut->input_copy, (const void *)input.start, input.size);
    }
    writer->polls.polls[index].shortcut_key = key_of(frame->return_address, arrival->registers);
}

static bool has_same_arguments(const struct shortcut *shortcut, const struct entry_frame *frame)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < ARCH_ARGUMENT_REGISTERS; i++) {
        if (((shortcut->arrival.registers[i] ^ frame->registers[i]) & shortcut->significant[i]) != 0) {
            return false;
        }
    }
    /* Word by word, which is quicker than one memcmp for the few that there are. */
    const unsigned char *input = (const unsigned char *)shortcut->input.start;
    for (size_t at = 0; at < shortcut->input.size; at += sizeof(uint32_t)) {
        if (memcmp(&shortcut->input_copy[at], &input[at], sizeof(uint32_t)) != 0) {
            return false;
        }
    }
    return true;
}

/* This may ask the kernel and the driver, which can change errno. */
__attribute__((noinline)) static bool
has_same_stack_and_context(struct writer *writer, const struct call *call, const struct entry_frame *frame)
{
    struct guard guard = guard_enter();
    writer->memory.stack = readable_above(writer->stack, (uintptr_t)frame);
    bool is_same = stack_matches(call->use->stack, arch_entry_caller(frame), &writer->memory) &&
                   call->record->context == gpu_current_context();
    guard_leave(guard);
    return is_same;
}

static bool applies(struct writer *writer, const struct shortcut *shortcut, uint32_t code,
                    const struct entry_frame *frame)
{
    const struct call *call = &shortcut->call;
    if (shortcut->arrival.code != code || shortcut->arrival.epoch != epoch() ||
        call->arguments != (const unsigned char *)frame || call->record->repeats == UINT32_MAX ||
        !recording_is_on() || !has_same_arguments(shortcut, frame)) {
        return false;
    }
    return shortcut->has_fixed_stack && !gpu_is_attached()
               ? stack_matches_fixed(call->use->stack, arch_entry_caller(frame))
               : has_same_stack_and_context(writer, call, frame);
}

static void *take(struct writer *writer, const struct shortcut *shortcut, struct entry_frame *frame)
{
    struct call *call = writer->calls;
    *call = shortcut->call;
    polls_reopen(&shortcut->call);
    sites_tally(shortcut->call.use, &shortcut->call.use->tally->calls, 1);
    frame->token = writer_open_call(writer, call);
    frame->stack_words = 0;
    memcpy(frame->registers, shortcut->passed_on, sizeof frame->registers);
    return shortcut->arrival.target;
}

static void *find_and_take(struct writer *writer, uint32_t code, struct entry_frame *frame)
{
    const uint64_t key = key_of(frame->return_address, frame->registers);
    for (size_t i = 0; i < writer->polls.count; i++) {
        if (writer->polls.polls[i].shortcut_key == key &&
            applies(writer, &writer->shortcuts[i], code, frame)) {
            return take(writer, &writer->shortcuts[i], frame);
        }
    }
    return NULL;
}

void *shortcuts_begin(uint32_t code, struct entry_frame *frame)
{
    struct writer *writer = writer_current();
    if (writer == NULL || writer->polls.count == 0 || guard_is_up) {
        return NULL;
    }
    guard_set(true);
    void *target = writer->depth == 0 ? find_and_take(writer, code, frame) : NULL;
    guard_set(false);
    return target;
}

/* While the run lasts, the call's block is the thread's current one. */
static bool is_fruitless_repeat(const struct writer *writer, uint64_t token, int result)
{
    const struct call *call = writer->calls;
    return call->is_folded && call->token == token && writer->depth == 1 && writer->polls.count > 0 &&
           result == 0 && call->found != NULL && *call->found == 0;
}

bool shortcuts_end(uint64_t token, int result)
{
    struct writer *writer = writer_current();
    if (writer == NULL || writer->polls.count == 0 || guard_is_up) {
        return false;
    }
    guard_set(true);
    const bool is_repeat = is_fruitless_repeat(writer, token, result);
    if (is_repeat) {
        const struct call *call = writer->calls;
        polls_count_repeat(call);
        __atomic_store_n(&call->record->state, CALL_RETURNED, __ATOMIC_RELEASE);
        writer->depth = 0;
        call->block->open_calls--;
    }
    guard_set(false);
    return is_repeat;
}
