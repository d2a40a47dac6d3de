#include "interpose/recorder/signature.h"

#include "interpose/arch/arch.h"
#include "interpose/base/lock.h"
#include "interpose/base/map.h"
#include "interpose/base/memory.h"
#include "interpose/journal/facts.h"
#include "interpose/recorder/drafts.h"

#include <string.h>
#include <sys/param.h>

static PROCESS_LOCAL struct map signatures; /* by row */

static uint16_t size_of(const struct parameter *parameter)
{
    switch (parameter->type) {
    case TYPE_UINT8:
        return sizeof(uint8_t);
    case TYPE_UINT16:
        return sizeof(uint16_t);
    case TYPE_INT:
    case TYPE_UINT:
    case TYPE_FLOAT:
        return sizeof(uint32_t);
    case TYPE_STRUCT:
    case TYPE_OPAQUE:
        return parameter->size;
    default:
        if (parameter->type >= TYPE_MPI_RANK) {
            return sizeof(int32_t);
        }
        return parameter->size != 0 ? parameter->size : sizeof(uint64_t);
    }
}

static enum journal_value_format format_of(const struct value *value)
{
    switch (value->type) {
    case TYPE_UINT:
    case TYPE_UINT8:
    case TYPE_UINT16:
    case TYPE_UINT64:
        return FORMAT_UNSIGNED;
    case TYPE_INT:
    case TYPE_INT64:
        return FORMAT_SIGNED;
    case TYPE_FLOAT:
        return FORMAT_DOUBLE;
    default:
        return value->type >= TYPE_MPI_RANK ? FORMAT_SIGNED : FORMAT_HEX;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tables nest structs */
static size_t alignment_of(const struct parameter *parameter)
{
    if (parameter->type != TYPE_STRUCT) {
        return parameter->type == TYPE_OPAQUE ? 1 : size_of(parameter);
    }
    size_t alignment = 1;
    for (const struct parameter *field = parameter->fields; field->type != TYPE_END; field++) {
        size_t needed = alignment_of(field);
        alignment = MAX(alignment, needed);
    }
    return alignment;
}

static const char *field_name(const char *outer, const char *inner)
{
    char *name = outer == NULL ? NULL : memory_allocate(strlen(outer) + strlen(inner) + sizeof ".");
    if (name != NULL) {
        stpcpy(stpcpy(stpcpy(name, outer), "."), inner);
    }
    return name;
}

/* Counts the values of a parameter, and with a signature also adds them. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tables nest structs */
static size_t flatten(struct signature *signature, struct value value)
{
    if (value.parameter->type != TYPE_STRUCT) {
        if (signature != NULL) {
            value.type = value.parameter->type;
            value.size = size_of(value.parameter);
            value.is_signed = format_of(&value) == FORMAT_SIGNED;
            signature->values[signature->count++] = value;
        }
        return 1;
    }
    size_t count = 0;
    for (const struct parameter *field = value.parameter->fields; field->type != TYPE_END; field++) {
        struct value inner = value;
        inner.parameter = field;
        inner.name = signature == NULL ? NULL : field_name(value.name, field->name);
        inner.field += field->offset;
        count += flatten(signature, inner);
    }
    return count;
}

static size_t place_parameters(struct signature *signature, const struct call_row *row)
{
    struct argument_layout frame = {0};
    size_t struct_end = 0;
    size_t count = 0;
    for (const struct parameter *parameter = row->parameters; parameter->type != TYPE_END; parameter++) {
        struct value value = {parameter, parameter, parameter->name, .passing = parameter->passing};
        if (parameter->passing != PASS_DETAIL) {
            bool by_value = parameter->passing == PASS_VALUE;
            size_t bytes = by_value ? size_of(parameter) : sizeof(void *);
            size_t alignment = by_value ? alignment_of(parameter) : sizeof(void *);
            value.argument[SOURCE_FRAME] = (uint16_t)arch_place_argument(&frame, bytes);
            value.argument[SOURCE_STRUCT] = (uint16_t)roundup(struct_end, alignment);
            struct_end = value.argument[SOURCE_STRUCT] + bytes;
        }
        count += flatten(signature, value);
    }
    if (signature != NULL) {
        signature->stack_words = frame.stack_words;
    }
    return count;
}

uint8_t signature_find(const struct signature *signature, const char *name)
{
    for (size_t i = 0; i < signature->count; i++) {
        if (strcmp(signature->values[i].name, name) == 0) {
            return (uint8_t)i;
        }
    }
    return NO_VALUE;
}

static bool resolve_terms(const struct signature *signature, const char *const *names, uint8_t *terms,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i] == NULL) {
            terms[i] = NO_VALUE;
        } else if (names[i][0] == '@') {
            terms[i] = strcmp(names[i], "@thread") == 0 ? THREAD_TERM : CONTEXT_TERM;
        } else if ((terms[i] = signature_find(signature, names[i])) == NO_VALUE) {
            return false;
        }
    }
    return true;
}

