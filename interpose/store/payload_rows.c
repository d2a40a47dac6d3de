#include "interpose/store/payload_rows.h"

#include "include/array.h"
#include "include/call_table.h"
#include "include/hash.h"
#include "interpose/store/arguments.h"

#include <stdio.h>

enum {
    RECENT_PAYLOADS = 1 << 15
};

/* The SQL parameters of a payload's statement. */
enum {
    ID = 1,
    RESULT,
    RESULT_NAME,
    FAILED,
    CONTEXT,
    DEVICE,
    FIRST_VALUE
};

struct signature_rows {
    struct arguments_format format;
    const struct constant_set *results;
    sqlite3_stmt *insert;
};

struct payload_rows {
    const struct reader *reader;
    struct signature_rows *signatures; /* by id */
    sqlite3_stmt *insert_buffer;
    sqlite3_stmt *mark_unwound;
    int64_t last_id;
    struct {
        uint64_t hash;
        int64_t id;
    } recent[RECENT_PAYLOADS];
};

struct payload_rows *payload_rows_open(const struct reader *reader)
{
    struct output *output = reader->output;
    struct payload_rows *rows = sql_allocate(output, 1, sizeof *rows);
    if (rows != NULL) {
        rows->reader = reader;
        rows->signatures = sql_allocate(output, reader->facts[FACT_SIGNATURE].end, sizeof *rows->signatures);
        rows->insert_buffer = sql_prepare(output, "INSERT INTO buffer VALUES(1,?,?,?,?,?,?,?,?,?,?)");
    }
    return rows;
}

void payload_rows_close(struct payload_rows *rows)
{
    if (rows == NULL) {
        return;
    }
    for (size_t id = 0; rows->signatures != NULL && id < rows->reader->facts[FACT_SIGNATURE].end; id++) {
        sqlite.finalize(rows->signatures[id].insert);
    }
    sqlite.finalize(rows->insert_buffer);
    sqlite.finalize(rows->mark_unwound);
    sqlite.free(rows->signatures);
    sqlite.free(rows);
}

static const struct signature_rows *prepared(struct payload_rows *rows,
                                             const struct journal_signature *signature)
{
    struct signature_rows *entry = &rows->signatures[signature->fact.id];
    if (entry->insert != NULL) {
        return entry;
    }
    arguments_format_init(&entry->format, rows->reader, signature);
    entry->results = constants_find(reader_text(rows->reader, signature->results));
    sqlite3_str *sql = sqlite.str_new(NULL);
    sqlite.str_appendf(sql, "INSERT INTO payload VALUES(1,?%d,json_object(", ID);
    arguments_append_members(sql, rows->reader, signature, false, FIRST_VALUE);
    sqlite.str_appendf(sql, "),nullif(json_object(");
    arguments_append_members(sql, rows->reader, signature, true, FIRST_VALUE);
    sqlite.str_appendf(sql, "),'{}'),?%d,?%d,?%d,?%d,?%d)", RESULT, RESULT_NAME, FAILED, CONTEXT, DEVICE);
    char *text = sqlite.str_finish(sql);
    entry->insert = sql_prepare(rows->reader->output, text);
    sqlite.free(text);
    return entry;
}

static const char *name_in(const char *const *names, size_t count, size_t index)
{
    return index < count && names[index] != NULL ? names[index] : "unknown";
}

static void insert_buffer(const struct payload_rows *rows, const struct journal_buffer *buffer,
                          const char *role, int64_t position)
{
    static const char *const kinds[] = {[MEMORY_HOST] = "host",
                                        [MEMORY_PINNED] = "pinned",
                                        [MEMORY_DEVICE] = "device",
                                        [MEMORY_MANAGED] = "managed",
                                        [MEMORY_IN_PLACE] = "in_place"};
    static const char *const accesses[] = {[ACCESS_READ] = "read",
                                           [ACCESS_WRITE] = "write",
                                           [ACCESS_READ_WRITE] = "read_write",
                                           [ACCESS_NAMED] = "named"};
    bool has_allocation = buffer->item.words >= journal_words(sizeof *buffer);
    sql_insert(rows->reader->output, rows->insert_buffer, "iittiitiii", rows->last_id, position, role,
               name_in(accesses, ARRAY_LENGTH(accesses), buffer->access),
               buffer->kind == MEMORY_IN_PLACE ? SQL_NULL : (int64_t)buffer->address,
               buffer->bytes > INT64_MAX ? SQL_NULL : (int64_t)buffer->bytes,
               name_in(kinds, ARRAY_LENGTH(kinds), buffer->kind),
               buffer->device < 0 ? SQL_NULL : (int64_t)buffer->device,
               has_allocation ? (int64_t)buffer->allocation : SQL_NULL,
               has_allocation ? (int64_t)buffer->allocation_bytes : SQL_NULL);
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

static void mark_unwound(struct payload_rows *rows)
{
    if (rows->mark_unwound == NULL) {
        rows->mark_unwound = sql_prepare(rows->reader->output,
                                         "UPDATE payload SET details = json_set(coalesce(details, '{}'), "
                                         "'$.unwound', json('true')) WHERE process = 1 AND id = ?");
    }
    sql_insert(rows->reader->output, rows->mark_unwound, "i", rows->last_id);
}

static void insert(struct payload_rows *rows, const struct journal_signature *signature,
                   const struct journal_call *call, enum journal_call_state state)
{
    struct output *output = rows->reader->output;
    const struct signature_rows *entry = prepared(rows, signature);
    if (output->failed) {
        return;
    }
    bool has_failed = state == CALL_FAILED;
    bool has_returned = state == CALL_RETURNED || has_failed;
    const struct journal_context *context = reader_fact(rows->reader, FACT_CONTEXT, call->context);
    int64_t named_result = call->result_class != 0 ? call->result_class : call->result;
    sql_bind_number(entry->insert, ID, rows->last_id);
    sql_bind_number(entry->insert, RESULT, has_returned ? call->result : SQL_NULL);
    sql_bind_text(entry->insert, RESULT_NAME,
                  has_returned ? constants_name(entry->results, named_result, NULL, 0) : NULL);
    sql_bind_number(entry->insert, FAILED, has_failed);
    sql_bind_number(entry->insert, CONTEXT, context == NULL ? SQL_NULL : (int64_t)context->handle);
    sql_bind_number(entry->insert, DEVICE, context == NULL ? SQL_NULL : context->device);
    arguments_bind(entry->insert, FIRST_VALUE, rows->reader, &entry->format, call, state == CALL_RETURNED);
    sql_run(output, entry->insert);
    if (state == CALL_UNWOUND) {
        mark_unwound(rows);
    }
    insert_buffers(rows, signature, call, state == CALL_RETURNED);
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

int64_t payload_rows_add(struct payload_rows *rows, const struct journal_call *call,
                         enum journal_call_state state)
{
    const struct journal_signature *signature = reader_signature(rows->reader, call->site);
    state = state == CALL_FAILED_FIRST ? CALL_FAILED : state;
    uint64_t hash = hash_payload(signature, call, state);
    size_t slot = hash % RECENT_PAYLOADS;
    if (rows->recent[slot].hash != hash || rows->recent[slot].id == 0) {
        rows->recent[slot].hash = hash;
        rows->recent[slot].id = ++rows->last_id;
        insert(rows, signature, call, state);
    }
    return rows->recent[slot].id;
}
