/* One form of a table row under the ABI in use, worked out once so that a call needs no search by name. */
#ifndef P2PTRACE_MPI_PLAN_H
#define P2PTRACE_MPI_PLAN_H

#include "interpose/mpi/table.h"
#include "interpose/recorder/call.h"

/* What a value is to its call. */
enum role {
    ROLE_COMM, /* or window, or file */
    ROLE_COMM_ID,
    ROLE_SEQUENCE,
    ROLE_ROOT,
    ROLE_OP,
    ROLE_MADE, /* a new handle, other than a request */
    ROLE_GROUP,
    ROLE_FREED_TYPE,
    ROLE_OLD_TYPE,
    ROLE_MEMBER_TYPES,
    ROLE_BLOCK_LENGTHS,
    ROLE_DEST,
    ROLE_SOURCE,
    ROLE_TARGET,
    ROLE_SEND_TAG,
    ROLE_RECEIVE_TAG,
    ROLE_RECEIVE_SEQUENCE,
    ROLE_UNCERTAIN,
    ROLE_MATCHED_SOURCE,
    ROLE_MATCHED_TAG,
    ROLE_NEW_REQUEST,
    ROLE_REQUESTS, /* one or an array */
    ROLE_COUNT,
    ROLE_FLAG,
    ROLE_INDEX,
    ROLE_OUTCOUNT,
    ROLE_INDICES,
    ROLE_STATUS, /* its source; its tag is the next value */
    ROLE_STATUSES,
    ROLE_SEQUENCES,
    ROLE_MATCHED, /* the first of a completion's details */
    ROLES,
};

/* A set of values, by index. */
typedef uint64_t value_set;

/* Removes the first from a set that is not empty. */
static inline size_t plan_take(value_set *set)
{
    size_t index = (size_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return index;
}

static inline value_set plan_only(size_t index)
{
    return index == NO_VALUE ? 0 : UINT64_C(1) << index;
}

struct plan {
    struct call_row row; /* first, so that a signature leads here */
    const struct signature *signature;
    const struct behaviour *behaviour; /* may be null */
    size_t fortran_stack_words;
    size_t reserved_words;
    value_set inputs;     /* of MPI's own types, arrays apart */
    value_set by_pointer; /* those of them that the recorder has not read */
    value_set outputs;
    value_set peers;
    value_set data; /* datatypes that come with a count */
    value_set buffers;
    value_set arrays;
    value_set significant[SIGNIFICANCES];
    bool has_one_block;                  /* one count of one datatype sizes all its buffers */
    uint8_t roles[ROLES];                /* the index of each one's value, or NO_VALUE */
    uint8_t details[JOURNAL_MAX_VALUES]; /* of a peer or of data, the index of its first detail */
    char name[LONGEST_MPI_NAME];
};

/* Null when there is no room for it. */
const struct plan *plan_for(uint32_t code);

static inline const struct plan *plan_of(const struct call *call)
{
    return (const struct plan *)call->signature->row;
}

static inline uint8_t plan_index(const struct call *call, enum role role)
{
    return plan_of(call)->roles[role];
}

static inline bool plan_has(const struct call *call, enum role role)
{
    return plan_index(call, role) != NO_VALUE;
}

static inline enum value_type plan_type(const struct call *call, enum role role)
{
    return call->signature->values[plan_index(call, role)].type;
}

/* As recorded, or JOURNAL_ABSENT. */
static inline uint64_t plan_value(const struct call *call, enum role role)
{
    return plan_has(call, role) ? call->record->values[plan_index(call, role)] : JOURNAL_ABSENT;
}

static inline void plan_set(struct call *call, enum role role, uint64_t value)
{
    if (plan_has(call, role)) {
        call->record->values[plan_index(call, role)] = value;
    }
}

/* The first detail of a peer: its world rank. */
static inline uint64_t plan_world_rank(const struct call *call, enum role role)
{
    return plan_has(call, role) ? call->record->values[plan_of(call)->details[plan_index(call, role)]]
                                : JOURNAL_ABSENT;
}

/* As the program passed it, or JOURNAL_ABSENT. */
static inline uint64_t plan_read(const struct call *call, size_t index)
{
    return call_read(call, index, call->signature->values[index].size);
}

/* Where the real call takes an argument from. */
static inline uintptr_t *plan_argument(const struct call *call, size_t index)
{
    return (uintptr_t *)(call->arguments + call->signature->values[index].argument[SOURCE_FRAME]);
}

/* An element that is known to be readable, because it was checked or because MPI has just written it. */
static inline uint64_t plan_load(const struct call *call, size_t index, size_t element)
{
    const struct value *value = &call->signature->values[index];
    return value_load(value, (const void *)(*plan_argument(call, index) + element * value->size),
                      value->size);
}

#endif
