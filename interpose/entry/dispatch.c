#include "interpose/entry/dispatch.h"

#include "interpose/base/guard.h"
#include "interpose/entry/apis.h"
#include "interpose/entry/entry.h"
#include "interpose/mpi/admission.h"
#include "interpose/recorder/record.h"
#include "interpose/recorder/writer.h"

static inline void begin(const struct arrival *arrival, struct entry_frame *frame)
{
    struct frame_registers caller = arch_entry_caller(frame);
    /* The bindings and MPI itself call the same symbols as the program. */
    const uint32_t code =
        code_is_mpi(arrival->code) ? admission_begin(arrival, frame, &caller) : arrival->code;
    if (code == arrival->code) {
        record_begin_in_frame(arrival->origin, (struct way_in){arrival->stub, arrival->target}, frame,
                              &caller);
        return;
    }
    const struct origin *origin = code == 0 ? NULL : entry_origin(code);
    if (origin != NULL) {
        record_begin_in_frame(origin, (struct way_in){code, arrival->target}, frame, &caller);
    }
}

/* `writer` is null if the thread has none yet, or if the guard is up. */
__attribute__((noinline)) static void *begin_anew(uint32_t stub, struct entry_frame *frame,
                                                  struct writer *writer)
{
    struct guard guard = guard_enter();
    const struct arrival arrival = entry_resolve(stub, frame->return_address, guard.was_up);
    if (arrival.origin != NULL) {
        if (writer != NULL) {
            *arrivals_slot(&writer->arrivals, stub, frame->return_address) = arrival;
        }
        begin(&arrival, frame);
    }
    guard_leave(guard);
    return arrival.target;
}

/* Each way through is a function of its own, so that none pays for another's frame. They lower the guard. */
__attribute__((noinline)) static void *begin_unexpected(uint32_t stub, struct entry_frame *frame,
                                                        struct writer *writer)
{
    const struct arrival *arrival = arrivals_slot(&writer->arrivals, stub, frame->return_address);
    if (arrival->return_address != frame->return_address || arrival->stub != stub ||
        arrival->unloads != loader_unloads() || !recording_is_on()) {
        guard_set(false);
        return begin_anew(stub, frame, writer);
    }
    void *target = arrival->target;
    const int saved_errno = *writer->errno_location;
    begin(arrival, frame);
    *writer->errno_location = saved_errno;
    guard_set(false);
    return target;
}

static inline void *go_on(void *target, uint32_t stub, struct entry_frame *frame, struct writer *writer)
{
    if (target == NULL) {
        return begin_unexpected(stub, frame, writer);
    }
    guard_set(false);
    return target;
}

__attribute__((noinline)) static void *begin_call(uint32_t stub, struct entry_frame *frame,
                                                  struct writer *writer)
{
    const int saved_errno = *writer->errno_location;
    void *target = drafts_begin_expected(writer, stub, frame);
    *writer->errno_location = saved_errno;
    return go_on(target, stub, frame, writer);
}

__attribute__((noinline)) static void *begin_among_polls(uint32_t stub, struct entry_frame *frame,
                                                         struct writer *writer)
{
    return go_on(poll_shortcuts_begin_expected(writer, stub, frame), stub, frame, writer);
}

void *entry_begin(uint32_t code, struct entry_frame *frame)
{
    struct writer *writer = writer_current();
    frame->token = 0;
    if (writer == NULL || guard_is_up) {
        return begin_anew(code, frame, NULL);
    }
    guard_set(true);
    return writer->polls.latest != NULL ? begin_among_polls(code, frame, writer)
                                        : begin_call(code, frame, writer);
}

/* This too lowers the guard, which was down when the call got its token. */
__attribute__((noinline)) static void end_in_full(uint64_t token, int result)
{
    const int saved_errno = errno;
    if (token & ADMISSION_TOKEN) {
        admission_end(token, result);
    } else {
        record_end(token, result, NULL);
    }
    errno = saved_errno;
    guard_set(false);
}

static inline void go_back(bool has_ended, uint64_t token, int result)
{
    if (has_ended) {
        guard_set(false);
    } else {
        end_in_full(token, result);
    }
}

__attribute__((noinline)) static void end_in_success(uint64_t token, struct writer *writer)
{
    const int saved_errno = *writer->errno_location;
    const bool has_ended = record_end_in_success(writer, token);
    *writer->errno_location = saved_errno;
    go_back(has_ended, token, 0);
}

__attribute__((noinline)) static void end_poll(uint64_t token, int result, struct writer *writer)
{
    go_back(poll_shortcuts_end(writer, token, result), token, result);
}

void entry_end(uint64_t token, int result)
{
    guard_set(true);
    struct writer *writer = writer_current();
    if (writer != NULL && writer->taken != NULL) {
        end_poll(token, result, writer);
    } else if (writer != NULL && result == 0) {
        end_in_success(token, writer);
    } else {
        end_in_full(token, result);
    }
}
