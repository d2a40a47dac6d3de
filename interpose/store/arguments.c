#include "interpose/store/arguments.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    DEEPEST_NAME = 6,
    LONGEST_BRIEF_TEXT = 100,
    LONGEST_WORD_TEXT = 512
};

/* How much of a text is cheap to repeat in every call. */
static size_t brief_length(const char *text)
{
    size_t length = 0;
    while (length < LONGEST_BRIEF_TEXT && text[length] >= ' ' && text[length] <= '~') {
        length++;
    }
    return length;
}

/* The number of structs that two dotted names are both inside. */
static size_t shared_depth(const char *a, const char *b)
{
    size_t depth = 0;
    for (; *a != '\0' && *a == *b; a++, b++) {
        depth += *a == '.';
    }
    return depth;
}

static void close_objects(struct json_text *keys, const char *name, size_t down_to)
{
    for (size_t depth = shared_depth(name, name); depth > down_to; depth--) {
        json_text_add(keys, "}");
    }
}

static void add_key(struct json_text *keys, const char *previous, const char *name)
{
    size_t shared = shared_depth(previous, name);
    close_objects(keys, previous, shared);
    json_text_add(keys, previous[0] == '\0' ? "" : ",");
    for (const char *dot = NULL; (dot = strchr(name, '.')) != NULL; name = dot + 1) {
        if (shared > 0) {
            shared--;
        } else {
            json_text_add_string_of(keys, name, (size_t)(dot - name));
            json_text_add(keys, ":{");
        }
    }
    json_text_add_string(keys, name);
    json_text_add(keys, ":");
}

struct arguments_format *arguments_format_new(const struct reader *reader,
                                              const struct journal_signature *signature, bool details)
{
    struct arguments_format *format =
        sql_allocate(reader->output, 1, sizeof *format + signature->count * sizeof *format->members);
    if (format == NULL) {
        return NULL;
    }
    *format = (struct arguments_format){reader, signature, .keys.output = reader->output};
    const char *previous = "";
    for (uint32_t i = 0; i < signature->count; i++) {
        const struct journal_value *value = &signature->values[i];
        const char *name = reader_text(reader, value->name);
        if (((value->flags & VALUE_DETAIL) != 0) != details || (value->flags & VALUE_SEQUENCE) != 0 ||
            name == NULL || name[0] == '\0' || strnlen(name, LONGEST_BRIEF_TEXT + 1) > LONGEST_BRIEF_TEXT ||
            shared_depth(name, name) > DEEPEST_NAME) {
            continue;
        }
        add_key(&format->keys, previous, name);
        format->members[format->count++] = (struct arguments_member){
            i, format->keys.length, constants_find(reader_text(reader, value->constants))};
        previous = name;
    }
    close_objects(&format->keys, previous, 0);
    return format;
}

void arguments_format_free(struct arguments_format *format)
{
    if (format != NULL) {
        sqlite.free(format->keys.bytes);
        sqlite.free(format);
    }
}

static void add_number(struct json_text *json, enum journal_value_format kind, uint64_t word)
{
    if (kind == FORMAT_HEX) {
        json_text_add_address(json, word);
    } else if (kind == FORMAT_DOUBLE) {
        double number = 0;
        memcpy(&number, &word, sizeof number);
        json_text_add_real(json, number);
    } else if (kind == FORMAT_UNSIGNED && word > INT64_MAX) {
        /* Most readers of JSON would round it. It is usually a negative size, and its exact value the clue.
         */
        char text[sizeof "18446744073709551615"];
        snprintf(text, sizeof text, "%" PRIu64, word);
        json_text_add_string(json, text);
    } else {
        json_text_add_integer(json, (int64_t)word);
    }
}

static void add_text(struct json_text *json, const char *text, bool is_brief)
{
    size_t length = text != NULL && is_brief ? brief_length(text) : 0;
    if (text == NULL || !is_brief || text[length] == '\0') {
        json_text_add_string(json, text);
        return;
    }
    char cut[LONGEST_BRIEF_TEXT + sizeof "..."];
    snprintf(cut, sizeof cut, "%.*s...", (int)length, text);
    json_text_add_string(json, cut);
}

static void add_word(struct json_text *json, const struct arguments_format *format,
                     const struct arguments_member *member, uint64_t word)
{
    char buffer[LONGEST_WORD_TEXT];
    const char *name = NULL;
    if (journal_is_text(word)) {
        add_text(json, reader_text(format->reader, (uint32_t)word), format->is_brief);
    } else if ((name = constants_name(member->constants, (int64_t)word, buffer, sizeof buffer)) != NULL) {
        json_text_add_string(json, name);
    } else {
        add_number(json, format->signature->values[member->index].format, word);
    }
}

static const struct journal_array *find_array(const struct journal_call *call, size_t index)
{
    const struct journal_array *found = NULL;
    for (const struct journal_item *item = NULL; (item = journal_next_item(call, item)) != NULL;) {
        found = item->type == ITEM_ARRAY && item->value == index ? (const struct journal_array *)item : found;
    }
    return found;
}

/* A text among elements is a constant's name. Any other could make one record into megabytes. */
static bool is_plain(const struct reader *reader, uint64_t word)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_|-";
    const char *text = journal_is_text(word) ? reader_text(reader, (uint32_t)word) : NULL;
    return text == NULL ||
           (strnlen(text, LONGEST_WORD_TEXT) < LONGEST_WORD_TEXT && text[strspn(text, plain)] == '\0');
}

static void add_array(struct json_text *json, const struct arguments_format *format,
                      const struct arguments_member *member, const struct journal_array *array)
{
    size_t count = array->item.words - journal_words(sizeof *array);
    json_text_add(json, "[");
    for (size_t i = 0; i < count; i++) {
        json_text_add(json, i == 0 ? "" : ",");
        add_word(json, format, member,
                 is_plain(format->reader, array->elements[i]) ? array->elements[i] : JOURNAL_ABSENT);
    }
    json_text_add(json, array->length <= count ? "]" : count == 0 ? "\"...\"]" : ",\"...\"]");
}

static void add_value(struct json_text *json, const struct arguments_format *format,
                      const struct arguments_member *member, const struct journal_call *call,
                      bool has_results)
{
    uint32_t flags = format->signature->values[member->index].flags;
    bool is_written = has_results || (flags & VALUE_RESULT) == 0;
    const struct journal_array *array = NULL;
    if (is_written && (flags & VALUE_ARRAY) == 0) {
        add_word(json, format, member, call->values[member->index]);
    } else if (is_written && (array = find_array(call, member->index)) != NULL) {
        add_array(json, format, member, array);
    } else {
        json_text_add(json, "null");
    }
}

void arguments_add(struct json_text *json, const struct arguments_format *format,
                   const struct journal_call *call, bool has_results)
{
    size_t done = 0;
    for (const struct arguments_member *member = format->members; member < format->members + format->count;
         member++) {
        json_text_add_bytes(json, format->keys.bytes + done, member->key_end - done);
        add_value(json, format, member, call, has_results);
        done = member->key_end;
    }
    if (done < format->keys.length) {
        json_text_add_bytes(json, format->keys.bytes + done, format->keys.length - done);
    }
}
