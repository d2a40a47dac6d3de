#include "interpose/mpi/plan.h"

#include "include/array.h"
#include "include/calls/mpi_parameters.h"
#include "interpose/arch/arch.h"
#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/memory.h"
#include "interpose/mpi/api.h"
#include "interpose/mpi/behaviours.h"

#include <stdio.h>

_Static_assert(JOURNAL_MAX_VALUES <= 64, "a set of values is one word");

enum {
    LONGEST_DETAIL = 24,
    MOST_NAMED_DETAILS = 8,
    FORTRAN_EXTRA_ARGUMENTS = 3 /* the error code, and the lengths of up to two strings */
};

/* A plan, and what its row points to. */
struct draft {
    struct plan plan;
    struct parameter status_fields[3];
    char names[MOST_NAMED_DETAILS][LONGEST_DETAIL];
    size_t name_count;
    size_t count;
    struct parameter parameters[JOURNAL_MAX_VALUES / 2 + 1];
};

static PROCESS_LOCAL struct map plans; /* by row and form */

static const struct {
    uint8_t role; /* enum role */
    char name[23];
} role_names[] = {
    {ROLE_COMM_ID, "comm_id"},
    {ROLE_SEQUENCE, "sequence"},
    {ROLE_ROOT, "root"},
    {ROLE_OP, "op"},
    {ROLE_GROUP, "group"},
    {ROLE_FREED_TYPE, "datatype"},
    {ROLE_OLD_TYPE, "oldtype"},
    {ROLE_MEMBER_TYPES, "array_of_types"},
    {ROLE_BLOCK_LENGTHS, "array_of_blocklengths"},
    {ROLE_DEST, "dest"},
    {ROLE_SOURCE, "source"},
    {ROLE_TARGET, "target_rank"},
    {ROLE_SEND_TAG, "tag"},
    {ROLE_SEND_TAG, "sendtag"},
    {ROLE_RECEIVE_TAG, "tag"},
    {ROLE_RECEIVE_TAG, "recvtag"},
    {ROLE_RECEIVE_SEQUENCE, "sequence"},
    {ROLE_RECEIVE_SEQUENCE, "recv_sequence"},
    {ROLE_UNCERTAIN, "sequence_uncertain"},
    {ROLE_MATCHED_SOURCE, "matched_source"},
    {ROLE_MATCHED_TAG, "matched_tag"},
    {ROLE_COUNT, "count"},
    {ROLE_COUNT, "incount"},
    {ROLE_FLAG, "flag"},
    {ROLE_INDEX, "index"},
    {ROLE_OUTCOUNT, "outcount"},
    {ROLE_INDICES, "array_of_indices"},
    {ROLE_STATUS, "status.MPI_SOURCE"},
    {ROLE_STATUSES, "array_of_statuses"},
    {ROLE_SEQUENCES, "sequences"},
    {ROLE_MATCHED, "matched"},
};

static bool is_handle(enum value_type type)
{
    return type >= TYPE_MPI_COMM && type <= TYPE_MPI_REQUEST;
}

static bool is_comm(const struct parameter *parameter)
{
    return parameter->type >= TYPE_MPI_COMM && parameter->type <= TYPE_MPI_FILE &&
           parameter->passing != PASS_OUT;
}

static bool is_data(const struct parameter *parameter)
{
    return parameter->type == TYPE_MPI_DATATYPE && parameter->shape >= EXTENT_MPI_SOURCES;
}

static void add(struct draft *draft, struct parameter parameter)
{
    if (is_handle(parameter.type)) {
        parameter.size =
            (uint16_t)abi.constants[parameter.type == TYPE_MPI_FILE ? FILE_HANDLE_BYTES : HANDLE_BYTES];
    } else if (parameter.type == TYPE_MPI_STATUS) {
        draft->status_fields[0] = (struct parameter)PEER(MPI_SOURCE);
        draft->status_fields[1] = (struct parameter)TAG(MPI_TAG);
        parameter.type = TYPE_STRUCT;
        parameter.fields = draft->status_fields;
    }
    draft->parameters[draft->count++] = parameter;
}

