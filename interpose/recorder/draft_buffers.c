#include "interpose/recorder/draft_buffers.h"

#include <sys/param.h>

enum {
    LOWEST_ADDRESS = 4096,
    ADDRESS_BITS = 57
};

#define NO_ERA UINT64_MAX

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
    while (JOURNAL_CALL_WORDS + *at < saved->base.call.filled) {
        struct journal_buffer *buffer = (struct journal_buffer *)&saved->record[JOURNAL_CALL_WORDS + *at];
        *at += MAX(buffer->item.words, 1); /* a truncated journal reads as zeros */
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
    if (saved->record[JOURNAL_CALL_WORDS + index] == from) {
        saved->record[JOURNAL_CALL_WORDS + index] = to;
    }
    struct journal_buffer *buffer = NULL;
    for (size_t at = saved->base.call.signature->count; (buffer = next_buffer(saved, &at)) != NULL;) {
        if (buffer->item.value == index) {
            if (buffer->address == 0 || buffer->address == from - to) {
                return false; /* a null address has a kind of its own */
            }
            buffer->address += to - from;
        }
    }
    return true;
}

static bool classify_all_again(struct saved_draft *saved)
{
    const uint64_t era = buffer_kinds_now();
    bool lasts = buffer_kinds_are_settled(era);
    struct journal_buffer *buffer = NULL;
    for (size_t at = saved->base.call.signature->count; (buffer = next_buffer(saved, &at)) != NULL;) {
        if (buffer->address != 0 && !classify_again(buffer)) {
            return false;
        }
        lasts = lasts && (buffer->address == 0 || buffer->kind != MEMORY_UNKNOWN);
    }
    saved->kinds_era = lasts ? era : NO_ERA;
    return true;
}

static const struct plain_load *buffer_loads(const struct signature *signature)
{
    return &signature->plain_loads[signature->plain_count - signature->plain_buffers];
}

void draft_buffers_note(struct saved_draft *saved)
{
    const struct call *call = &saved->base.call;
    for (size_t i = 0; i < call->signature->plain_buffers; i++) {
        const struct plain_load *load = &buffer_loads(call->signature)[i];
        saved->buffers[i] = (struct saved_buffer){load->offset, plain_load_bits(load, call->arguments)};
    }
    saved->kinds_era = NO_ERA;
}

__attribute__((noinline)) bool draft_buffers_update(struct saved_draft *saved,
                                                    const struct entry_frame *frame)
{
    const struct plain_load *loads = buffer_loads(saved->base.call.signature);
    for (size_t i = 0; i < saved->base.call.signature->plain_buffers; i++) {
        uint64_t address = plain_load_bits(&loads[i], (const unsigned char *)frame);
        if (address != saved->buffers[i].address &&
            !move_buffer(saved, loads[i].index, saved->buffers[i].address, address)) {
            return false;
        }
        saved->buffers[i].address = address;
    }
    return !gpu_is_attached() || classify_all_again(saved);
}
