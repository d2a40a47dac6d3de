#include "analyze/trace/call.h"

#include "analyze/trace/trees.h"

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
static struct tree *parse(const struct call *call, const char *text, bool is_details)
{
    struct payload *payload = call->payload;
    if (!payload->args && !payload->details) {
        g_ptr_array_add(payload->parsed, payload);
    }
    return tree_of(text, call->site->name + is_details);
}

void payload_forget_trees(void *data)
{
    struct payload *payload = data;
    tree_release(g_steal_pointer(&payload->args));
    tree_release(g_steal_pointer(&payload->details));
}

static struct tree *args_tree(const struct call *call)
{
    if (!call->payload->args) {
        call->payload->args = parse(call, call->payload->args_text, false);
    }
    return call->payload->args;
}

static struct tree *details_tree(const struct call *call)
{
    if (!call->payload->details) {
        call->payload->details = parse(call, call->payload->details_text, true);
    }
    return call->payload->details;
}

json_t *call_args(const struct call *call)
{
    return tree_root(args_tree(call));
}

json_t *call_details(const struct call *call)
{
    return tree_root(details_tree(call));
}

json_t *call_value(const struct call *call, const char *parameter)
{
    return tree_member(args_tree(call), parameter);
}

json_t *detail_value(const struct call *call, const char *key)
{
    return tree_member(details_tree(call), key);
}

int call_int(const struct call *call, const char *parameter, int fallback)
{
    const json_t *value = call_value(call, parameter);
    return json_is_integer(value) ? (int)json_integer_value(value) : fallback;
}

const char *call_string(const struct call *call, const char *parameter)
{
    return json_string_value(call_value(call, parameter));
}

uint64_t value_handle(const json_t *value)
{
    const char *text = json_string_value(value);
    if (!text || text[0] != '0' || text[1] != 'x') {
        return 0;
    }
    /* strtoull takes ten times as long, and every call has several. */
    uint64_t handle = 0;
    for (text += 2; g_ascii_isxdigit(*text); text++) {
        handle = handle << 4 | (uint64_t)(*text <= '9' ? *text - '0' : (*text | ' ') - 'a' + 10);
    }
    return handle;
}

uint64_t call_handle(const struct call *call, const char *parameter)
{
    return value_handle(call_value(call, parameter));
}

int64_t detail_int(const struct call *call, const char *key, int64_t fallback)
{
    const json_t *value = detail_value(call, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

uint64_t detail_handle(const struct call *call, const char *key)
{
    return value_handle(detail_value(call, key));
}

uint64_t call_comm_id(const struct call *call)
{
    if (!call->payload->comm_id) {
        call->payload->comm_id = detail_handle(call, "comm_id");
    }
    return call->payload->comm_id;
}

const json_t *detail_element(const struct call *call, const char *key, size_t index)
{
    return json_array_get(detail_value(call, key), index);
}

const char *detail_string(const struct call *call, const char *key)
{
    return json_string_value(detail_value(call, key));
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

const char *call_error_name(const struct call *call)
{
    const char *name = call_async_error(call);
    return name ? name : call->payload->result_name;
}

int64_t call_result_kind(const struct call *call)
{
    const char *name = call_error_name(call);
    return name ? (int64_t)g_quark_from_string(name) << 32 : (uint32_t)call->payload->result;
}
