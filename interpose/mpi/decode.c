#include "interpose/mpi/decode.h"

#include "interpose/base/lock.h"
#include "interpose/journal/counters.h"
#include "interpose/mpi/names.h"
#include "interpose/mpi/transfer.h"

static void apply_root(struct transfer *transfer)
{
    const struct comm *comm = transfer->comm;
    const value_set *significant = plan_of(transfer->call)->significant;
    uint64_t root = plan_value(transfer->call, ROLE_ROOT);
    bool is_leaf = true;
    if (comm != NULL && comm->remote_members != NULL) {
        transfer->is_root = root == abi.constants[MPI_ROOT];
        is_leaf = !transfer->is_root && root != abi.constants[MPI_PROC_NULL];
    } else {
        transfer->is_root = comm != NULL && root == (uint64_t)comm->rank;
    }
    transfer->ignored |= (transfer->is_root ? 0 : significant[ON_ROOT]) |
                         (is_leaf ? 0 : significant[ON_LEAVES]) |
                         (transfer->is_root || is_leaf ? 0 : significant[ON_ROOT_AND_LEAVES]);
}

static value_set terms_of(const struct call *call, size_t index)
{
    const uint8_t *terms = call->signature->values[index].terms;
    return plan_only(terms[0]) | plan_only(terms[1]) | plan_only(terms[2]);
}

/* MPI_IN_PLACE voids the count and datatype of its buffer, except in a reduction, whose buffers share them.
 */
static void apply_in_place(struct transfer *transfer)
{
    const struct call *call = transfer->call;
    for (value_set rest = plan_of(call)->buffers & ~transfer->ignored; rest != 0;) {
        size_t index = plan_take(&rest);
        if (call->record->values[index] == abi.constants[MPI_IN_PLACE]) {
            transfer->in_place = plan_only(index);
            transfer->ignored |= plan_has(call, ROLE_OP) ? 0 : terms_of(call, index);
            return;
        }
    }
}

static void find_ignored(struct transfer *transfer)
{
    const struct call *call = transfer->call;
    const value_set *significant = plan_of(call)->significant;
    if (plan_has(call, ROLE_ROOT)) {
        apply_root(transfer);
    }
    if (call_has_class(call, CLASS_COLLECTIVE)) {
        apply_in_place(transfer);
        if (transfer->in_place == 0 && transfer->comm != NULL && transfer->comm->rank == 0) {
            transfer->ignored |= significant[ON_LATER_RANKS];
        }
    } else if (significant[UNLESS_NO_OP] != 0 && plan_value(call, ROLE_OP) == abi.constants[MPI_NO_OP]) {
        transfer->ignored |= significant[UNLESS_NO_OP];
    }
}

static uint64_t world_rank_of(const struct comm *comm, uint64_t peer)
{
    if ((int64_t)peer >= 0) {
        return comms_world_rank(comm, peer);
    }
    if (comm != NULL && peer == abi.constants[MPI_ROOT]) {
        return (uint64_t)ranks_at(comm->members, comm->rank);
    }
    uint64_t name = names_show(TYPE_MPI_RANK, peer);
    return journal_is_text(name) ? name : JOURNAL_ABSENT;
}

static struct comm *find_comm(struct call *call)
{
    struct comm *comm = plan_has(call, ROLE_COMM)
                            ? comms_find(plan_type(call, ROLE_COMM), plan_value(call, ROLE_COMM))
                            : NULL;
    if (comm != NULL) {
        plan_set(call, ROLE_COMM_ID, comm->id);
    }
    call->memo = (uintptr_t)comm;
    return comm;
}

void decode_arguments(struct call *call)
{
    const struct plan *plan = plan_of(call);
    uint64_t *values = call->record->values;
    call->reserved += plan->reserved_words;
    for (value_set rest = plan->by_pointer; rest != 0;) {
        size_t index = plan_take(&rest);
        values[index] = plan_read(call, index);
    }
    struct transfer transfer = {.call = call, .comm = find_comm(call)};
    if ((plan->buffers | plan->peers) != 0) {
        find_ignored(&transfer);
        transfer_describe_data(&transfer);
    }
    if (plan->arrays != 0) {
        transfer_describe_arrays(&transfer);
    }
    for (value_set rest = plan->peers & ~transfer.ignored; rest != 0;) {
        size_t index = plan_take(&rest);
        values[plan->details[index]] = world_rank_of(transfer.comm, values[index]);
    }
    for (value_set rest = plan->inputs; rest != 0;) {
        size_t index = plan_take(&rest);
        if (values[index] != JOURNAL_ABSENT) {
            values[index] = names_show(call->signature->values[index].type, values[index]);
        }
    }
    for (value_set rest = transfer.ignored; rest != 0;) {
        values[plan_take(&rest)] = JOURNAL_ABSENT;
    }
}

void decode_sequence(struct call *call)
{
    const struct comm *comm = comms_on_entry(call);
    if (comm != NULL && call_has_class(call, CLASS_COLLECTIVE)) {
        plan_set(call, ROLE_SEQUENCE, counter_next_in_turn(comm->collectives));
    }
}

void decode_take_back_sequence(struct call *call)
{
    if (!call_has_class(call, CLASS_COLLECTIVE)) {
        return;
    }
    lock_acquire();
    const struct comm *comm = comms_on_return(call);
    /* An error handler may have taken later numbers. */
    if (comm != NULL && comm->collectives != NULL &&
        comm->collectives->count == plan_value(call, ROLE_SEQUENCE)) {
        comm->collectives->count--;
        plan_set(call, ROLE_SEQUENCE, JOURNAL_ABSENT);
    }
    lock_release();
}

void decode_results(struct call *call, enum outcome outcome)
{
    for (value_set rest = plan_of(call)->outputs; rest != 0;) {
        size_t index = plan_take(&rest);
        enum value_type type = call->signature->values[index].type;
        if (*plan_argument(call, index) != 0 && (outcome == OUTCOME_SUCCESS || type >= TYPE_MPI_RANK)) {
            call->record->values[index] = names_show(type, plan_load(call, index, 0));
        }
    }
}
