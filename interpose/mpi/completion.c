/* The wait and test families: which requests a call finished, and how. */
#include "interpose/base/lock.h"
#include "interpose/mpi/behaviours.h"
#include "interpose/mpi/gaps.h"
#include "interpose/mpi/requests.h"
#include "interpose/watchdog/pulse.h"

#include <sys/param.h>

/* The details, in order. The first four run in parallel, with an element for each wildcard receive. */
enum list {
    MATCHED,
    MATCHED_SOURCES,
    MATCHED_TAGS,
    MATCHED_SEQUENCES,
    CANCELLED,
    LISTS
};

/* The record's room for results is limited; longer lists are marked as cut short. */
enum {
    MOST_LISTED = 256
};

/* Scratch space for one call. `call->memo` is its address, or 0 where the record itself is enough. */
struct workspace {
    size_t room; /* in each list */
    size_t lengths[LISTS];
    uint64_t *lists;
    uint64_t *handles; /* all of them, as they were on entry */
};

/* Given statuses, Open MPI's MPI_Waitall and MPI_Testall do not raise a persistent receive's error. */
static bool takes_own_statuses(const struct call *call)
{
    if (!plan_has(call, ROLE_STATUSES) ||
        *plan_argument(call, plan_index(call, ROLE_STATUSES)) != abi.constants[MPI_STATUSES_IGNORE]) {
        return false;
    }
    const struct request_list list = requests_of(call);
    bool is_needed = false;
    bool has_persistent_receive = false;
    lock_acquire();
    for (size_t i = 0; i < list.length; i++) {
        const struct request *request = requests_given(call, list, i);
        is_needed |= request != NULL && request->needs_status;
        has_persistent_receive |= request != NULL && request->is_persistent && request->has_envelope;
    }
    lock_release();
    return is_needed &&
           !(has_persistent_receive && abi.family == ABI_OPEN_MPI && !plan_has(call, ROLE_INDICES));
}

static struct workspace *make_workspace(const struct call *call, size_t length, size_t room)
{
    size_t words = LISTS * room + length;
    struct workspace *space =
        statuses_scratch(call, sizeof *space + words * sizeof(uint64_t) +
                                   (room > 0 ? length * abi.constants[STATUS_BYTES] : 0));
    if (space == NULL) {
        return NULL;
    }
    uint64_t *lists = (uint64_t *)(space + 1);
    *space = (struct workspace){.room = room, .lists = lists, .handles = lists + LISTS * room};
    if (room > 0 && takes_own_statuses(call)) {
        *plan_argument(call, plan_index(call, ROLE_STATUSES)) = (uintptr_t)(lists + words);
    }
    return space;
}

static void prepare(struct call *call)
{
    const struct request_list list = requests_of(call);
    const bool is_single = plan_has(call, ROLE_STATUS);
    size_t most_done = is_single ? 1 : MIN(list.length, MOST_LISTED);
    size_t room = MIN(most_done, __atomic_load_n(&requests_needing_status, __ATOMIC_RELAXED));
    call->reserved += room > 0 ? LISTS * (room + journal_words(sizeof(struct journal_array))) : 0;
    if (is_single) {
        statuses_provide(call);
    } else if (plan_has(call, ROLE_INDICES)) {
        call->reserved += list.recorded + journal_words(sizeof(struct journal_array));
    }
    bool needs_space = (room > 0 && !is_single) || list.length > list.recorded;
    struct workspace *space = needs_space ? make_workspace(call, list.length, room) : NULL;
    for (size_t i = list.recorded; space != NULL && i < list.length; i++) {
        space->handles[i] = plan_load(call, plan_index(call, ROLE_REQUESTS), i);
    }
    call->memo = (uintptr_t)space;
}

static void note(struct call *call, enum list list, uint64_t value)
{
    /* A call with one status gets its space only now, so that a fruitless poll pays nothing for it. */
    if (call->memo == 0 && plan_has(call, ROLE_STATUS)) {
        call->memo = (uintptr_t)make_workspace(call, 0, 1);
    }
    struct workspace *space = (struct workspace *)call->memo;
    if (space != NULL && space->lengths[list]++ < space->room) {
        space->lists[list * space->room + space->lengths[list] - 1] = value;
    }
}

static void record_lists(struct call *call)
{
    const struct workspace *space = (const struct workspace *)call->memo;
    for (size_t list = 0; space != NULL && list < LISTS; list++) {
        size_t count = MIN(space->lengths[list], space->room);
        struct journal_array *array =
            count == 0 ? NULL
                       : call_add_item(call, ITEM_ARRAY, plan_index(call, ROLE_MATCHED) + list,
                                       journal_words(sizeof *array) + count);
        if (array != NULL) {
            array->length = (uint32_t)space->lengths[list];
            memcpy(array->elements, &space->lists[list * space->room], count * sizeof *array->elements);
        }
    }
}

static uint64_t handle_on_entry(const struct call *call, struct request_list list, size_t position)
{
    const struct workspace *space = (const struct workspace *)call->memo;
    if (position < list.recorded) {
        return list.handles[position];
    }
    return space != NULL && position < list.length ? space->handles[position] : JOURNAL_ABSENT;
}

static bool was_cancelled(const struct request *request, const void *status)
{
    int flag = 0;
    return request->is_cancelled && status != NULL && abi.ask.test_cancelled(status, &flag) == 0 && flag;
}

