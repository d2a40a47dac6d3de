#include "analyze/trace/call.h"

#include "analyze/trace/trees.h"

#include <string.h>

bool call_is(const struct call *call, const char *name)
{
    return strcmp(call->site->name, name) == 0;
}

bool call_has_class(const struct call *call, uint32_t classes)
{
    return (call->site->classes & classes) != 0;
}

bool call_succeeded(const struct call *call)
{
    return call->finished && !call->payload->unwound && call->payload->result == 0;
}

bool call_failed(const struct call *call)
{
    return call->payload->failed || call_async_error(call);
}

const char *call_async_error(const struct call *call)
{
    if (call->site->api != API_NCCL || !call_is(call, "ncclCommGetAsyncError")) {
        return NULL;
    }
    const char *name = call_string(call, "asyncError");
    if (!name) {
        return call_int(call, "asyncError", 0) ? "an error with no name" : NULL;
    }
    return strcmp(name, "ncclSuccess") == 0 || strcmp(name, "ncclInProgress") == 0 ? NULL : name;
}

/* The parameters' kind of tree is the function's name, and the details' is the byte after. */
static json_t *parse(const struct call *call, const char *text, bool is_details)
{
    struct payload *payload = call->payload;
    if (!payload->args && !payload->details) {
        payload->function = call->site->name;
        g_ptr_array_add(payload->parsed, payload);
    }
    return tree_of(text ? text : "{}", payload->function + is_details);
}

void payload_forget_trees(void *data)
{
    struct payload *payload = data;
    tree_release(g_steal_pointer(&payload->args), payload->function);
    tree_release(g_steal_pointer(&payload->details), payload->function + 1);
}

json_t *call_args(const struct call *call)
{
    if (!call->payload->args) {
        call->payload->args = parse(call, call->payload->args_text, false);
    }
    return call->payload->args;
}

json_t *call_details(const struct call *call)
{
    if (!call->payload->details) {
        call->payload->details = parse(call, call->payload->details_text, true);
    }
    return call->payload->details;
}

int call_int(const struct call *call, const char *parameter, int fallback)
{
    const json_t *value = json_object_get(call_args(call), parameter);
    return json_is_integer(value) ? (int)json_integer_value(value) : fallback;
}

const char *call_string(const struct call *call, const char *parameter)
{
    return json_string_value(json_object_get(call_args(call), parameter));
}

uint64_t value_handle(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && g_str_has_prefix(text, "0x") ? g_ascii_strtoull(text, NULL, 16) : 0;
}

uint64_t call_handle(const struct call *call, const char *parameter)
{
    return value_handle(json_object_get(call_args(call), parameter));
}

int64_t detail_int(const struct call *call, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(call_details(call), key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

uint64_t detail_handle(const struct call *call, const char *key)
{
    return value_handle(json_object_get(call_details(call), key));
}

const json_t *detail_element(const struct call *call, const char *key, size_t index)
{
    return json_array_get(json_object_get(call_details(call), key), index);
}

const char *detail_string(const struct call *call, const char *key)
{
    return json_string_value(json_object_get(call_details(call), key));
}

const struct buffer *call_buffer(const struct call *call, const char *role)
{
    for (int i = 0; i < call->payload->buffer_count; i++) {
        if (strcmp(call->payload->buffers[i].role, role) == 0) {
            return &call->payload->buffers[i];
        }
    }
    return NULL;
}

const char *memory_kind_name(enum journal_memory_kind kind)
{
    static const char *const names[] = {
        [MEMORY_UNKNOWN] = "unknown", [MEMORY_HOST] = "host",       [MEMORY_PINNED] = "pinned",
        [MEMORY_DEVICE] = "device",   [MEMORY_MANAGED] = "managed", [MEMORY_IN_PLACE] = "in_place",
    };
    return names[kind];
}

int64_t call_result_kind(const struct call *call)
{
    const char *name = call_async_error(call);
    name = name ? name : call->payload->result_name;
    return name ? (int64_t)g_quark_from_string(name) << 32 : (uint32_t)call->payload->result;
}
