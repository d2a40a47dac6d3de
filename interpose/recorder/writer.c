#include "interpose/recorder/writer.h"

#include "interpose/base/guard.h"
#include "interpose/base/lock.h"
#include "interpose/recorder/effects.h"
#include "interpose/watchdog/watchdog.h"

#include <pthread.h>
#include <unistd.h>

THREAD_LOCAL struct writer_claim writer_claim;
PROCESS_LOCAL uint64_t writer_epoch;

static PROCESS_LOCAL struct writer *idle;

bool writer_next_block(struct writer *writer, size_t words)
{
    bool is_done = writer->block != NULL && writer->block->open_calls == 0;
    polls_end_run(&writer->polls);
    writer->block = blocks_claim_for_calls(words, is_done ? writer->block : NULL);
    return writer->block != NULL;
}

__attribute__((noinline)) bool writer_append(struct writer *writer, struct call *call)
{
    const struct journal_call *source = call->record;
    if (block_room(writer->block) < call->capacity && !writer_next_block(writer, call->capacity)) {
        uint64_t now = writer_next_start(writer);
        blocks_note_gap(now, now);
        return false;
    }
    /* The header goes field by field: a wide load would wait for the narrow stores that have just made it. */
    call->record = block_end(writer->block);
    *call->record = (struct journal_call){.words = (uint16_t)call->capacity,
                                          .state = CALL_OPEN,
                                          .depth = source->depth,
                                          .site = source->site,
                                          .thread = source->thread,
                                          .repeats = 1,
                                          .context = source->context,
                                          .value_count = source->value_count};
    memcpy(call->record->values, source->values, (call->filled - JOURNAL_CALL_WORDS) * JOURNAL_WORD_BYTES);
    writer_commit(writer, call);
    return true;
}

__attribute__((noinline)) bool writer_unfold(struct writer *writer)
{
    for (struct call *call = writer->calls; call < writer->calls + writer->depth; call++) {
        if (!call->is_folded) {
            continue;
        }
        struct journal_call *earlier = call->record;
        struct block *earlier_block = call->block;
        if (!writer_append(writer, call)) {
            return false;
        }
        call->is_folded = false;
        __atomic_store_n(&earlier->state, CALL_RETURNED, __ATOMIC_RELEASE);
        writer_unpin(writer, earlier_block);
    }
    return true;
}

void writer_give_back_block(struct writer *writer)
{
    if (writer->block != NULL) {
        blocks_give_back(writer->block);
    }
    polls_end_run(&writer->polls);
    writer->block = NULL;
}

void writer_unwind_to(struct writer *writer, size_t depth)
{
    while (writer->depth > depth) {
        struct call *call = &writer->calls[--writer->depth];
        if (call->is_folded) {
            polls_count_repeat(call);
        } else {
            call->record->end = clock_now();
            if (call->signature->api->abandon != NULL) {
                call->signature->api->abandon(call);
            }
        }
        __atomic_store_n(&call->record->state, call->is_folded ? CALL_RETURNED : CALL_UNWOUND,
                         __ATOMIC_RELEASE);
        writer_unpin(writer, call->block);
        polls_end_run(&writer->polls);
    }
}

static void make_idle(struct writer *writer)
{
    writer_settle(writer);
    writer_unwind_to(writer, 0);
    writer_give_back_block(writer);
    effects_release(OBJECT_DEVICE_CHOICE, writer->thread, 0, JOURNAL_FOREVER, clock_now());
    lock_acquire();
    writer->next_idle = idle;
    idle = writer;
    lock_release();
}

static void release(void *unused)
{
    (void)unused;
    struct writer *writer = writer_current();
    if (writer == NULL) {
        return;
    }
    struct guard guard = guard_enter();
    writer_claim.writer = NULL;
    /* If the guard was up, a signal handler has left the library, and the writer may be half changed. */
    if (!guard.was_up) {
        make_idle(writer);
    } else if (lock_frame() != 0) {
        recording_abandon_lock();
    }
    watchdog_release();
    guard_leave(guard);
}

struct writer *writer_acquire(void)
{
    /* These outlive a fork. */
    static uint64_t epochs;
    static pthread_key_t at_thread_exit;
    static bool has_key;

    lock_acquire();
    has_key = has_key || pthread_key_create(&at_thread_exit, release) == 0;
    if (writer_epoch == 0) {
        __atomic_store_n(&writer_epoch, ++epochs, __ATOMIC_RELAXED);
    }
    struct writer *writer = idle;
    if (writer != NULL) {
        idle = writer->next_idle;
    } else {
        writer = memory_allocate(sizeof *writer);
    }
    bool can_release = has_key;
    lock_release();
    if (writer != NULL) {
        drafts_clear(&writer->drafts);
        writer->errno_location = &errno;
        writer->thread = (uint32_t)gettid();
        writer->stack = readable_thread_stack();
        writer_claim = (struct writer_claim){writer, writer_epoch};
        if (can_release && pthread_setspecific(at_thread_exit, writer) == 0) {
            watchdog_hold();
        }
    }
    return writer;
}
