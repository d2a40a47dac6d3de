#include "interpose/recorder/call.h"

#include "interpose/recorder/gpu.h"

#include <string.h>
#include <sys/param.h>

uint64_t call_value(const struct call *call, const char *name)
{
    uint8_t index = signature_find(call->signature, name);
    return index == NO_VALUE ? JOURNAL_ABSENT : call->record->values[index];
}

void call_set_value(struct call *call, const char *name, uint64_t value)
{
    uint8_t index = signature_find(call->signature, name);
    if (index != NO_VALUE) {
        call->record->values[index] = value;
    }
}

uint64_t call_argument(const struct call *call, size_t index)
{
    uint64_t word = 0;
    memcpy(&word, call->arguments + call->signature->values[index].argument[call->source], sizeof word);
    return word;
}

uint64_t call_read(const struct call *call, size_t index, size_t size)
{
    const struct value *value = &call->signature->values[index];
    if (value->passing == PASS_VALUE) {
        return value_load(value, call->arguments + value->argument[call->source] + value->field, size);
    }
    return call_read_element(call, index, size, 0);
}

uint64_t call_read_element(const struct call *call, size_t index, size_t size, size_t element)
{
    const struct value *value = &call->signature->values[index];
    size_t stride = value->outermost->type == TYPE_STRUCT ? value->outermost->size : size;
    uintptr_t address = call_argument(call, index) + element * stride + value->field;
    bool is_written = call->has_succeeded && value->passing == PASS_OUT && is_address(address);
    return is_written || is_readable(call->memory, address, size)
               ? value_load(value, (const void *)address, size)
               : JOURNAL_ABSENT;
}

void *call_add_item(struct call *call, enum journal_item_type type, size_t index, size_t words)
{
    if (index == NO_VALUE || call->filled + words > call->capacity) {
        return NULL;
    }
    uint64_t *start = (uint64_t *)call->record + call->filled;
    const struct journal_item item = {(uint8_t)type, (uint8_t)index, (uint16_t)words};
    uint64_t first_word = 0;
    memcpy(&first_word, &item, sizeof item);
    memcpy(start, &first_word, sizeof first_word);
    call->filled += words;
    return start;
}

/* Null if the record has no room. It is as short as it can be, with room behind it to grow. */
static struct journal_buffer *add_buffer(struct call *call, size_t index, enum journal_memory_kind kind,
                                         enum buffer_access access, uint64_t address, uint64_t bytes)
{
    if (index == NO_VALUE || call->filled + journal_words(sizeof(struct journal_buffer)) > call->capacity) {
        return NULL;
    }
    struct journal_buffer *buffer = (struct journal_buffer *)((uint64_t *)call->record + call->filled);
    const size_t words = journal_words(offsetof(struct journal_buffer, allocation));
    buffer->item = (struct journal_item){ITEM_BUFFER, (uint8_t)index, (uint16_t)words};
    buffer->kind = (uint8_t)kind;
    buffer->access = (uint8_t)access;
    buffer->device = -1;
    buffer->address = address;
    buffer->bytes = bytes;
    call->filled += words;
    return buffer;
}

void call_add_buffer_at(struct call *call, size_t index, enum buffer_access access, uint64_t address,
                        uint64_t bytes)
{
    struct journal_buffer *buffer =
        add_buffer(call, index, address == 0 ? MEMORY_UNKNOWN : MEMORY_HOST, access, address, bytes);
    if (buffer != NULL && gpu_is_attached() && address != 0 && gpu_classify(buffer)) {
        call->filled += journal_words(sizeof *buffer) - buffer->item.words;
        buffer->item.words = (uint16_t)journal_words(sizeof *buffer);
    }
}

void call_add_buffer(struct call *call, const char *role, enum buffer_access access, uint64_t address,
                     uint64_t bytes)
{
    call_add_buffer_at(call, signature_find(call->signature, role), access, address, bytes);
}

void call_add_in_place(struct call *call, size_t index)
{
    add_buffer(call, index, MEMORY_IN_PLACE, ACCESS_NAMED, 0, JOURNAL_UNKNOWN_SIZE);
}

uint64_t *call_add_array(struct call *call, size_t index, size_t length, size_t *count)
{
    size_t header = journal_words(sizeof(struct journal_array));
    size_t room = call->capacity - MIN(call->capacity, call->filled + header);
    *count = MIN(MIN(length, JOURNAL_MAX_ELEMENTS), room);
    struct journal_array *array = call_add_item(call, ITEM_ARRAY, index, header + *count);
    if (array == NULL) {
        return NULL;
    }
    array->length = (uint32_t)MIN(length, UINT32_MAX);
    return array->elements;
}

void call_capture_array(struct call *call, size_t index, size_t length)
{
    size_t size = call->signature->values[index].size;
    if (length > 0 && call_read_element(call, index, size, 0) == JOURNAL_ABSENT) {
        return;
    }
    size_t count = 0;
    uint64_t *elements = call_add_array(call, index, length, &count);
    for (size_t i = 0; elements != NULL && i < count; i++) {
        elements[i] = call_read_element(call, index, size, i);
    }
}

size_t call_array(const struct call *call, const char *name, const uint64_t **elements)
{
    uint8_t index = signature_find(call->signature, name);
    const uint64_t *words = (const uint64_t *)call->record;
    for (size_t at = JOURNAL_CALL_WORDS + call->signature->count; at < call->filled;) {
        const struct journal_array *array = (const struct journal_array *)&words[at];
        if (array->item.type == ITEM_ARRAY && array->item.value == index) {
            *elements = array->elements;
            return array->item.words - journal_words(sizeof *array);
        }
        at += MAX(array->item.words, 1); /* a truncated journal reads as zeros */
    }
    *elements = NULL;
    return 0;
}
