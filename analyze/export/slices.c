#include "analyze/export/slices.h"

#include "analyze/base/table.h"
#include "analyze/output/json.h"
#include "analyze/symbols/frame_text.h"
#include "analyze/symbols/names.h"
#include "analyze/trace/call_text.h"

#include <inttypes.h>

static const char *const categories[] = {[API_OTHER] = "other",
                                         [API_RUNTIME] = "cuda",
                                         [API_DRIVER] = "cuda-driver",
                                         [API_MPI] = "mpi",
                                         [API_NCCL] = "nccl"};

/* Releases the text. */
static json_t *from_text(char *text)
{
    json_t *value = text_or_null(text);
    g_free(text);
    return value;
}

static json_t *make_slice(const char *category, char *name, json_t *args)
{
    return json_pack("{so ss so*}", "name", from_text(name), "cat", category, "args", args);
}

static json_t *arguments_of(const struct call *call)
{
    json_t *arguments = json_copy(call_args(call));
    for (void *member = json_object_iter(arguments); member;
         member = json_object_iter_next(arguments, member)) {
        const char *text = json_string_value(json_object_iter_value(member));
        if (text && g_str_has_prefix(text, "_Z")) {
            json_object_iter_set_new(arguments, member, text_or_null(name_demangle(text)));
        }
    }
    return arguments;
}

static json_t *buffers_of(const struct payload *payload)
{
    json_t *buffers = json_object();
    for (int i = 0; i < payload->buffer_count; i++) {
        const struct buffer *buffer = &payload->buffers[i];
        GString *text = g_string_new(memory_kind_name(buffer->kind));
        if (buffer->kind == MEMORY_DEVICE && buffer->device != NO_DEVICE) {
            g_string_append_printf(text, " %d", buffer->device);
        }
        if (buffer->bytes != UNKNOWN_SIZE) {
            g_string_append_printf(text, ", %" PRId64 " bytes", buffer->bytes);
        }
        json_object_set_new(buffers, buffer->role, from_text(g_string_free(text, FALSE)));
    }
    return buffers;
}

/* In the name, since that is what a viewer searches and picks a colour by. */
static const char *label_of(const struct call *call)
{
    return !call->finished     ? " (never returned)"
           : call_failed(call) ? " (failed)"
           : call->repeats > 1 ? " (repeated)"
                               : "";
}

json_t *slice_of_call(struct reader *reader, const struct call *call)
{
    const struct payload *payload = call->payload;
    const struct stack *stack = reader_stack(reader, call->site);
    json_t *args = json_pack("{so so}", "arguments", arguments_of(call), "result",
                             from_text(call_describe_result(call)));
    if (payload->buffer_count > 0) {
        json_object_set_new(args, "buffers", buffers_of(payload));
    }
    if (call->repeats > 1) {
        json_object_set_new(args, "repeats", json_integer(call->repeats));
    }
    if (payload->device != NO_DEVICE) {
        const struct gpu *gpu = table_get(reader->gpus, payload->device);
        json_object_set_new(args, "device", json_integer(payload->device));
        json_object_set_new(args, "gpu", text_or_null(gpu ? gpu->uuid : NULL));
    }
    if (stack->frames->len > 0) {
        json_object_set_new(args, "source", from_text(frame_describe(&stack->place.frame)));
    }
    return make_slice(categories[call->site->api], g_strconcat(call->site->name, label_of(call), NULL), args);
}

json_t *slice_of_message(const struct arrow *arrow, const struct arrow_end *end, int64_t id)
{
    bool sends = end == &arrow->from;
    json_t *args = json_pack("{so so* so*}", "comm_id", from_text(g_strdup_printf("0x%" PRIx64, arrow->comm)),
                             "tag", arrow->tag >= 0 ? json_integer(arrow->tag) : NULL, "bytes",
                             arrow->bytes != UNKNOWN_SIZE ? json_integer(arrow->bytes) : NULL);
    json_t *slice = make_slice(
        "message",
        g_strdup_printf("%s %srank %d", sends ? "to" : "from", arrow->tag < 0 ? "NCCL " : "", end->peer),
        args);
    json_object_set_new(slice, "bind_id", from_text(g_strdup_printf("0x%" PRIx64, (uint64_t)id)));
    json_object_set_new(slice, sends ? "flow_out" : "flow_in", json_true());
    return slice;
}

json_t *slice_of_note(json_t *args, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return make_slice("note", name, args);
}
