#include "interpose/recorder/drafts.h"

#include "interpose/recorder/gpu.h"
#include "interpose/recorder/shortcuts.h"

enum {
    LOWEST_ADDRESS = 4096,
    ADDRESS_BITS = 57
};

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

/* Not MPI_IN_PLACE, MPI_BOTTOM or a text's id: a call decodes alike wherever such a buffer lies. */
static bool is_movable(uint64_t address)
{
    return address - LOWEST_ADDRESS < UINT64_C(1) << ADDRESS_BITS;
}

/* An address can change its kind at any time. False if the item now needs another length. */
static bool classify_again(struct journal_buffer *buffer)
{
    struct journal_buffer now = {.kind = MEMORY_HOST, .device = -1, .address = buffer->address};
    bool has_allocation = gpu_classify(&now);
    if (has_allocation != (buffer->item.words == journal_words(sizeof now))) {
        return false;
    }
    buffer->kind = now.kind;
    buffer->device = now.device;
    if (has_allocation) {
        buffer->allocation = now.allocation;
        buffer->allocation_bytes = now.allocation_bytes;
    }
    return true;
}

/* The first buffer item at or after a word of the draft, or null. `*at` moves past it. */
static struct journal_buffer *next_buffer(struct saved_draft *saved, size_t *at)
{
    while (*at < saved->words) {
        struct journal_buffer *buffer = (struct journal_buffer *)&saved->content[*at];
        *at += buffer->item.words;
        if (buffer->item.type == ITEM_BUFFER) {
            return buffer;
        }
    }
    return NULL;
}

static bool move_buffer(struct saved_draft *saved, size_t index, uint64_t from, uint64_t to)
{
    if (!is_movable(from) || !is_movable(to)) {
        return false;
    }
    /* It is absent where the call ignores it. */
    if (saved->content[index] == from) {
        saved->content[index] = to;
    }
    struct journal_buffer *buffer = NULL;
    for (size_t at = saved->signature->count; (buffer = next_buffer(saved, &at)) != NULL;) {
        if (buffer->item.value == index) {
            if (buffer->address == 0 || buffer->address == from - to) {
                return false; /* a null address has a kind of its own */
            }
            buffer->address += to - from;
        }
    }
    return true;
}

/* If this fails, the saved draft is spoilt. */
static bool update_buffers(struct saved_draft *saved, const struct call *call)
{
    const struct signature *signature = call->signature;
    for (size_t i = signature->plain_count - signature->plain_buffers; i < signature->plain_count; i++) {
        const struct plain_load *load = &signature->plain_loads[i];
        uint64_t address = plain_load_bits(load, call->arguments);
        if (address != saved->arguments[i] &&
            !move_buffer(saved, load->index, saved->arguments[i], address)) {
            return false;
        }
        saved->arguments[i] = address;
    }
    struct journal_buffer *buffer = NULL;
    for (size_t at = signature->count; gpu_is_attached() && (buffer = next_buffer(saved, &at)) != NULL;) {
        if (buffer->address != 0 && !classify_again(buffer)) {
            return false;
        }
    }
    return true;
}

struct saved_draft *drafts_recall(struct drafts *drafts, struct call *call)
{
    const struct signature *signature = call->signature;
    const struct plain_load *loads = signature->plain_loads;
    const size_t keys = signature->plain_count - signature->plain_buffers;
    uint64_t arguments[DRAFT_MOST_ARGUMENTS];
    uint64_t hash = (uintptr_t)signature;
    for (size_t i = 0; i < keys; i++) {
        arguments[i] = plain_load_bits(&loads[i], call->arguments);
        hash = (hash << 9 | hash >> 55) + arguments[i];
    }
    struct saved_draft *slot =
        &drafts->slots[(hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DRAFT_SLOT_BITS)];
    uint64_t now = __atomic_load_n(&epoch, __ATOMIC_ACQUIRE);
    uint64_t difference = ((uintptr_t)slot->signature ^ (uintptr_t)signature) | (slot->epoch ^ now);
    for (size_t i = 0; i < keys; i++) {
        difference |= slot->arguments[i] ^ arguments[i];
    }
    if (difference != 0 || !update_buffers(slot, call)) {
        for (size_t i = 0; i < signature->plain_count; i++) {
            slot->arguments[i] = plain_load_bits(&loads[i], call->arguments);
        }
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