static bool link_values(struct signature *signature)
{
    bool linked = true;
    for (size_t i = 0; i < signature->count; i++) {
        struct value *value = &signature->values[i];
        const struct parameter *extent = value->outermost->is_array ? value->outermost : value->parameter;
        linked = linked && resolve_terms(signature, extent->terms, value->terms, EXTENT_TERMS);
        value->has_extent = (extent->is_array || extent->access != ACCESS_NONE) &&
                            extent->shape <= EXTENT_ROWS && value->type <= TYPE_POINTER &&
                            value->passing != PASS_DETAIL;
        signature->has_extents = signature->has_extents || value->has_extent;
        signature->has_api_values = signature->has_api_values || value->type >= TYPE_KERNEL;
        /* Memory that a call registers or maps has its new kind only afterwards. */
        value->extent_is_result =
            value->passing == PASS_OUT ||
            (value->parameter->access == ACCESS_NAMED && (signature->row->classes & CLASS_ALLOCATE) != 0);
        signature->has_results = signature->has_results || value->extent_is_result;
        if (value->extent_is_result && value->parameter->access != ACCESS_NONE) {
            signature->result_words += journal_words(sizeof(struct journal_buffer));
        }
    }
    for (size_t i = 0; i < ROW_EFFECTS; i++) {
        const struct object_effect *effect = &signature->row->effects[i];
        linked = linked && resolve_terms(signature, effect->key, signature->keys[i], OBJECT_KEY_TERMS);
        if (effect->kind != OBJECT_NONE && !effect->releases) {
            signature->result_words += JOURNAL_LIFETIME_WORDS;
        }
    }
    return linked;
}

/* An integer, pointer or handle passed by value, as most are. */
static bool is_plain(const struct value *value)
{
    return value->passing == PASS_VALUE && (value->type <= TYPE_POINTER || value->type >= TYPE_MPI_BUFFER);
}

static bool plan_loads(struct signature *signature)
{
    struct plain_load *loads = memory_allocate(signature->count * sizeof *loads);
    signature->plain_loads = loads;
    for (size_t i = 0; i < signature->count; i++) {
        signature->plain_count += is_plain(&signature->values[i]);
    }
    size_t others = 0;
    for (size_t i = 0; loads != NULL && i < signature->count; i++) {
        const struct value *value = &signature->values[i];
        if (is_plain(value)) {
            size_t place = value->type == TYPE_MPI_BUFFER
                               ? signature->plain_count - ++signature->plain_buffers
                               : others++;
            loads[place] = (struct plain_load){
                .mask = UINT64_MAX >> (64 - 8 * value->size),
                .sign = value->is_signed && value->size == sizeof(int32_t) ? UINT32_C(1) << 31 : 0,
                .offset = (uint16_t)(value->argument[SOURCE_FRAME] + value->field),
                .index = (uint16_t)i};
        } else if (value->passing <= PASS_IN && value->type < TYPE_KERNEL && !value->outermost->is_array) {
            signature->other_inputs |= UINT64_C(1) << i;
        }
    }
    return loads != NULL;
}

struct signature *signature_build(const struct api *api, const struct call_row *row)
{
    size_t count = place_parameters(NULL, row);
    struct signature *signature =
        count > JOURNAL_MAX_VALUES ? NULL : memory_allocate(sizeof *signature + count * sizeof(struct value));
    if (signature == NULL) {
        return NULL;
    }
    signature->api = api;
    signature->row = row;
    place_parameters(signature, row);
    for (size_t i = 0; i < count; i++) {
        if (signature->values[i].name == NULL) {
            return NULL;
        }
    }
    if (!link_values(signature) || !plan_loads(signature)) {
        return NULL;
    }
    drafts_plan(signature);
    return signature;
}

static struct journal_value describe(const struct value *value)
{
    bool is_detail = value->passing == PASS_DETAIL;
    return (struct journal_value){
        .name = fact_text(value->name),
        .constants = fact_text(value->parameter->constants),
        .format = format_of(value),
        .flags = (value->passing == PASS_OUT ? VALUE_RESULT : 0U) |
                 (value->outermost->is_array ? VALUE_ARRAY : 0U) | (is_detail ? VALUE_DETAIL : 0U) |
                 (is_detail && strcmp(value->name, "sequence") == 0 ? VALUE_SEQUENCE : 0U),
    };
}

static uint32_t record(const struct signature *signature)
{
    struct journal_value values[JOURNAL_MAX_VALUES];
    for (size_t i = 0; i < signature->count; i++) {
        values[i] = describe(&signature->values[i]);
    }
    uint32_t api = fact_text(signature->api->name);
    uint32_t name = fact_text(signature->row->name);
    uint32_t results = fact_text(signature->api->results);
    size_t bytes = signature->count * sizeof *values;
    struct journal_signature *fact = fact_begin(FACT_SIGNATURE, sizeof *fact + bytes, FACT_ESSENTIAL);
    if (fact == NULL) {
        return 0;
    }
    fact->api = api;
    fact->name = name;
    fact->results = results;
    fact->classes = signature->row->classes;
    fact->count = (uint32_t)signature->count;
    memcpy(fact->values, values, bytes);
    return fact_commit(&fact->fact);
}

const struct signature *signature_of(const struct api *api, const struct call_row *row)
{
    lock_acquire();
    struct signature *signature = (struct signature *)map_get(&signatures, (uintptr_t)row);
    if (signature == NULL && (signature = signature_build(api, row)) != NULL) {
        signature->id = record(signature);
        map_put(&signatures, (uintptr_t)row, (uintptr_t)signature);
    }
    lock_release();
    return signature != NULL && signature->id != 0 ? signature : NULL;
}
