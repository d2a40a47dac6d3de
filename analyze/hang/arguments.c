/* What is remarkable about a call's arguments. */
#include "analyze/base/text.h"
#include "analyze/hang/snapshot.h"

#include <string.h>

static char *describe_argument(const struct call *call, const char *name)
{
    const struct buffer *buffer = call_buffer(call, name);
    const json_t *value = call_value(call, name);
    if (buffer && buffer->kind != MEMORY_IN_PLACE) {
        return buffer->kind == MEMORY_DEVICE ? g_strdup_printf("memory of device %d", buffer->device)
                                             : g_strdup_printf("%s memory", memory_kind_name(buffer->kind));
    }
    if (json_is_string(value)) {
        return g_strdup(json_string_value(value));
    }
    return json_is_null(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
}

const char *describe_change(const struct call *earlier, const struct call *call)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *arguments = call_args(call);
    for (void *member = json_object_iter(arguments); member;
         member = json_object_iter_next(arguments, member)) {
        const char *name = json_object_iter_key(member);
        g_autofree char *now = describe_argument(call, name);
        g_autofree char *before = describe_argument(earlier, name);
        if (now && before && !g_str_equal(now, before) &&
            !text_matches_any(name, (const char *const[]){"*request*", NULL})) {
            g_string_append_printf(text, "%s%s is %s rather than %s", text->len ? "; " : "", name, now,
                                   before);
        }
    }
    if (earlier->payload->device != call->payload->device) {
        g_string_append_printf(text, "%sthe current device has changed", text->len ? "; " : "");
    }
    return text->len ? g_intern_string(text->str) : NULL;
}

static char *check_peer(const struct comms *comms, const struct call *call, const char *name, json_int_t rank)
{
    const struct comm *comm = comms_of_call(comms, call);
    if (!comm || comm->remote_members || (rank >= 0 && rank < comm->size)) {
        return NULL;
    }
    return g_strdup_printf("%s is %" JSON_INTEGER_FORMAT ", but the communicator has only ranks 0 to %d",
                           name, rank, comm->size - 1);
}

/* Some MPIs do not look at the type of no elements: `sendtype` goes with `sendcount`. */
static bool is_unused(const struct call *call, const char *name)
{
    const char *suffix = strstr(name, "datatype") ? strstr(name, "datatype") : strstr(name, "type");
    g_autofree char *count = suffix ? g_strdup_printf("%.*scount", (int)(suffix - name), name) : NULL;
    return count ? call_int(call, count, 0) == 0 : g_str_has_prefix(name, "peer_");
}

static char *check_argument(const struct comms *comms, const struct call *call, const char *name,
                            const json_t *value)
{
    static const char *const peers[] = {"dest", "source", "root", "target_rank", NULL};
    static const char *const never_negative[] = {"*count", "tag", "sendtag", "recvtag", NULL};
    static const char *const null_handles[] = {"MPI_COMM_NULL", "MPI_DATATYPE_NULL", "MPI_OP_NULL",
                                               "MPI_WIN_NULL", NULL};
    const struct buffer *buffer = call_buffer(call, name);
    if (json_is_integer(value) && text_matches_any(name, peers)) {
        return check_peer(comms, call, name, json_integer_value(value));
    }
    if (json_integer_value(value) < 0 && text_matches_any(name, never_negative)) {
        return g_strdup_printf("%s is %" JSON_INTEGER_FORMAT ", which is negative", name,
                               json_integer_value(value));
    }
    if (text_matches_any(json_string_value(value), null_handles) && !is_unused(call, name)) {
        return g_strdup_printf("%s is %s", name, json_string_value(value));
    }
    if (buffer && buffer->kind != MEMORY_IN_PLACE && buffer->address == 0 && buffer->bytes > 0) {
        return g_strdup_printf("%s is a null pointer", name);
    }
    return NULL;
}

const char *describe_bad_argument(const struct comms *comms, const struct call *call)
{
    json_t *arguments = call->site->api == API_MPI ? call_args(call) : NULL;
    for (void *member = json_object_iter(arguments); member;
         member = json_object_iter_next(arguments, member)) {
        g_autofree char *text =
            check_argument(comms, call, json_object_iter_key(member), json_object_iter_value(member));
        if (text) {
            return g_intern_string(text);
        }
    }
    return NULL;
}
