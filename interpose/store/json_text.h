/*
 * JSON, written as SQLite's functions would write it. With those, writing a trace takes three times a bare
 * insert; sqlite3_str cannot escape a string; and no other library may come into a traced process.
 */
#ifndef P2PTRACE_STORE_JSON_TEXT_H
#define P2PTRACE_STORE_JSON_TEXT_H

#include "interpose/store/sql.h"

#include <string.h>

/* Starts with only its output set, and ends with sqlite.free of its bytes. A failure is the output's. */
struct json_text {
    struct output *output;
    char *bytes;
    size_t length;
    size_t capacity;
};

bool json_text_grow(struct json_text *json, size_t more);

static inline void json_text_add_bytes(struct json_text *json, const char *bytes, size_t count)
{
    if (count < json->capacity - json->length || json_text_grow(json, count)) {
        memcpy(json->bytes + json->length, bytes, count);
        json->length += count;
    }
}

static inline void json_text_add(struct json_text *json, const char *text)
{
    json_text_add_bytes(json, text, strlen(text));
}

/* These three add a string. The first adds null for a null text. */
void json_text_add_string(struct json_text *json, const char *text);
void json_text_add_string_of(struct json_text *json, const char *bytes, size_t count);
void json_text_add_address(struct json_text *json, uint64_t address);

void json_text_add_integer(struct json_text *json, int64_t number);
void json_text_add_real(struct json_text *json, double number);

/* What was added since the last time, until more is. */
const char *json_text_take(struct json_text *json);

#endif
