/* What an MPI call needs of other ranks before it can return. */
#include "analyze/base/text.h"
#include "analyze/hang/snapshot.h"

struct asker {
    const struct snapshot *snapshot;
    struct activity *activity;
    int *alternative;
};

static void add(const struct asker *asker, struct need need)
{
    need.alternative = *asker->alternative;
    g_array_append_val(asker->activity->needs, need);
}

static void add_unknown(const struct asker *asker, const char *what)
{
    add(asker, (struct need){.kind = NEED_NODE,
                             .node = unknown_end(asker->snapshot->graph, "%s waits for %s",
                                                 asker->activity->call.name, what)});
}

/* The standard lets any other collective return before the last member has entered it. */
static bool needs_every_member(const struct call *call, const struct collective *collective, int own_rank)
{
    static const char *const always[] = {"MPI_*arrier*", "MPI_Comm_split", NULL};
    static const char *const with_data[] = {"MPI_All*", "MPI_Iall*", "MPI_*educe_scatter_block*", NULL};
    static const char *const at_root[] = {"MPI_*educe", "MPI_Gather", "MPI_Igather", NULL};
    const char *name = call->site->name;
    return text_matches_any(name, always) ||
           (collective->bytes > 0 && (text_matches_any(name, with_data) ||
                                      (collective->root == own_rank && text_matches_any(name, at_root))));
}

static void add_operation(const struct asker *asker, const struct operation *operation)
{
    const struct model *model = asker->snapshot->model;
    const struct call *call = operation->call;
    const struct comm *comm = comms_of_call(&model->comms, call);
    struct need need = {
        .channel = operation->channel,
        .number = operation->number,
        .call = call->id,
        .members = !comm                                  ? NULL
                   : call_has_class(call, CLASS_NEIGHBOR) ? comm->in_neighbors
                                                          : comm->members,
        .remote_members = comm ? comm->remote_members : NULL,
    };
    if (operation->channel.kind == CHANNEL_SEND) {
        if (text_matches_any(call->site->name, (const char *const[]){"MPI_Bsend*", "MPI_Ibsend", NULL})) {
            return;
        }
        need.certain =
            text_matches_any(call->site->name, (const char *const[]){"MPI_Ssend*", "MPI_Issend", NULL});
    } else if (operation->channel.kind == CHANNEL_RECEIVE) {
        /* A wildcard or a matching probe is counted a moment before it is seen to return. */
        need.certain = operation->number > 0 || !call_has_class(call, CLASS_RECEIVE);
    } else {
        need.collective = collective_of(&model->comms, call);
        need.certain =
            !need.remote_members && needs_every_member(call, &need.collective, model->process->rank);
    }
    add(asker, need);
}

static bool is_known_to_need_nothing(const struct call *call)
{
    return call_has_class(call, CLASS_SEND | CLASS_RECEIVE) && call_comm_id(call) &&
           !call_value(call, "partitions");
}

static void add_request(const struct asker *asker, const struct request *request)
{
    struct operation operations[MOST_OPERATIONS];
    int count = operations_of_request(request, operations);
    for (int i = 0; i < count && !request->cancelled; i++) {
        add_operation(asker, &operations[i]);
    }
    if (count == 0 && !is_known_to_need_nothing(&request->made)) {
        g_autofree char *what =
            g_strdup_printf("a request of %s, which is not followed", request->made.site->name);
        add_unknown(asker, what);
    }
}

static void add_requests(const struct asker *asker, const struct call *call)
{
    bool any = text_matches_any(call->site->name, (const char *const[]){"*any", "*some", NULL});
    bool all_known = false;
    g_autoptr(GPtrArray) given = requests_given(&asker->snapshot->model->requests, call, &all_known);
    for (guint i = 0; i < given->len; i++) {
        const struct request *request = given->pdata[i];
        if (!request || !request->active) {
            continue;
        }
        guint before = asker->activity->needs->len;
        add_request(asker, request);
        /* One that needs nobody, such as a send to MPI_PROC_NULL, is a way out too. */
        if (any && asker->activity->needs->len == before) {
            add(asker, (struct need){.kind = NEED_NODE, .node = asker->snapshot->party->arrived});
        }
        *asker->alternative += any;
    }
    if (!all_known) {
        add_unknown(asker, "a request that is not on record");
    }
}

