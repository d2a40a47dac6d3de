#include "interpose/recorder/effects.h"

#include "include/hash.h"
#include "interpose/base/lock.h"
#include "interpose/journal/blocks.h"
#include "interpose/journal/lifetimes.h"

/* A runtime call and the driver call inside it name the same object, and both are kept. */
static uint64_t object_id(enum object_kind kind, uint64_t first, uint64_t second, bool in_driver)
{
    return hash_word(hash_word((uint64_t)kind * 2 + in_driver, first), second);
}

/* There are few of these, and they must not be crowded out by a program's million allocations or events. */
static bool is_vital(enum object_kind kind)
{
    return (kind >= OBJECT_LIBRARY && kind <= OBJECT_PEER_ACCESS) || kind == OBJECT_COMMUNICATOR ||
           kind == OBJECT_NCCL_COMMUNICATOR;
}

void effects_keep(struct call *call, enum object_kind kind, uint64_t first, uint64_t second, uint64_t now)
{
    struct journal_lifetime *lifetime =
        call_add_item(call, ITEM_LIFETIME, 0, journal_words(sizeof *lifetime));
    if (lifetime != NULL) {
        lifetime->is_vital = is_vital(kind);
        call->block->has_needed_calls = true;
        lifetimes_begin(lifetime, object_id(kind, first, second, call->signature->api->is_cuda_driver), now);
    }
}

void effects_release(enum object_kind kind, uint64_t first, uint64_t second, uint64_t began, uint64_t now)
{
    const bool is_cudas = kind < OBJECT_COMMUNICATOR;
    lock_acquire();
    lifetimes_end(object_id(kind, first, second, false), began, now);
    if (is_cudas) {
        lifetimes_end(object_id(kind, first, second, true), began, now);
    }
    lock_release();
}

static uint64_t key_term(const struct call *call, uint8_t term)
{
    switch (term) {
    case NO_VALUE:
        return 0;
    case THREAD_TERM:
        return call->record->thread;
    case CONTEXT_TERM:
        return call->record->context;
    default:
        return call->record->values[term];
    }
}

void effects_apply(struct call *call, uint64_t now)
{
    const struct object_effect *effects = call->signature->row->effects;
    for (size_t i = 0; i < ROW_EFFECTS && effects[i].kind != OBJECT_NONE; i++) {
        uint64_t first = key_term(call, call->signature->keys[i][0]);
        uint64_t second = key_term(call, call->signature->keys[i][1]);
        if (effects[i].releases) {
            effects_release(effects[i].kind, first, second, call->record->start, now);
        } else {
            effects_keep(call, effects[i].kind, first, second, now);
        }
    }
}
