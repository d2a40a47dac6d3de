#include "interpose/mpi/requests.h"

#include "interpose/base/lock.h"
#include "interpose/base/memory.h"
#include "interpose/mpi/behaviours.h"
#include "interpose/mpi/gaps.h"
#include "interpose/recorder/effects.h"
#include "interpose/recorder/poll_shortcuts.h"

enum {
    MOST_REQUESTS = 32768, /* a program that never completes its requests must not make us grow */
    LONGEST_SEARCH = 32
};

/* The second term of a lifetime's key. */
enum {
    OPERATION,
    PERSISTENT_REQUEST
};

PROCESS_LOCAL size_t requests_needing_status;

static PROCESS_LOCAL struct {
    struct map newest; /* by handle */
    size_t count;
} live;

static void set_needs_status(struct request *request, bool needs_status)
{
    if (request->needs_status != needs_status) {
        request->needs_status = needs_status;
        __atomic_store_n(&requests_needing_status, requests_needing_status + (needs_status ? 1 : SIZE_MAX),
                         __ATOMIC_RELAXED);
        /* Another thread's poll may now need more room for its results. */
        if (needs_status) {
            poll_shortcuts_forget_all();
        }
    }
}

static void activate(struct request *request)
{
    request->is_active = true;
    request->is_cancelled = false;
    set_needs_status(request, request->is_message && messages_is_wildcard(request->receive));
    if (request->needs_status) {
        wildcards_add(request->comm, &request->wildcard, &request->receive);
    }
}

static struct request *insert(uint64_t handle)
{
    struct request *newest = (struct request *)map_get(&live.newest, handle);
    struct request *request = live.count < MOST_REQUESTS ? objects_take(sizeof *request) : NULL;
    if (request == NULL || !map_put(&live.newest, handle, (uintptr_t)request)) {
        objects_give_back(request, sizeof *request);
        gaps_note(GAP_REQUESTS);
        return NULL;
    }
    request->handle = handle;
    request->next = newest == NULL ? request : newest->next;
    if (newest != NULL) {
        newest->next = request;
    }
    live.count++;
    return request;
}

void requests_add(struct call *call)
{
    uint64_t handle = plan_value(call, ROLE_NEW_REQUEST);
    if (journal_is_text(handle)) {
        return;
    }
    lock_acquire();
    struct request *request = insert(handle);
    if (request != NULL) {
        const struct behaviour *behaviour = plan_of(call)->behaviour;
        request->variable = *plan_argument(call, plan_index(call, ROLE_NEW_REQUEST));
        request->send = messages_send_route(call);
        request->receive = messages_receive_route(call);
        request->is_message = behaviour == &pass_message;
        request->has_envelope = call_has_class(call, CLASS_RECEIVE) || behaviour == &take_probed;
        request->is_persistent = call_has_class(call, CLASS_PERSISTENT);
        if (request->is_message && (request->comm = comms_on_return(call)) != NULL) {
            request->comm->holders++;
        }
        if (!request->is_persistent) {
            activate(request);
        }
        effects_keep(call, OBJECT_MPI_REQUEST, (uintptr_t)request,
                     request->is_persistent ? PERSISTENT_REQUEST : OPERATION, call->record->end);
    }
    lock_release();
}

struct request_list requests_of(const struct call *call)
{
    const struct journal_call *record = call->record;
    if (!plan_has(call, ROLE_COUNT)) {
        return (struct request_list){1, 1, &record->values[plan_index(call, ROLE_REQUESTS)]};
    }
    /* The array is the call's first item, unless it could not be read. */
    const struct journal_array *array = (const struct journal_array *)&record->values[record->value_count];
    if (call->filled == JOURNAL_CALL_WORDS + (size_t)record->value_count || array->item.type != ITEM_ARRAY ||
        array->item.value != plan_index(call, ROLE_REQUESTS)) {
        return (struct request_list){0};
    }
    return (struct request_list){array->length, array->item.words - journal_words(sizeof *array),
                                 array->elements};
}

/* Among duplicates: the one that was put in this very variable, else the oldest. */
struct request *requests_find(const struct call *call, size_t position, uint64_t handle)
{
    struct request *newest = (struct request *)map_get(&live.newest, handle);
    if (newest == NULL || newest->next == newest) {
        return newest;
    }
    uintptr_t variable =
        *plan_argument(call, plan_index(call, ROLE_REQUESTS)) + position * abi.constants[HANDLE_BYTES];
    struct request *found = NULL;
    struct request *each = newest;
    for (size_t steps = 0; steps < LONGEST_SEARCH && (steps == 0 || each != newest); steps++) {
        each = each->next;
        /* The later of two in one variable: the earlier was overwritten, or has been copied elsewhere. */
        found = each->variable == variable ? each : found;
    }
    return found != NULL ? found : newest->next;
}