static const struct call *find_epoch(const struct asker *asker, const struct call *call, const char *name)
{
    const GArray *epochs = asker->snapshot->model->comms.epochs;
    for (guint i = epochs->len; i-- > 0;) {
        const struct call *epoch = &g_array_index(epochs, struct call, i);
        if (call_is(epoch, name) && call_comm_id(epoch) == call_comm_id(call)) {
            return epoch;
        }
    }
    return NULL;
}

static void add_epoch(const struct asker *asker, const struct call *epoch, enum channel_kind kind)
{
    if (!epoch) {
        add_unknown(asker, "an epoch whose start is not on record");
        return;
    }
    add(asker, (struct need){.kind = NEED_EPOCH,
                             .channel = {.comm = call_comm_id(epoch), .kind = kind},
                             .members = g_intern_string(detail_string(epoch, "peers"))});
}

/* MPI may put off taking a lock until the flush or the unlock. */
static void add_locks(const struct asker *asker, const struct call *call)
{
    struct lock asked = lock_of(call);
    bool taking = g_str_has_prefix(call->site->name, "MPI_Win_lock");
    const GArray *held = asker->snapshot->party->locks;
    for (guint i = 0; i < (taking ? 1 : held->len); i++) {
        struct lock lock = taking ? asked : g_array_index(held, struct lock, i);
        bool covers = asked.target < 0 || lock.target == CHANNEL_ANY || lock.target == asked.target;
        if (lock.window == asked.window && covers) {
            add(asker, (struct need){.kind = NEED_LOCK,
                                     .channel = {.comm = lock.window,
                                                 .peer = asked.target < 0 ? lock.target : asked.target},
                                     .exclusive = lock.exclusive});
        }
    }
}

static void add_window(const struct asker *asker, const struct call *call)
{
    if (call_is(call, "MPI_Win_start")) {
        add_epoch(asker, call, CHANNEL_START);
    } else if (call_is(call, "MPI_Win_wait") || call_is(call, "MPI_Win_test")) {
        add_epoch(asker, find_epoch(asker, call, "MPI_Win_post"), CHANNEL_POST);
    } else if (call_is(call, "MPI_Win_complete") || find_epoch(asker, call, "MPI_Win_start")) {
        add_epoch(asker, find_epoch(asker, call, "MPI_Win_start"), CHANNEL_START);
    } else {
        add_locks(asker, call);
    }
}

/* Calls that their members make together, but in no communicator's series. Null members stand for the world.
 */
static void add_meeting(const struct asker *asker, const struct call *call)
{
    const char *members = g_intern_string(detail_string(call, "members"));
    if (call_is(call, "MPI_Intercomm_create") && detail_int(call, "world_remote_leader", -1) >= 0) {
        g_autofree char *leader = g_strdup_printf("%d", (int)detail_int(call, "world_remote_leader", 0));
        members = g_intern_string(leader);
    }
    if (members || call_is(call, "MPI_Finalize") || g_str_has_prefix(call->site->name, "MPI_Init")) {
        add(asker, (struct need){.kind = NEED_MEETING, .members = members});
    }
}

void snapshot_mpi_needs(const struct snapshot *snapshot, struct activity *activity, const struct call *call,
                        int *alternative)
{
    struct asker asker = {snapshot, activity, alternative};
    struct operation operations[MOST_OPERATIONS];
    int count = operations_of_call(call, operations);
    guint before = activity->needs->len;
    if (call_has_class(call, CLASS_COMPLETE) ||
        g_str_has_prefix(call->site->name, "MPI_Request_get_status")) {
        add_requests(&asker, call);
    } else if (call_has_class(call, CLASS_BLOCKING | CLASS_POLL) || call_is(call, "MPI_Comm_free")) {
        for (int i = 0; i < count; i++) {
            add_operation(&asker, &operations[i]);
        }
        add_meeting(&asker, call);
    }
    if (count == 0 && call_has_class(call, CLASS_ONE_SIDED)) {
        add_window(&asker, call);
    }
    if (activity->needs->len == before &&
        call_has_class(call, CLASS_COLLECTIVE | CLASS_SEND | CLASS_RECEIVE) && !call_comm_id(call)) {
        add_unknown(&asker, "ranks of a communicator that is not on record");
    }
    (*alternative)++;
}
