#include "analyze/diff/objects.h"

#include "analyze/base/table.h"
#include "analyze/diff/fields.h"
#include "include/hash.h"

#include <string.h>

static void use_any(struct handles *handles, enum sort sort, const struct call *call,
                    const char *const *names)
{
    for (; *names && !handles->used[sort]; names++) {
        handles->used[sort] = call_handle(call, *names);
        handles->parameters[sort] = *names;
    }
}

static void make(struct handles *handles, enum sort sort)
{
    handles->made = handles->used[sort];
    handles->made_sort = sort;
    handles->used[sort] = 0;
}

static void find_communicators(struct handles *handles, const struct call *call)
{
    handles->used[SORT_COMMUNICATOR] = call_comm_id(call);
    handles->parameters[SORT_COMMUNICATOR] = call_string(call, "win") ? "win" : "comm";
    if (detail_handle(call, "new_comm_id")) {
        handles->made = detail_handle(call, "new_comm_id");
        handles->made_sort = SORT_COMMUNICATOR;
    } else if (g_str_has_prefix(call->site->name, "ncclCommInit")) {
        make(handles, SORT_COMMUNICATOR);
    }
}

static void find_in_mpi(struct handles *handles, const struct call *call)
{
    handles->used[SORT_STREAM_OR_DATATYPE] = call_mixed_datatype(call);
    handles->parameters[SORT_STREAM_OR_DATATYPE] = "datatype";
    use_any(handles, SORT_EVENT_OR_REQUEST, call, (const char *const[]){"request", NULL});
    if (call_string(call, "newtype")) {
        make(handles, SORT_STREAM_OR_DATATYPE);
    } else if (call_has_class(call, CLASS_NONBLOCKING | CLASS_PERSISTENT) && !call_is(call, "MPI_Start")) {
        make(handles, SORT_EVENT_OR_REQUEST);
    }
}

static void find_in_cuda(struct handles *handles, const struct call *call)
{
    use_any(handles, SORT_STREAM_OR_DATATYPE, call,
            (const char *const[]){"stream", "hStream", "pStream", "phStream", NULL});
    use_any(handles, SORT_EVENT_OR_REQUEST, call,
            (const char *const[]){"event", "hEvent", "phEvent", "graphExec", "hGraphExec", "pGraphExec",
                                  "phGraphExec", NULL});
    const json_t *config = json_object_get(call_args(call), "config");
    if (config && call_has_class(call, CLASS_LAUNCH)) {
        handles->used[SORT_STREAM_OR_DATATYPE] =
            value_handle(json_object_get(config, call->site->api == API_DRIVER ? "hStream" : "stream"));
        handles->parameters[SORT_STREAM_OR_DATATYPE] = "stream";
    }
    if (strstr(call->site->name, "StreamCreate")) {
        make(handles, SORT_STREAM_OR_DATATYPE);
    } else if (strstr(call->site->name, "EventCreate") || strstr(call->site->name, "OpenEvent") ||
               strstr(call->site->name, "GraphInstantiate")) {
        make(handles, SORT_EVENT_OR_REQUEST);
    }
}

struct handles handles_of_call(const struct call *call)
{
    struct handles handles = {0};
    (call->site->api == API_MPI ? find_in_mpi : find_in_cuda)(&handles, call);
    if (call->site->api == API_MPI || call->site->api == API_NCCL) {
        find_communicators(&handles, call);
    }
    return handles;
}

bool call_may_make_object(const struct call *call)
{
    const char *name = call->site->name;
    return call_has_class(call, CLASS_NONBLOCKING | CLASS_PERSISTENT) || strstr(name, "Create") ||
           strstr(name, "OpenEvent") || strstr(name, "GraphInstantiate") ||
           g_str_has_prefix(name, "MPI_Type_") || g_str_has_prefix(name, "ncclCommInit") ||
           strstr(call->payload->details_text, "new_comm_id");
}

void objects_init(struct objects *objects)
{
    *objects = (struct objects){.by_handle = table_new(g_free)};
}

void objects_clear(struct objects *objects)
{
    g_hash_table_unref(objects->by_handle);
}

/* The runtime's call and the driver's inside it both make a stream; each layer goes by its own. */
static int64_t key_of(const struct call *call, enum sort sort, uint64_t handle)
{
    enum api layer = call->site->api == API_NCCL ? API_RUNTIME : call->site->api;
    return (int64_t)hash_word(handle, (uint64_t)layer * SORTS + sort);
}

void objects_feed(struct objects *objects, const struct call *call, const struct handles *handles)
{
    enum sort sort = handles->made_sort;
    if (!handles->made) {
        return;
    }
    struct object *object =
        table_claim(objects->by_handle, key_of(call, sort, handles->made), sizeof *object);
    if (call->site->api == API_MPI && sort == SORT_EVENT_OR_REQUEST) {
        object->is_shared = object->shared_until_ns > call->start_ns;
        object->shared_until_ns =
            MAX(object->shared_until_ns, call->superseded_ns ? call->superseded_ns : INT64_MAX);
    }
    objects->counts[sort] += call->depth == 0;
    object->number = objects->counts[sort];
    object->maker = *call;
}

const struct object *objects_used(const struct objects *objects, const struct call *call,
                                  const struct handles *handles, enum sort sort)
{
    const struct object *object =
        handles->used[sort] ? table_get(objects->by_handle, key_of(call, sort, handles->used[sort])) : NULL;
    return object && !object->is_shared ? object : NULL;
}
