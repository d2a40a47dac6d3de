#include "interpose/mpi/messages.h"

#include "interpose/base/lock.h"
#include "interpose/mpi/behaviours.h"
#include "interpose/mpi/names.h"
#include "interpose/mpi/wildcards.h"
#include "interpose/recorder/effects.h"

struct route messages_send_route(const struct call *call)
{
    return (struct route){plan_world_rank(call, ROLE_DEST), plan_value(call, ROLE_DEST),
                          plan_value(call, ROLE_SEND_TAG)};
}

struct route messages_receive_route(const struct call *call)
{
    return (struct route){plan_world_rank(call, ROLE_SOURCE), plan_value(call, ROLE_SOURCE),
                          plan_value(call, ROLE_RECEIVE_TAG)};
}

bool messages_is_wildcard(struct route receive)
{
    return receive.world_rank == names.of_constant[MPI_ANY_SOURCE] ||
           (receive.tag == names.of_constant[MPI_ANY_TAG] && !journal_is_text(receive.world_rank));
}

struct route messages_matched(const struct comm *comm, const void *status)
{
    struct envelope envelope = statuses_envelope(status);
    return (struct route){comms_world_rank(comm, envelope.source), envelope.source, envelope.tag};
}

struct envelope messages_envelope(struct route receive, const void *status)
{
    /* Taken from the call where it says: MPICH leaves some statuses blank. */
    if (receive.world_rank == names.of_constant[MPI_PROC_NULL]) {
        return (struct envelope){receive.world_rank, names.of_constant[MPI_ANY_TAG]};
    }
    bool is_open = journal_is_text(receive.rank) || journal_is_text(receive.tag);
    return is_open ? statuses_envelope(status) : (struct envelope){receive.rank, receive.tag};
}

static void number(struct call *call, enum channel_kind sends, enum channel_kind receives)
{
    if (call_has_class(call, CLASS_SEND)) {
        struct route route = messages_send_route(call);
        plan_set(call, ROLE_SEQUENCE,
                 channels_next(comms_on_entry(call), sends, route.world_rank, route.tag));
    }
    if (call_has_class(call, CLASS_RECEIVE)) {
        struct route route = messages_receive_route(call);
        plan_set(call, ROLE_RECEIVE_SEQUENCE,
                 channels_next(comms_on_entry(call), receives, route.world_rank, route.tag));
    }
}

static void provide_status(struct call *call)
{
    if (plan_has(call, ROLE_STATUS)) {
        statuses_provide(call);
    }
}

static void check_order(struct call *call, struct comm *comm, struct route receive)
{
    if (comm == NULL || __atomic_load_n(&comm->wildcards, __ATOMIC_RELAXED) == NULL) {
        return;
    }
    lock_acquire();
    if (wildcards_contest(comm, receive)) {
        plan_set(call, ROLE_UNCERTAIN, true);
    }
    lock_release();
}

/* A persistent request is numbered each time that it is started. */
static void post(struct call *call)
{
    if (!call_has_class(call, CLASS_PERSISTENT)) {
        number(call, CHANNEL_SEND, CHANNEL_RECEIVE);
    }
    if (plan_has(call, ROLE_UNCERTAIN)) {
        check_order(call, comms_on_entry(call), messages_receive_route(call));
    }
    provide_status(call);
}

/* Records what was found. With `takes` it also gets its number, which it could not on entry. */
static void record_match(struct call *call, bool takes)
{
    lock_acquire();
    struct comm *comm = comms_on_return(call);
    struct route matched = messages_matched(comm, statuses_at(call, 0));
    plan_set(call, ROLE_MATCHED_SOURCE, matched.world_rank);
    plan_set(call, ROLE_MATCHED_TAG, matched.tag);
    if (takes) {
        check_order(call, comm, matched);
        plan_set(call, ROLE_RECEIVE_SEQUENCE,
                 channels_next(comm, CHANNEL_RECEIVE, matched.world_rank, matched.tag));
    }
    lock_release();
}

static void record_status(struct call *call)
{
    if (plan_has(call, ROLE_STATUS)) {
        statuses_record(call, messages_envelope(messages_receive_route(call), statuses_at(call, 0)));
    }
}

static void deliver(struct call *call)
{
    record_status(call);
    if (plan_has(call, ROLE_STATUS) && messages_is_wildcard(messages_receive_route(call))) {
        record_match(call, true);
    }
}

static void undo(struct call *call)
{
    if (call_has_class(call, CLASS_PERSISTENT)) {
        return;
    }
    struct route send = messages_send_route(call);
    struct route receive = messages_receive_route(call);
    lock_acquire();
    channels_take_back(comms_on_return(call), CHANNEL_SEND, send.world_rank, send.tag);
    channels_take_back(comms_on_return(call), CHANNEL_RECEIVE, receive.world_rank, receive.tag);
    lock_release();
    plan_set(call, ROLE_SEQUENCE, JOURNAL_ABSENT);
    plan_set(call, ROLE_RECEIVE_SEQUENCE, JOURNAL_ABSENT);
}

/* A message that was too long has been taken all the same. After any other error, none has moved. */
static void fail(struct call *call)
{
    if (call->record->result_class == ERROR_MPI_ERR_TRUNCATE) {
        deliver(call);
    } else {
        undo(call);
    }
}

/* Partitioned requests are matched once, as they are made, and only with one another. */
static void pair(struct call *call)
{
    number(call, CHANNEL_PARTITIONED_SEND, CHANNEL_PARTITIONED_RECEIVE);
}

static void find(struct call *call)
{
    record_status(call);
    if (plan_world_rank(call, ROLE_SOURCE) == names.of_constant[MPI_PROC_NULL]) {
        return;
    }
    record_match(call, call_has_class(call, CLASS_RECEIVE));
    if (plan_has(call, ROLE_MADE)) {
        effects_keep(call, OBJECT_MPI_MESSAGE, plan_value(call, ROLE_MADE), 0, call->record->end);
    }
}

const struct behaviour pass_message = {.hook = {post, deliver}, .after_failure = fail, .undo = undo};
const struct behaviour pair_partitions = {.hook.before = pair};
const struct behaviour probe = {.hook = {provide_status, find}, .keeps = true};
const struct behaviour take_probed = {.hook = {provide_status, record_status}};
