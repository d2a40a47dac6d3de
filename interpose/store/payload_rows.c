#include "interpose/store/payload_rows.h"

#include "include/hash.h"
#include "interpose/store/arguments.h"
#include "interpose/store/buffer_names.h"

#include <stdio.h>

enum {
    MOST_RECENT = 1 << 15,
    RECENT_PROBES = 4,
    /* A journal holds a text once, and each payload has a copy. Past this much JSON, long texts are cut. */
    JSON_BYTES_FOR_ANY_JOURNAL = 16 << 20,
    JSON_BYTES_PER_CALL_BYTE = 32,
};

struct signature_rows {
    struct arguments_format *args;
    struct arguments_format *details;
    const struct constant_set *results;
};

struct recent {
    uint64_t hash;
    int64_t id; /* 0 in a free slot */
};

struct payload_rows {
    const struct reader *reader;
    struct signature_rows *signatures; /* by id */
    struct json_text args;
    struct json_text details;
    int64_t json_allowance; /* in bytes; negative once it is spent */
    int64_t last_id;
    size_t slots; /* a power of two */
    struct recent recent[];
};

static size_t count_call_words(const struct image *image)
{
    size_t words = 0;
    for (size_t i = 1; i < image->block_count; i++) {
        words += image->blocks[i].kind == BLOCK_FACTS ? 0 : image_block_used(&image->blocks[i]);
    }
    return words;
}

/* Several for each call of a small journal, which would take longer to clear them all than to be read. */
static size_t count_slots(size_t words)
{
    size_t slots = RECENT_PROBES;
    while (slots < words / JOURNAL_CALL_WORDS && slots < MOST_RECENT) {
        slots *= 2;
    }
    return slots;
}

struct payload_rows *payload_rows_open(const struct reader *reader)
{
    struct output *output = reader->output;
    size_t words = count_call_words(reader->image);
    size_t slots = count_slots(words);
    struct payload_rows *rows = sql_allocate(output, 1, sizeof *rows + slots * sizeof *rows->recent);
    if (rows != NULL) {
        *rows =
            (struct payload_rows){reader, .args.output = output, .details.output = output, .slots = slots};
        rows->json_allowance =
            JSON_BYTES_FOR_ANY_JOURNAL + (int64_t)words * JOURNAL_WORD_BYTES * JSON_BYTES_PER_CALL_BYTE;
        rows->signatures = sql_allocate(output, reader->facts[FACT_SIGNATURE].end, sizeof *rows->signatures);
    }
    return rows;
}

void payload_rows_close(struct payload_rows *rows)
{
    if (rows == NULL) {
        return;
    }
    for (size_t id = 0; rows->signatures != NULL && id < rows->reader->facts[FACT_SIGNATURE].end; id++) {
        arguments_format_free(rows->signatures[id].args);
        arguments_format_free(rows->signatures[id].details);
    }
    sqlite.free(rows->args.bytes);
    sqlite.free(rows->details.bytes);
    sqlite.free(rows->signatures);
    sqlite.free(rows);
}

static const struct signature_rows *prepared(const struct payload_rows *rows,
                                             const struct journal_signature *signature)
{
    struct signature_rows *entry = &rows->signatures[signature->fact.id];
    if (entry->args == NULL) {
        entry->args = arguments_format_new(rows->reader, signature, false);
        entry->details = arguments_format_new(rows->reader, signature, true);
        entry->results = constants_find(reader_text(rows->reader, signature->results));
    }
    return entry;
}

static void insert_buffer(const struct payload_rows *rows, const struct journal_buffer *buffer,
                          const char *role, int64_t position)
{
    bool has_allocation = buffer->item.words >= journal_words(sizeof *buffer);
    const struct buffer_cells row = {
        .payload = number_cell(rows->last_id),
        .position = number_cell(position),
        .role = text_cell(role),
        .access = text_cell(buffer_access_name(buffer->access)),
        .address = number_cell(buffer->kind == MEMORY_IN_PLACE ? SQL_NULL : (int64_t)buffer->address),
        .bytes = number_cell(buffer->bytes > INT64_MAX ? SQL_NULL : (int64_t)buffer->bytes),
        .kind = text_cell(memory_kind_name(buffer->kind)),
        .device = number_cell(buffer->device < 0 ? SQL_NULL : (int64_t)buffer->device),
        .allocation = number_cell(has_allocation ? (int64_t)buffer->allocation : SQL_NULL),
        .allocation_bytes = number_cell(has_allocation ? (int64_t)buffer->allocation_bytes : SQL_NULL),
    };
    output_row(rows->reader->output, TABLE_BUFFER, &row);
}

static void insert_kernel_pointer(const struct payload_rows *rows, struct journal_buffer pointer,
                                  int64_t position)
{
    char role[sizeof "arg4294967295+4294967295"];
    int length = snprintf(role, sizeof role, "arg%u", pointer.place.index);
    if (pointer.place.offset != 0) {
        snprintf(role + length, sizeof role - (size_t)length, "+%u", pointer.place.offset);
    }
    pointer.bytes = JOURNAL_UNKNOWN_SIZE;
    insert_buffer(rows, &pointer, role, position);
}

