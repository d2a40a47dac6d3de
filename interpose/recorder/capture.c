#include "interpose/recorder/capture.h"

#include "include/hash.h"
#include "interpose/journal/facts.h"

static uint64_t read_string(const struct call *call, size_t index)
{
    uintptr_t address = call_argument(call, index);
    size_t length = 0;
    return readable_string(call->memory, address, JOURNAL_MAX_TEXT, &length)
               ? fact_text_value((const char *)address, length)
               : JOURNAL_ABSENT;
}

static uint64_t read_digest(const struct call *call, size_t index)
{
    const struct value *value = &call->signature->values[index];
    if (value->passing == PASS_VALUE) {
        return hash_bytes(HASH_SEED, call->arguments + value->argument[call->source] + value->field,
                          value->size);
    }
    uintptr_t address = call_argument(call, index) + value->field;
    return is_readable(call->memory, address, value->size)
               ? hash_bytes(HASH_SEED, (const void *)address, value->size)
               : JOURNAL_ABSENT;
}

static uint64_t read_float(const struct call *call, size_t index)
{
    uint64_t word = call_read(call, index, sizeof(float));
    if (word != JOURNAL_ABSENT) {
        float narrow = 0;
        memcpy(&narrow, &word, sizeof narrow);
        const double wide = narrow;
        memcpy(&word, &wide, sizeof word);
    }
    return word;
}

static uint64_t read_value(const struct call *call, size_t index)
{
    const struct value *value = &call->signature->values[index];
    if (value->type >= TYPE_KERNEL || value->outermost->is_array) {
        return JOURNAL_ABSENT;
    }
    switch (value->type) {
    case TYPE_STRING:
        return read_string(call, index);
    case TYPE_OPAQUE:
        return read_digest(call, index);
    case TYPE_FLOAT:
        return read_float(call, index);
    default:
        return call_read(call, index, value->size);
    }
}

static uint64_t extent_of(const struct call *call, const struct value *value,
                          const struct parameter *parameter)
{
    uint64_t terms[EXTENT_TERMS] = {0};
    for (size_t i = 0; i < EXTENT_TERMS && value->terms[i] != NO_VALUE; i++) {
        terms[i] = call->record->values[value->terms[i]];
        if (terms[i] == JOURNAL_ABSENT || (int64_t)terms[i] < 0) {
            return JOURNAL_UNKNOWN_SIZE;
        }
    }
    if (parameter->shape == EXTENT_ROWS) {
        return terms[1] == 0 || terms[2] == 0 ? 0 : terms[0] * (terms[2] - 1) + terms[1] * parameter->unit;
    }
    return parameter->shape == EXTENT_COUNT ? terms[0] * parameter->unit : JOURNAL_UNKNOWN_SIZE;
}

/* Buffers and arrays come after the values, because their extents are made of those. */
static void capture_extents(struct call *call, bool results)
{
    for (size_t i = 0; i < call->signature->count; i++) {
        const struct value *value = &call->signature->values[i];
        if (!value->has_extent || value->extent_is_result != results) {
            continue;
        }
        if (value->outermost->is_array) {
            uint64_t length = extent_of(call, value, value->outermost);
            if (length != JOURNAL_UNKNOWN_SIZE) {
                call_capture_array(call, i, length);
            }
            continue;
        }
        uint64_t address = call->record->values[i];
        enum buffer_access access = value->parameter->access;
        if (address != JOURNAL_ABSENT && (address != 0 || access != ACCESS_NAMED)) {
            call_add_buffer_at(call, i, access, address, extent_of(call, value, value->parameter));
        }
    }
}

static void capture_values(const struct call *call)
{
    const struct signature *signature = call->signature;
    const unsigned char *arguments = call->arguments;
    uint64_t *words = call->record->values;
    /* Two at a time, since a draft has room to spare. */
    for (size_t i = 0, count = signature->count; i < count; i += 2) {
        words[i] = words[i + 1] = JOURNAL_ABSENT;
    }
    const struct plain_load *end = signature->plain_loads + signature->plain_count;
    if (call->source == SOURCE_FRAME) {
        for (const struct plain_load *load = signature->plain_loads; load < end; load++) {
            words[load->index] = (plain_load_bits(load, arguments) ^ load->sign) - load->sign;
        }
    } else {
        for (const struct plain_load *load = signature->plain_loads; load < end; load++) {
            words[load->index] = call_read(call, load->index, signature->values[load->index].size);
        }
    }
    for (uint64_t rest = signature->other_inputs; rest != 0; rest &= rest - 1) {
        words[__builtin_ctzll(rest)] = read_value(call, (size_t)__builtin_ctzll(rest));
    }
}

void capture_arguments(struct call *call)
{
    const struct signature *signature = call->signature;
    capture_values(call);
    if (signature->has_extents) {
        capture_extents(call, false);
    }
    if (signature->api->describe != NULL) {
        signature->api->describe(call);
    }
}

void capture_prepare(struct call *call)
{
    const struct signature *signature = call->signature;
    if (signature->api->number != NULL) {
        signature->api->number(call);
    }
    if (signature->row->hook != NULL && signature->row->hook->before != NULL) {
        signature->row->hook->before(call);
    }
}

__attribute__((noinline)) static void capture_outputs(struct call *call)
{
    for (size_t i = 0; i < call->signature->count; i++) {
        if (call->signature->values[i].passing == PASS_OUT) {
            call->record->values[i] = read_value(call, i);
        }
    }
    if (call->signature->has_extents) {
        capture_extents(call, true);
    }
}

void capture_results(struct call *call, enum outcome outcome)
{
    const struct signature *signature = call->signature;
    if (outcome != OUTCOME_FAILURE && signature->has_results) {
        capture_outputs(call);
    }
    if (signature->api->conclude != NULL) {
        signature->api->conclude(call, outcome);
    }
    if (outcome == OUTCOME_SUCCESS && signature->row->hook != NULL && signature->row->hook->after != NULL) {
        signature->row->hook->after(call);
    }
}

bool capture_finds_same_results(const struct call *call)
{
    for (size_t i = 0; i < call->signature->count; i++) {
        if (call->signature->values[i].passing == PASS_OUT &&
            read_value(call, i) != call->record->values[i]) {
            return false;
        }
    }
    return true;
}
