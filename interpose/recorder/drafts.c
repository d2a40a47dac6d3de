#include "interpose/recorder/drafts.h"

#include "interpose/recorder/gpu.h"
#include "interpose/recorder/shortcuts.h"

static uint64_t epoch;

void drafts_forget_all(void)
{
    __atomic_fetch_add(&epoch, 1, __ATOMIC_RELEASE);
    shortcuts_forget_all();
}

bool drafts_suit(const struct signature *signature)
{
    size_t inputs = 0;
    for (size_t i = 0; i < signature->count; i++) {
        inputs += signature->values[i].passing <= PASS_IN;
    }
    return signature->api->number != NULL && inputs == signature->plain_count &&
           inputs <= DRAFT_MOST_ARGUMENTS;
}

/* An address can change its kind at any time, so the driver is asked as often as it would be anyway. */
static bool buffers_are_unchanged(const struct saved_draft *saved)
{
    for (size_t at = saved->signature->count; at < saved->words;) {
        const struct journal_buffer *buffer = (const struct journal_buffer *)&saved->content[at];
        at += buffer->item.words;
        if (buffer->item.type != ITEM_BUFFER || buffer->address == 0) {
            continue;
        }
        struct journal_buffer now = {.kind = MEMORY_HOST, .device = -1, .address = buffer->address};
        bool has_allocation = gpu_classify(&now);
        if (now.kind != buffer->kind || now.device != buffer->device ||
            (has_allocation &&
             (now.allocation != buffer->allocation || now.allocation_bytes != buffer->allocation_bytes))) {
            return false;
        }
    }
    return true;
}

struct saved_draft *drafts_recall(struct drafts *drafts, struct call *call)
{
    const struct signature *signature = call->signature;
    const struct plain_load *loads = signature->plain_loads;
    const size_t count = signature->plain_count;
    uint64_t arguments[DRAFT_MOST_ARGUMENTS];
    uint64_t hash = (uintptr_t)signature;
    for (size_t i = 0; i < count; i++) {
        arguments[i] = plain_load_bits(&loads[i], call->arguments);
        hash = (hash << 9 | hash >> 55) + arguments[i];
    }
    struct saved_draft *slot =
        &drafts->slots[(hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DRAFT_SLOT_BITS)];
    uint64_t now = __atomic_load_n(&epoch, __ATOMIC_ACQUIRE);
    uint64_t difference = ((uintptr_t)slot->signature ^ (uintptr_t)signature) | (slot->epoch ^ now);
    for (size_t i = 0; i < count; i++) {
        difference |= slot->arguments[i] ^ arguments[i];
    }
    if (difference != 0 || (gpu_is_attached() && !buffers_are_unchanged(slot))) {
        memcpy(slot->arguments, arguments, count * sizeof *arguments);
        slot->signature = NULL;
        slot->epoch = now;
        return slot;
    }
    memcpy(call->record->values, slot->content, (size_t)slot->words * JOURNAL_WORD_BYTES);
    call->filled = JOURNAL_CALL_WORDS + slot->words;
    call->reserved = slot->reserved;
    call->memo = slot->memo;
    return NULL;
}

void drafts_save(struct saved_draft *slot, const struct call *call)
{
    size_t words = call->filled - JOURNAL_CALL_WORDS;
    if (words <= DRAFT_MOST_WORDS) {
        memcpy(slot->content, call->record->values, words * JOURNAL_WORD_BYTES);
        slot->words = (uint32_t)words;
        slot->reserved = (uint32_t)call->reserved;
        slot->memo = call->memo;
        slot->signature = call->signature;
    }
}