static void insert_buffers(const struct payload_rows *rows, const struct journal_signature *signature,
                           const struct journal_call *call, bool has_results)
{
    int64_t position = 0;
    for (const struct journal_item *item = NULL; (item = journal_next_item(call, item)) != NULL;) {
        if (item->type == ITEM_BUFFER && item->value < signature->count &&
            item->words >= journal_words(offsetof(struct journal_buffer, allocation)) &&
            (has_results || (signature->values[item->value].flags & VALUE_RESULT) == 0)) {
            const char *role = reader_text(rows->reader, signature->values[item->value].name);
            insert_buffer(rows, (const struct journal_buffer *)item, role, position++);
        } else if (item->type == ITEM_KERNEL_POINTER &&
                   item->words >= journal_words(sizeof(struct journal_buffer))) {
            insert_kernel_pointer(rows, *(const struct journal_buffer *)item, position++);
        }
    }
}

static const char *object_of(struct payload_rows *rows, struct json_text *json,
                             struct arguments_format *format, const struct journal_call *call,
                             bool has_results, bool says_unwound)
{
    format->is_brief = rows->json_allowance < 0;
    json_text_add(json, "{");
    arguments_add(json, format, call, has_results);
    if (says_unwound) {
        json_text_add(json, format->count == 0 ? "\"unwound\":true" : ",\"unwound\":true");
    }
    json_text_add(json, "}");
    rows->json_allowance -= (int64_t)json->length;
    return json_text_take(json);
}

static void insert(struct payload_rows *rows, const struct journal_signature *signature,
                   const struct journal_call *call, enum journal_call_state state)
{
    const struct output *output = rows->reader->output;
    const struct signature_rows *entry = prepared(rows, signature);
    if (output->failed) {
        return;
    }
    bool has_results = state == CALL_RETURNED;
    bool has_returned = has_results || state == CALL_FAILED;
    bool is_unwound = state == CALL_UNWOUND;
    const struct journal_context *context = reader_fact(rows->reader, FACT_CONTEXT, call->context);
    int64_t named_result = call->result_class != 0 ? call->result_class : call->result;
    const struct payload_cells row = {
        .id = number_cell(rows->last_id),
        .args = text_cell(object_of(rows, &rows->args, entry->args, call, has_results, false)),
        .details =
            text_cell(entry->details->count > 0 || is_unwound
                          ? object_of(rows, &rows->details, entry->details, call, has_results, is_unwound)
                          : NULL),
        .result = number_cell(has_returned ? call->result : SQL_NULL),
        .result_name = text_cell(has_returned ? constants_name(entry->results, named_result, NULL, 0) : NULL),
        .failed = number_cell(state == CALL_FAILED),
        .context = number_cell(context == NULL ? SQL_NULL : (int64_t)context->handle),
        .device = number_cell(context == NULL ? SQL_NULL : context->device),
    };
    output_row(output, TABLE_PAYLOAD, &row);
    insert_buffers(rows, signature, call, has_results);
}

static uint64_t hash_payload(const struct journal_signature *signature, const struct journal_call *call,
                             enum journal_call_state state)
{
    uint64_t hash = hash_word(hash_word(signature->fact.id, (uint32_t)call->result),
                              (uint64_t)call->context << 16 | (uint64_t)call->result_class << 8 | state);
    for (size_t i = 0; i < call->value_count; i++) {
        hash = signature->values[i].flags & VALUE_SEQUENCE ? hash : hash_word(hash, call->values[i]);
    }
    for (const struct journal_item *item = NULL; (item = journal_next_item(call, item)) != NULL;) {
        hash = item->type == ITEM_LIFETIME ? hash
                                           : hash_bytes(hash, item, (size_t)item->words * JOURNAL_WORD_BYTES);
    }
    return hash;
}

/* The one that has this hash, else a free one, else one to reuse. */
static struct recent *find_slot(struct payload_rows *rows, uint64_t hash)
{
    struct recent *group = &rows->recent[hash & (rows->slots - RECENT_PROBES)];
    for (struct recent *slot = group; slot < group + RECENT_PROBES; slot++) {
        if (slot->hash == hash || slot->id == 0) {
            return slot;
        }
    }
    return &group[hash % RECENT_PROBES];
}

int64_t payload_rows_add(struct payload_rows *rows, const struct journal_call *call,
                         enum journal_call_state state)
{
    const struct journal_signature *signature = reader_signature(rows->reader, call->site);
    state = state == CALL_FAILED_FIRST ? CALL_FAILED : state;
    uint64_t hash = hash_payload(signature, call, state);
    struct recent *slot = find_slot(rows, hash);
    if (slot->hash != hash || slot->id == 0) {
        *slot = (struct recent){hash, ++rows->last_id};
        insert(rows, signature, call, state);
    }
    return slot->id;
}