static void settle(struct call *call, const struct request *request, size_t position, const void *status)
{
    bool completes = call_has_class(call, CLASS_COMPLETE);
    if (was_cancelled(request, status)) {
        note(call, CANCELLED, position);
        if (completes) {
            channels_take_back(request->comm, CHANNEL_SEND, request->send.world_rank, request->send.tag);
            channels_take_back(request->comm, CHANNEL_RECEIVE, request->receive.world_rank,
                               request->receive.tag);
        }
        return;
    }
    /* MPICH gives source 0 and tag 0 for MPI_Isendrecv, whatever it received. */
    if (request->send.rank != JOURNAL_ABSENT && abi.family != ABI_OPEN_MPI) {
        status = NULL;
    }
    if (completes && request->needs_status && status == NULL) {
        gaps_note(GAP_COUNTERS);
    }
    if (request->has_envelope) {
        statuses_record(call, messages_envelope(request->receive, status));
    }
    if (request->is_message && messages_is_wildcard(request->receive)) {
        struct route matched = messages_matched(request->comm, status);
        if (wildcards_is_contested(request->comm, &request->wildcard)) {
            plan_set(call, ROLE_UNCERTAIN, true);
        }
        note(call, MATCHED, position);
        note(call, MATCHED_SOURCES, matched.world_rank);
        note(call, MATCHED_TAGS, matched.tag);
        note(call, MATCHED_SEQUENCES,
             completes ? channels_next(request->comm, CHANNEL_RECEIVE, matched.world_rank, matched.tag)
                       : JOURNAL_ABSENT);
    }
}

/* MPI_Request_get_status and its kin report a request as done, but leave it to be completed. */
static void finish(struct call *call, struct request_list list, size_t position, const void *status)
{
    uint64_t handle = handle_on_entry(call, list, position);
    struct request *request = requests_find(call, position, handle);
    /* A null or inactive request tests as done for ever. */
    if (call_has_class(call, CLASS_COMPLETE) &&
        (request != NULL ? request->is_active : !journal_is_text(handle))) {
        pulse_note_progress();
    }
    if (request != NULL && request->is_active) {
        settle(call, request, position, status);
        if (call_has_class(call, CLASS_COMPLETE)) {
            requests_complete(request, call->record->end);
        }
    }
}

static void finish_some(struct call *call, struct request_list list)
{
    uint64_t done = plan_value(call, ROLE_OUTCOUNT);
    if (done > list.length) {
        return;
    }
    size_t room = 0;
    uint64_t *indices = call_add_array(call, plan_index(call, ROLE_INDICES), done, &room);
    for (size_t i = 0; i < done; i++) {
        uint64_t position = plan_load(call, plan_index(call, ROLE_INDICES), i);
        if (indices != NULL && i < room) {
            indices[i] = position;
        }
        finish(call, list, position, statuses_at(call, i));
    }
}

static void conclude(struct call *call)
{
    const struct request_list list = requests_of(call);
    lock_acquire();
    if (plan_has(call, ROLE_INDICES)) {
        finish_some(call, list);
    } else if (plan_has(call, ROLE_INDEX)) {
        finish(call, list, plan_value(call, ROLE_INDEX), statuses_at(call, 0));
    } else {
        for (size_t i = 0; i < list.length; i++) {
            finish(call, list, i, statuses_at(call, i));
        }
    }
    lock_release();
    record_lists(call);
}

/* A persistent request keeps its handle, so only the error can tell that it is done. */
static bool has_ended_in_failure(const struct call *call, size_t position, const void *status)
{
    if (plan_load(call, plan_index(call, ROLE_REQUESTS), position) == abi.constants[MPI_REQUEST_NULL]) {
        return true;
    }
    if (status == NULL) {
        return false;
    }
    if (plan_has(call, ROLE_STATUSES)) {
        return call->record->result_class == ERROR_MPI_ERR_IN_STATUS && !statuses_is_pending(status);
    }
    return !plan_has(call, ROLE_INDEX) || plan_load(call, plan_index(call, ROLE_INDEX), 0) == position;
}

static void conclude_failure(struct call *call)
{
    const struct request_list list = requests_of(call);
    enum error_class error = call->record->result_class;
    if (!call_has_class(call, CLASS_COMPLETE)) {
        return;
    }
    if (error == ERROR_MPI_ERR_IN_STATUS && plan_has(call, ROLE_INDICES)) {
        plan_set(call, ROLE_OUTCOUNT, plan_load(call, plan_index(call, ROLE_OUTCOUNT), 0));
        conclude(call);
        return;
    }
    /* Only then are the statuses written, and in the order of the requests. */
    bool has_statuses = (error == ERROR_MPI_ERR_TRUNCATE || error == ERROR_MPI_ERR_IN_STATUS) &&
                        !plan_has(call, ROLE_INDICES);
    lock_acquire();
    for (size_t i = 0; i < list.length; i++) {
        const void *status = has_statuses ? statuses_at(call, i) : NULL;
        if (!journal_is_text(handle_on_entry(call, list, i)) && has_ended_in_failure(call, i, status)) {
            finish(call, list, i, status);
        }
    }
    lock_release();
    record_lists(call);
}

const struct behaviour complete = {
    .hook = {prepare, conclude},
    .after_failure = conclude_failure,
    DETAILS(FACTS(matched), FACTS(matched_sources), FACTS(matched_tags), FACTS(matched_sequences),
            FACTS(cancelled), FACT(sequence_uncertain)),
};
