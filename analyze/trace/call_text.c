#include "analyze/trace/call_text.h"

#include "analyze/symbols/names.h"

#include <string.h>

static void append_value(GString *text, json_t *value, const struct payload *payload);

static void append_buffer_kind(GString *text, const char *role, const struct payload *payload)
{
    for (int i = 0; i < payload->buffer_count; i++) {
        const struct buffer *buffer = &payload->buffers[i];
        /* MPI_IN_PLACE speaks for itself. */
        if (strcmp(buffer->role, role) != 0 || buffer->kind == MEMORY_IN_PLACE) {
            continue;
        }
        if (buffer->device != NO_DEVICE && buffer->kind == MEMORY_DEVICE) {
            g_string_append_printf(text, "<device %d>", buffer->device);
        } else {
            g_string_append_printf(text, "<%s>", memory_kind_name(buffer->kind));
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth */
static void append_members(GString *text, json_t *object, const struct payload *payload)
{
    const char *separator = "";
    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
        g_string_append_printf(text, "%s%s=", separator, json_object_iter_key(member));
        append_value(text, json_object_iter_value(member), payload);
        append_buffer_kind(text, json_object_iter_key(member), payload);
        separator = ", ";
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void append_value(GString *text, json_t *value, const struct payload *payload)
{
    const char *string = json_string_value(value);
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        g_string_append_c(text, '{');
        append_members(text, value, payload);
        g_string_append_c(text, '}');
        break;
    case JSON_ARRAY:
        g_string_append_c(text, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(text, i ? ", " : "");
            append_value(text, json_array_get(value, i), payload);
        }
        g_string_append_c(text, ']');
        break;
    case JSON_STRING:
        g_string_append(text, g_str_has_prefix(string, "_Z") ? name_demangle(string) : string);
        break;
    case JSON_INTEGER:
        g_string_append_printf(text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        break;
    case JSON_REAL:
        g_string_append_printf(text, "%g", json_real_value(value));
        break;
    case JSON_TRUE:
    case JSON_FALSE:
        g_string_append(text, json_is_true(value) ? "true" : "false");
        break;
    case JSON_NULL:
        g_string_append_c(text, '?');
        break;
    }
}

char *call_describe_result(const struct call *call)
{
    const struct payload *payload = call->payload;
    if (!call->finished) {
        return g_strdup("? <unfinished>");
    }
    if (payload->unwound) {
        return g_strdup("? <unwound>");
    }
    if (!payload->result_name) {
        return g_strdup_printf("%d", payload->result);
    }
    return payload->result ? g_strdup_printf("%s (%d)", payload->result_name, payload->result)
                           : g_strdup(payload->result_name);
}

char *call_describe(const struct call *call)
{
    GString *text = g_string_new(call->site->name);
    g_string_append_c(text, '(');
    if (json_is_object(call_args(call))) {
        append_members(text, call_args(call), call->payload);
    } else {
        g_string_append(text, call->payload->args_text);
    }
    g_autofree char *result = call_describe_result(call);
    g_string_append_printf(text, ") = %s", result);
    return g_string_free(text, FALSE);
}
