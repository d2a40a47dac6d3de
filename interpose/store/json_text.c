#include "interpose/store/json_text.h"

static const char digits[] = "0123456789abcdef";

bool json_text_grow(struct json_text *json, size_t more)
{
    size_t capacity = 2 * (json->length + more) + 256;
    if (!sql_resize(json->output, &json->bytes, capacity)) {
        return false;
    }
    json->capacity = capacity;
    return true;
}

static void add_escaped(struct json_text *json, unsigned char byte)
{
    static const char known[] = "\"\\\b\f\n\r\t";
    const char *found = strchr(known, byte);
    if (found != NULL) {
        json_text_add_bytes(json, (char[]){'\\', "\"\\bfnrt"[found - known]}, 2);
    } else {
        json_text_add_bytes(json, (char[]){'\\', 'u', '0', '0', digits[byte / 16], digits[byte % 16]}, 6);
    }
}

void json_text_add_string_of(struct json_text *json, const char *bytes, size_t count)
{
    json_text_add(json, "\"");
    size_t added = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte < ' ' || byte == '"' || byte == '\\') {
            json_text_add_bytes(json, bytes + added, i - added);
            add_escaped(json, byte);
            added = i + 1;
        }
    }
    json_text_add_bytes(json, bytes + added, count - added);
    json_text_add(json, "\"");
}

void json_text_add_string(struct json_text *json, const char *text)
{
    if (text == NULL) {
        json_text_add(json, "null");
    } else {
        json_text_add_string_of(json, text, strlen(text));
    }
}

static inline void add_digits(struct json_text *json, uint64_t number, unsigned base)
{
    char text[sizeof "18446744073709551615"];
    size_t first = sizeof text;
    do {
        text[--first] = digits[number % base];
    } while ((number /= base) != 0);
    json_text_add_bytes(json, &text[first], sizeof text - first);
}

void json_text_add_address(struct json_text *json, uint64_t address)
{
    json_text_add(json, "\"0x");
    add_digits(json, address, 16);
    json_text_add(json, "\"");
}

void json_text_add_integer(struct json_text *json, int64_t number)
{
    if (number < 0) {
        json_text_add(json, "-");
    }
    add_digits(json, number < 0 ? 0 - (uint64_t)number : (uint64_t)number, 10);
}

void json_text_add_real(struct json_text *json, double number)
{
    char *text = __builtin_isfinite(number) ? sqlite.mprintf("%!.15g", number) : NULL;
    json_text_add(json, text != NULL ? text : "null");
    sqlite.free(text);
}

const char *json_text_take(struct json_text *json)
{
    json_text_add_bytes(json, "", 1);
    json->length = 0;
    return json->output->failed ? "" : json->bytes;
}