static void add_parameters(struct draft *draft, const struct table_row *row, unsigned form)
{
    bool makes_request = (form & (NONBLOCKING | PERSISTENT)) != 0;
    for (const struct parameter *each = row->parameters; each->type != TYPE_END; each++) {
        struct parameter parameter = *each;
        if (parameter.type == TYPE_MPI_COUNT) {
            parameter.type = form & LARGE ? TYPE_INT64 : TYPE_INT;
        }
        if (parameter.type != TYPE_MPI_STATUS || !makes_request) {
            add(draft, parameter);
        }
    }
    if ((form & PERSISTENT) != 0 && (row->classes & CLASS_COLLECTIVE) != 0) {
        add(draft, (struct parameter)INFO());
    }
    if (makes_request) {
        add(draft, (struct parameter)REQUEST(OUT));
    }
}

static void add_detail(struct draft *draft, enum value_type type, const char *stem, size_t length,
                       const char *ending)
{
    char *name = draft->names[draft->name_count++];
    snprintf(name, LONGEST_DETAIL, "%.*s%s%s", (int)length, stem, length > 0 ? "_" : "", ending);
    add(draft, (struct parameter){.name = name, .type = (uint8_t)type, DETAIL});
}

/* "send" of sendtype and "origin" of origin_datatype; nothing of datatype. */
static size_t stem_length(const char *name)
{
    const char *end = strstr(name, "datatype");
    end = end != NULL ? end : strstr(name, "type");
    return (size_t)(end - name) - (end > name && end[-1] == '_');
}

static void add_details(struct draft *draft, size_t parameter_count)
{
    const uint32_t classes = draft->plan.row.classes;
    for (size_t i = 0; i < parameter_count; i++) {
        if (is_comm(&draft->parameters[i])) {
            add(draft, (struct parameter)POINTER(comm_id, DETAIL));
            break;
        }
    }
    if ((classes & (CLASS_COLLECTIVE | CLASS_SEND | CLASS_RECEIVE)) != 0) {
        add(draft, (struct parameter)FACT(sequence));
    }
    if ((classes & CLASS_SEND) != 0 && (classes & CLASS_RECEIVE) != 0) {
        add(draft, (struct parameter)FACT(recv_sequence));
    }
    if ((classes & CLASS_RECEIVE) != 0 && (classes & CLASS_PERSISTENT) == 0) {
        add(draft, (struct parameter)FACT(sequence_uncertain));
    }
    for (size_t i = 0; i < parameter_count; i++) {
        const char *name = draft->parameters[i].name;
        if (draft->parameters[i].type == TYPE_MPI_RANK) {
            draft->plan.details[i] = (uint8_t)draft->count;
            add_detail(draft, TYPE_INT64, "world", strlen("world"), name);
        } else if (is_data(&draft->parameters[i])) {
            draft->plan.details[i] = (uint8_t)draft->count;
            add_detail(draft, TYPE_POINTER, name, stem_length(name), "signature");
            add_detail(draft, TYPE_INT64, name, stem_length(name), "bytes");
        }
    }
    if ((classes & CLASS_RECEIVE) != 0 ? (classes & (CLASS_NONBLOCKING | CLASS_PERSISTENT)) == 0
                                       : draft->plan.behaviour == &probe) {
        add(draft, (struct parameter)FACT(matched_source));
        add(draft, (struct parameter)FACT(matched_tag));
    }
    const struct behaviour *behaviour = draft->plan.behaviour;
    for (const struct parameter *each = behaviour == NULL ? NULL : behaviour->details;
         each != NULL && each->type != TYPE_END; each++) {
        add(draft, *each);
    }
}

static uint32_t classes_of(const struct table_row *row, unsigned form)
{
    if ((form & (NONBLOCKING | PERSISTENT)) == 0) {
        return row->classes;
    }
    return (row->classes & ~(uint32_t)CLASS_BLOCKING) |
           (form & PERSISTENT ? CLASS_PERSISTENT : CLASS_NONBLOCKING);
}

static void give_role(struct plan *plan, enum role role, size_t index)
{
    if (plan->roles[role] == NO_VALUE) {
        plan->roles[role] = (uint8_t)index;
    }
}

