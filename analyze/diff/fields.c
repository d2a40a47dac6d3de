#include "analyze/diff/fields.h"

#include "analyze/diff/noise.h"
#include "analyze/symbols/names.h"
#include "analyze/trace/call_text.h"

#include <inttypes.h>
#include <string.h>

/* MPI takes addresses as displacements too, and none that is this large is anything else. */
#define LOWEST_ADDRESS (INT64_C(1) << 44)

/* The parameters that describe some data, and the details that say what they come to. */
static const struct block {
    const char *datatype;
    const char *count;
    const char *signature;
    const char *bytes;
} blocks[] = {
    {"datatype", "count", "signature", "bytes"},
    {"sendtype", "sendcount", "send_signature", "send_bytes"},
    {"recvtype", "recvcount", "recv_signature", "recv_bytes"},
    {"origin_datatype", "origin_count", "origin_signature", "origin_bytes"},
    {"result_datatype", "result_count", "result_signature", "result_bytes"},
    {"target_datatype", "target_count", "target_signature", "target_bytes"},
};

static const char *plain_text(const char *text)
{
    if (g_str_has_prefix(text, "0x")) {
        return strcmp(text, "0x0") == 0 ? "NULL" : SOME_ADDRESS;
    }
    return g_str_has_prefix(text, "_Z") ? name_demangle(text) : text;
}

/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth */
static void append_value(GString *text, json_t *value, bool as_key)
{
    if (json_is_string(value)) {
        const char *plain = plain_text(json_string_value(value));
        g_string_append(text, as_key ? datatype_in_c(plain) : plain);
    } else if (json_is_integer(value) && json_integer_value(value) >= LOWEST_ADDRESS && as_key) {
        g_string_append(text, SOME_ADDRESS);
    } else if (json_is_integer(value)) {
        char digits[sizeof "-9223372036854775808"];
        snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        g_string_append(text, digits);
    } else if (json_is_array(value)) {
        g_string_append_c(text, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(text, i ? ", " : "");
            append_value(text, json_array_get(value, i), as_key);
        }
        g_string_append_c(text, ']');
    } else if (json_is_object(value)) {
        g_string_append_c(text, '{');
        for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member)) {
            g_string_append_printf(text, "%s%s=", member == json_object_iter(value) ? "" : ", ",
                                   json_object_iter_key(member));
            append_value(text, json_object_iter_value(member), as_key);
        }
        g_string_append_c(text, '}');
    } else if (json_is_real(value)) {
        g_string_append_printf(text, "%g", json_real_value(value));
    } else {
        g_string_append(text, NO_VALUE);
    }
}

static char *value_text(json_t *value, bool as_key)
{
    GString *text = g_string_new(NULL);
    append_value(text, value, as_key);
    return g_string_free(text, FALSE);
}

static struct field buffer_field(const struct call *call, const struct buffer *buffer, bool across_ranks)
{
    struct field field = {.kind = FIELD_BUFFER};
    if (buffer->kind == MEMORY_IN_PLACE) {
        field.shown = g_strdup("MPI_IN_PLACE");
    } else if (buffer->address == 0) {
        field.shown = g_strdup("NULL");
    } else if (buffer->kind == MEMORY_DEVICE && buffer->device != NO_DEVICE) {
        field.shown = g_strdup_printf("<device %d>", buffer->device);
        if (across_ranks) {
            field.key = g_strdup(buffer->device == call->payload->device ? "own device" : "other device");
        }
    } else {
        /* Until CUDA has started there is nobody to ask, and nothing but host memory. */
        field.shown = g_strconcat(
            "<", memory_kind_name(buffer->kind == MEMORY_UNKNOWN ? MEMORY_HOST : buffer->kind), ">", NULL);
    }
    if (call->site->api == API_MPI && buffer->bytes == 0 && buffer->kind != MEMORY_IN_PLACE &&
        !across_ranks) {
        field.key = g_strdup("");
    }
    return field;
}

/* Data is compared by its type signature and its size, however its datatype was built. Null for the rest. */
static char *data_key(const struct call *call, const char *parameter)
{
    for (size_t i = 0; call->site->api == API_MPI && i < G_N_ELEMENTS(blocks); i++) {
        if (strcmp(parameter, blocks[i].count) == 0) {
            json_t *bytes = json_object_get(call_details(call), blocks[i].bytes);
            return json_is_integer(bytes) ? value_text(bytes, false) : NULL;
        }
        if (strcmp(parameter, blocks[i].datatype) == 0) {
            json_t *signature = json_object_get(call_details(call), blocks[i].signature);
            /* A hash depends on the names of the basic types, and so on the language. */
            return json_is_string(signature) && !value_handle(signature) ? value_text(signature, true) : NULL;
        }
    }
    return NULL;
}

