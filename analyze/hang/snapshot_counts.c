/* What a party has done that other ranks may be waiting for. */
#include "analyze/base/table.h"
#include "analyze/hang/snapshot.h"

/* Quoting a call is dear, and a report can use only the latest few. */
enum {
    MOST_QUOTED = 32
};

struct recent *snapshot_recent(const struct snapshot *snapshot, const struct operation *operation)
{
    struct recent key = {.channel = operation->channel, .number = operation->number};
    struct recent *recent = g_hash_table_lookup(snapshot->party->recent, &key);
    if (recent) {
        return recent;
    }
    recent = g_memdup2(&key, sizeof key);
    if (call_has_class(operation->call, CLASS_COLLECTIVE)) {
        recent->collective = collective_of(&snapshot->model->comms, operation->call);
    }
    if (g_hash_table_size(snapshot->party->recent) < MOST_QUOTED && !snapshot->party->process.exit_ns) {
        recent->quote = quote_call(snapshot->model, operation->call);
    }
    g_hash_table_add(snapshot->party->recent, recent);
    return recent;
}

static int compare_latest_first(const void *left, const void *right)
{
    int64_t a = ((const struct channel_state *)left)->last.id;
    int64_t b = ((const struct channel_state *)right)->last.id;
    return (a < b) - (a > b);
}

static void copy_counts(const struct snapshot *snapshot)
{
    g_autoptr(GList) states =
        g_list_sort(g_hash_table_get_keys(snapshot->model->channels.states), compare_latest_first);
    for (const GList *link = states; link; link = link->next) {
        const struct channel_state *state = link->data;
        g_hash_table_add(snapshot->party->counts,
                         g_memdup2(&(struct count){.channel = state->channel, .count = state->count},
                                   sizeof(struct count)));
        bool is_last = state->last.site && (state->last.sequence == state->count || !state->last.sequence);
        if (is_last && state->channel.kind != CHANNEL_RECEIVE) {
            snapshot_recent(snapshot, &(struct operation){state->channel, state->count, &state->last});
        }
    }
}

/* NCCL numbers a call in a group at once, but starts it only at the group's end. */
static void withhold_open_group(void *thread __attribute__((unused)), void *group, void *party)
{
    const GArray *calls = group;
    for (guint i = 0; i < calls->len; i++) {
        struct operation operations[MOST_OPERATIONS];
        struct count *count =
            operations_of_call(&g_array_index(calls, struct call, i), operations)
                ? g_hash_table_lookup(((struct party *)party)->counts, &operations[0].channel)
                : NULL;
        if (count) {
            count->count = MIN(count->count, operations[0].number - 1);
        }
    }
}

static void add_pending(const struct snapshot *snapshot, const struct operation *operations, int count,
                        bool cancelled)
{
    GArray *postings = snapshot->party->postings;
    for (const struct operation *operation = operations; operation < operations + count; operation++) {
        if (operation->number) {
            snapshot_recent(snapshot, operation)->pending = true;
        }
        if (operation->channel.kind != CHANNEL_RECEIVE) {
            continue;
        }
        struct posting posting = {.channel = operation->channel,
                                  .call = operation->call->id,
                                  .counted = operation->number > 0,
                                  .cancelled = cancelled};
        if (postings->len < MOST_QUOTED) {
            posting.quote = quote_call(snapshot->model, operation->call);
        }
        g_array_append_val(postings, posting);
    }
}

static void copy_pending(const struct snapshot *snapshot)
{
    const struct model *model = snapshot->model;
    struct operation operations[MOST_OPERATIONS];
    for (const GList *link = model->requests.live.head; link; link = link->next) {
        const struct request *request = link->data;
        add_pending(snapshot, operations, request->active ? operations_of_request(request, operations) : 0,
                    request->cancelled);
    }
    for (guint i = 0; i < model->threads.all->len; i++) {
        const struct call *call = &((const struct thread *)model->threads.all->pdata[i])->outermost;
        if (call->site && !call->finished && call_has_class(call, CLASS_RECEIVE) &&
            !call_has_class(call, CLASS_POLL)) {
            add_pending(snapshot, operations, operations_of_call(call, operations), false);
        }
    }
}

static void copy_epochs(const struct snapshot *snapshot)
{
    const GArray *epochs = snapshot->model->comms.epochs;
    for (guint i = 0; i < epochs->len; i++) {
        const struct call *call = &g_array_index(epochs, struct call, i);
        uint64_t window = call_comm_id(call);
        if (call_is(call, "MPI_Win_start")) {
            g_hash_table_add(snapshot->party->open_access, (void *)window);
        } else if (!call_is(call, "MPI_Win_post")) {
            struct lock lock = lock_of(call);
            g_array_append_val(snapshot->party->locks, lock);
        }
    }
}

struct lock lock_of(const struct call *call)
{
    return (struct lock){
        .window = call_comm_id(call),
        .target = (int)detail_int(call, "world_rank",
                                  call_is(call, "MPI_Win_lock_all") ? CHANNEL_ANY : CHANNEL_NONE),
        .exclusive = g_strcmp0(call_string(call, "lock_type"), "MPI_LOCK_EXCLUSIVE") == 0,
    };
}

static void copy_comm(void *id, void *comm, void *live)
{
    if (!((const struct comm *)comm)->freed) {
        g_hash_table_add(live, id);
    }
}

static void copy_members(const struct snapshot *snapshot)
{
    g_autoptr(GHashTable) joined = table_new(NULL);
    GHashTableIter members;
    g_hash_table_iter_init(&members, snapshot->model->comms.nccl_members);
    for (void *value; g_hash_table_iter_next(&members, NULL, &value);) {
        const struct nccl_member *member = value;
        g_array_append_vals(snapshot->party->nccl_members, member, 1);
        snapshot->party->holds_nccl_peers |=
            member->rank >= 0 && !g_hash_table_add(joined, (void *)member->comm);
    }
}

void snapshot_counts(const struct snapshot *snapshot)
{
    const struct model *model = snapshot->model;
    copy_counts(snapshot);
    g_hash_table_foreach(model->streams.groups, withhold_open_group, snapshot->party);
    copy_pending(snapshot);
    copy_epochs(snapshot);
    if (!model->comms.finalize.finished) {
        g_hash_table_foreach(model->comms.by_id, copy_comm, snapshot->party->live_comms);
    }
    copy_members(snapshot);
}