static void sort_value(struct plan *plan, size_t index)
{
    const struct value *value = &plan->signature->values[index];
    const struct parameter *parameter = value->outermost;
    const value_set only = plan_only(index);
    if (parameter->passing == PASS_DETAIL || parameter->type == TYPE_STRUCT) {
        return;
    }
    plan->significant[parameter->significance] |= only;
    plan->peers |= value->type == TYPE_MPI_RANK ? only : 0;
    plan->data |= is_data(parameter) ? only : 0;
    plan->buffers |= value->type == TYPE_MPI_BUFFER ? only : 0;
    if (parameter->is_array) {
        plan->arrays |= parameter->passing == PASS_IN && !value->has_extent ? only : 0;
    } else if (value->type >= TYPE_MPI_BUFFER) {
        *(parameter->passing == PASS_OUT ? &plan->outputs : &plan->inputs) |= only;
        plan->by_pointer |= parameter->passing == PASS_IN ? only : 0;
    }
    if (value->type == TYPE_MPI_REQUEST) {
        give_role(plan, parameter->passing == PASS_OUT ? ROLE_NEW_REQUEST : ROLE_REQUESTS, index);
    } else if (is_handle(value->type) && parameter->passing == PASS_OUT) {
        give_role(plan, ROLE_MADE, index);
    } else if (is_comm(parameter)) {
        give_role(plan, ROLE_COMM, index);
    } else if (value->type == TYPE_MPI_RANK && strcmp(value->name, "local_leader") == 0) {
        give_role(plan, ROLE_ROOT, index);
    }
}

static bool has_one_block(const struct plan *plan)
{
    bool is_one = __builtin_popcountll(plan->data) == 1;
    for (value_set rest = plan->buffers; rest != 0;) {
        const struct value *buffer = &plan->signature->values[plan_take(&rest)];
        is_one = is_one && buffer->parameter->shape == EXTENT_MPI_ONE && buffer->terms[1] != NO_VALUE &&
                 buffer->terms[2] == NO_VALUE;
    }
    return is_one;
}

static void sort_values(struct draft *draft)
{
    struct plan *plan = &draft->plan;
    memset(plan->roles, NO_VALUE, sizeof plan->roles);
    for (size_t i = 0; i < ARRAY_LENGTH(role_names); i++) {
        uint8_t index = signature_find(plan->signature, role_names[i].name);
        plan->roles[role_names[i].role] = index != NO_VALUE ? index : plan->roles[role_names[i].role];
    }
    for (size_t i = 0; i < plan->signature->count; i++) {
        sort_value(plan, i);
    }
    /* So far these count parameters, and a status is two values. */
    for (value_set rest = plan->peers | plan->data; rest != 0;) {
        uint8_t *detail = &plan->details[plan_take(&rest)];
        *detail = signature_find(plan->signature, draft->parameters[*detail].name);
    }
    plan->has_one_block = has_one_block(plan);
    plan->reserved_words = (plan->roles[ROLE_NEW_REQUEST] != NO_VALUE ? JOURNAL_LIFETIME_WORDS : 0U) +
                           (plan->behaviour != NULL && plan->behaviour->keeps ? JOURNAL_LIFETIME_WORDS : 0U);
}

static size_t fortran_stack_words(size_t parameter_count)
{
    struct argument_layout layout = {0};
    for (size_t i = 0; i < parameter_count + FORTRAN_EXTRA_ARGUMENTS; i++) {
        arch_place_argument(&layout, sizeof(void *));
    }
    return layout.stack_words;
}

static const struct plan *build(uint32_t code)
{
    struct draft *draft = memory_allocate(sizeof *draft);
    if (draft == NULL) {
        return NULL;
    }
    const struct table_row *row = table_row(code);
    struct plan *plan = &draft->plan;
    table_name(code, plan->name);
    plan->behaviour = row->behaviour;
    plan->row = (struct call_row){.name = plan->name,
                                  .suffix = table_form(code) & LARGE ? "_c" : "",
                                  .parameters = draft->parameters,
                                  .hook = row->behaviour == NULL ? NULL : &row->behaviour->hook,
                                  .classes = classes_of(row, table_form(code))};
    memcpy(plan->row.effects, row->effects, sizeof row->effects);
    add_parameters(draft, row, table_form(code));
    plan->fortran_stack_words = fortran_stack_words(draft->count);
    add_details(draft, draft->count);
    if ((plan->signature = signature_of(&mpi_api, &plan->row)) == NULL) {
        return NULL;
    }
    sort_values(draft);
    return plan;
}

const struct plan *plan_for(uint32_t code)
{
    code &= CODE_API_MASK | CODE_ROW_MASK | CODE_FORM_MASK;
    const struct plan *plan = (const struct plan *)map_get(&plans, code);
    if (plan == NULL) {
        lock_acquire();
        if ((plan = (const struct plan *)map_get(&plans, code)) == NULL && (plan = build(code)) != NULL) {
            map_put(&plans, code, (uintptr_t)plan);
        }
        lock_release();
    }
    return plan;
}