uint64_t call_mixed_datatype(const struct call *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        uint64_t signature = detail_handle(call, blocks[i].signature);
        if (signature) {
            return signature;
        }
    }
    return 0;
}

static struct field argument_field(const struct call *call, const char *parameter, json_t *value,
                                   const struct devices *devices)
{
    struct field field = {.kind = FIELD_ARGUMENT};
    int device = call->site->api == API_DRIVER ? devices_of_context(devices, value_handle(value)) : NO_DEVICE;
    if (device != NO_DEVICE && (strcasestr(parameter, "ctx") || strcasestr(parameter, "context"))) {
        field.shown = g_strdup_printf("<device %d>", device);
        return field;
    }
    /* The communicators of ncclCommInitAll have one maker. */
    if (call->site->api == API_NCCL && call_has_class(call, CLASS_QUEUED) && strcmp(parameter, "comm") == 0 &&
        detail_int(call, "comm_rank", -1) >= 0) {
        field.shown = g_strdup_printf("<as rank %" PRId64 ">", detail_int(call, "comm_rank", -1));
        return field;
    }
    field.shown = value_text(value, false);
    field.key = data_key(call, parameter);
    bool is_plain_number = json_is_integer(value) && json_integer_value(value) < LOWEST_ADDRESS;
    if (!field.key && call->site->api == API_MPI && !is_plain_number) {
        field.key = value_text(value, true);
    } else if (field.key && value_handle(value)) {
        g_free(field.shown);
        field.shown = g_strdup_printf("<made of %s>", field.key);
    }
    return field;
}

static void add_field(GArray *fields, const char *name, struct field field, bool is_compared)
{
    g_array_append_val(fields, field);
    struct field *added = &g_array_index(fields, struct field, fields->len - 1);
    added->name = g_strdup(name);
    if (!is_compared) {
        g_free(added->key);
        added->key = g_strdup("");
    }
}

static void add_arguments(GArray *fields, const struct call *call, const struct devices *devices,
                          bool across_ranks)
{
    json_t *args = call_args(call);
    for (void *member = json_object_iter(args); member; member = json_object_iter_next(args, member)) {
        const char *name = json_object_iter_key(member);
        if (parameter_is_noise(call, name)) {
            continue;
        }
        const struct buffer *buffer = call_buffer(call, name);
        add_field(fields, name,
                  buffer ? buffer_field(call, buffer, across_ranks)
                         : argument_field(call, name, json_object_iter_value(member), devices),
                  !across_ranks || !parameter_depends_on_rank(call, name));
    }
    for (int i = 0; i < call->payload->buffer_count; i++) {
        const struct buffer *buffer = &call->payload->buffers[i];
        /* A word inside a kernel's argument may be padding that only looks like a pointer. */
        if (!json_object_get(args, buffer->role) && !strchr(buffer->role, '+')) {
            struct field field = buffer_field(call, buffer, across_ranks);
            field.kind = call_has_class(call, CLASS_LAUNCH) ? FIELD_KERNEL_POINTER : FIELD_BUFFER;
            add_field(fields, buffer->role, field, true);
        }
    }
}

static void clear_field(void *data)
{
    struct field *field = data;
    g_free(field->name);
    g_free(field->shown);
    g_free(field->key);
}

GArray *fields_new(void)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(struct field));
    g_array_set_clear_func(fields, clear_field);
    return fields;
}

GArray *fields_of_call(const struct call *call, const struct devices *devices, bool across_ranks)
{
    GArray *fields = fields_new();
    add_arguments(fields, call, devices, across_ranks);
    if (call_depends_on_device(call)) {
        int device = call->payload->device;
        char *shown = device == NO_DEVICE ? g_strdup("none") : g_strdup_printf("%d", device);
        add_field(fields, "current device", (struct field){.kind = FIELD_DEVICE, .shown = shown},
                  !across_ranks);
    }
    struct field result = {.kind = FIELD_RESULT};
    result.shown = call->finished ? call_describe_result(call) : g_strdup("never returned");
    /* By name, because each MPI has codes of its own. */
    result.key = call->finished ? g_strdup(call->payload->result_name) : NULL;
    add_field(fields, "result", result, true);
    return fields;
}

const char *field_key(const struct field *field)
{
    return field->key ? field->key : field->shown;
}

struct field *fields_find(const GArray *fields, const char *name)
{
    for (guint i = 0; i < fields->len; i++) {
        if (strcmp(g_array_index(fields, struct field, i).name, name) == 0) {
            return &g_array_index(fields, struct field, i);
        }
    }
    return NULL;
}
