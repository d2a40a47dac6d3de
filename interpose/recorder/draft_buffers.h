/* Keeps the buffers of a saved draft up to date: where they lie, and of what kind they are. */
#ifndef P2PTRACE_DRAFT_BUFFERS_H
#define P2PTRACE_DRAFT_BUFFERS_H

#include "interpose/recorder/buffer_kinds.h"
#include "interpose/recorder/drafts.h"
#include "interpose/recorder/gpu.h"

void draft_buffers_note(struct saved_draft *saved);

static inline bool draft_buffers_are_current(const struct saved_draft *saved, const struct entry_frame *frame)
{
    for (size_t i = 0; i < saved->base.call.signature->plain_buffers; i++) {
        const struct saved_buffer *buffer = &saved->buffers[i];
        if (memcmp((const unsigned char *)frame + buffer->argument, &buffer->address,
                   sizeof buffer->address) != 0) {
            return false;
        }
    }
    return !gpu_is_attached() || saved->kinds_era == buffer_kinds_now();
}

/* If this fails, the saved draft is spoilt. */
bool draft_buffers_update(struct saved_draft *saved, const struct entry_frame *frame);

#endif