static void discard(struct request *request)
{
    struct request *newest = (struct request *)map_get(&live.newest, request->handle);
    struct request *previous = newest != NULL ? newest : request;
    while (previous->next != request) {
        previous = previous->next;
    }
    previous->next = request->next;
    if (previous == request) {
        map_remove(&live.newest, request->handle);
    } else if (request == newest) {
        map_put(&live.newest, request->handle, (uintptr_t)previous);
    }
    live.count--;
    comms_release(request->comm);
    objects_give_back(request, sizeof *request);
}

void requests_complete(struct request *request, uint64_t now)
{
    if (request->is_active) {
        effects_release(OBJECT_MPI_REQUEST, (uintptr_t)request, OPERATION, JOURNAL_FOREVER, now);
    }
    request->is_active = false;
    wildcards_remove(&request->wildcard);
    set_needs_status(request, false);
    if (!request->is_persistent) {
        discard(request);
    }
}

struct request *requests_given(const struct call *call, struct request_list list, size_t position)
{
    uint64_t handle = position < list.recorded ? list.handles[position]
                                               : plan_load(call, plan_index(call, ROLE_REQUESTS), position);
    return requests_find(call, position, handle);
}

/* A message takes its number now. Other persistent requests were matched when made, and count their starts.
 */
static uint64_t number_start(struct request *request)
{
    if (request == NULL || !request->is_persistent || request->is_active) {
        return JOURNAL_ABSENT;
    }
    if (!request->is_message) {
        return ++request->starts;
    }
    const struct route route = request->has_envelope ? request->receive : request->send;
    return channels_next(request->comm, request->has_envelope ? CHANNEL_RECEIVE : CHANNEL_SEND,
                         route.world_rank, route.tag);
}

static void number_starts(struct call *call)
{
    const struct request_list list = requests_of(call);
    size_t room = 0;
    uint64_t *numbers = call_add_array(call, plan_index(call, ROLE_SEQUENCES), list.length, &room);
    call->reserved += list.recorded * JOURNAL_LIFETIME_WORDS;
    lock_acquire();
    for (size_t i = 0; i < list.length; i++) {
        uint64_t number = number_start(requests_given(call, list, i));
        if (numbers != NULL && i < room) {
            numbers[i] = number;
        }
    }
    lock_release();
}

static void start(struct call *call)
{
    const struct request_list list = requests_of(call);
    lock_acquire();
    for (size_t i = 0; i < list.length; i++) {
        struct request *request = requests_given(call, list, i);
        if (request == NULL) {
            gaps_note(GAP_UNKNOWN_REQUEST);
        } else if (request->is_persistent) {
            if (request->has_envelope && wildcards_contest(request->comm, request->receive)) {
                plan_set(call, ROLE_UNCERTAIN, true);
            }
            activate(request);
            effects_keep(call, OBJECT_MPI_REQUEST, (uintptr_t)request, OPERATION, call->record->end);
        }
    }
    lock_release();
}

/* On entry, because another thread's wait can return before this call does. */
static void cancel(struct call *call)
{
    lock_acquire();
    struct request *request = requests_given(call, requests_of(call), 0);
    if (request != NULL && request->is_active) {
        request->is_cancelled = true;
        set_needs_status(request, true);
    }
    lock_release();
}

static void drop(struct call *call)
{
    lock_acquire();
    struct request *request = requests_given(call, requests_of(call), 0);
    if (request != NULL) {
        /* It has a number, and nothing will say whether the cancellation worked. */
        if (request->is_active && request->is_cancelled && request->is_message &&
            !messages_is_wildcard(request->receive)) {
            gaps_note(GAP_CANCELLATIONS);
        }
        if (request->is_persistent) {
            effects_release(OBJECT_MPI_REQUEST, (uintptr_t)request, PERSISTENT_REQUEST, JOURNAL_FOREVER,
                            call->record->end);
        }
        request->is_persistent = false;
        requests_complete(request, call->record->end);
    }
    lock_release();
}

const struct behaviour start_requests = {.hook = {number_starts, start},
                                         DETAILS(FACTS(sequences), FACT(sequence_uncertain))};
const struct behaviour cancel_request = {.hook.before = cancel};
const struct behaviour free_request = {.hook.after = drop};
