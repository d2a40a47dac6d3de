#include "analyze/rules/messages/series.h"

#include "analyze/base/table.h"
#include "analyze/rules/triage.h"

static void free_member(void *data)
{
    struct member *member = data;
    ranks_clear(&member->numbers);
    g_clear_pointer(&member->own, g_hash_table_unref);
    g_free(member);
}

static void free_series(void *data)
{
    struct series *series = data;
    g_ptr_array_unref(series->members);
    g_hash_table_unref(series->common);
    g_free(series);
}

void series_table_init(void *table)
{
    struct series_table *self = table;
    self->all = g_ptr_array_new_with_free_func(free_series);
    self->by_comm = table_new(NULL);
    self->members = g_hash_table_new_full(channel_hash, channel_equal, g_free, NULL);
    citations_init(&self->citations);
}

void series_table_clear(void *table)
{
    struct series_table *self = table;
    citations_clear(&self->citations);
    g_hash_table_unref(self->members);
    g_hash_table_unref(self->by_comm);
    g_ptr_array_unref(self->all);
}

static struct channel mpi_channel(uint64_t comm)
{
    return (struct channel){comm, CHANNEL_COLLECTIVE, CHANNEL_NONE, CHANNEL_NONE};
}

static struct series *claim_series(struct series_table *table, const struct channel *channel)
{
    struct series *series = table_get(table->by_comm, (int64_t)channel->comm);
    if (!series) {
        series = g_new(struct series, 1);
        *series = (struct series){.comm = channel->comm,
                                  .nccl = channel->kind == CHANNEL_NCCL_COLLECTIVE,
                                  .common = table_new(g_free),
                                  .members = g_ptr_array_new_with_free_func(free_member),
                                  .first_mismatch = INT64_MAX};
        table_set(table->by_comm, (int64_t)channel->comm, series);
        g_ptr_array_add(table->all, series);
    }
    return series;
}

static struct member *claim_member(struct series_table *table, const struct model *model,
                                   const struct channel *channel)
{
    struct member *member = g_hash_table_lookup(table->members, channel);
    if (!member) {
        member = g_new0(struct member, 1);
        member->rank = model->process->rank;
        member->nccl_rank = channel->tag;
        g_hash_table_insert(table->members, g_memdup2(channel, sizeof *channel), member);
        struct series *series = claim_series(table, channel);
        const struct member *previous =
            series->members->len ? series->members->pdata[series->members->len - 1] : NULL;
        series->shares_process |= series->nccl && previous && previous->rank == member->rank;
        g_ptr_array_add(series->members, member);
    }
    return member;
}

static struct turn turn_of(const struct model *model, const struct call *call)
{
    struct turn turn = {.collective = collective_of(&model->comms, call),
                        .sent.bytes = UNKNOWN_SIZE,
                        .failed = call_failed(call)};
    if (call->site->api == API_MPI && turn.collective.bytes != UNKNOWN_SIZE) {
        struct block sent = block_sent(call);
        if (sent.bytes != turn.collective.bytes ||
            signatures_differ(sent.signature, turn.collective.signature)) {
            turn.sent = sent;
        }
    }
    return turn;
}

static void add_turn(struct series_table *table, const struct model *model, const struct operation *operation)
{
    const struct call *call = operation->call;
    int64_t number = operation->number;
    struct member *member = claim_member(table, model, &operation->channel);
    struct series *series = claim_series(table, &operation->channel);
    member->count = MAX(member->count, number);
    if (member->derailed || number >= INT_MAX || number - SERIES_LOOKAHEAD > series->first_mismatch) {
        return;
    }
    ranks_add(&member->numbers, (int)number);
    struct turn turn = turn_of(model, call);
    struct turn *common = table_get(series->common, number);
    bool odd = turn.sent.bytes != UNKNOWN_SIZE ||
               (common && (common->sent.bytes != UNKNOWN_SIZE ||
                           collective_difference(&common->collective, &turn.collective)));
    if (odd) {
        series->first_mismatch = MIN(series->first_mismatch, number);
    } else if (common && !turn.failed) {
        if (collective_refine(&common->collective, &turn.collective) && !common->failed) {
            common->call = citations_add(&table->citations, model, call);
        }
        return;
    }
    turn.call = (odd ? citations_add_whole : citations_add)(&table->citations, model, call);
    if (common && !member->own) {
        member->own = table_new(g_free);
    }
    table_set(common ? member->own : series->common, number, g_memdup2(&turn, sizeof turn));
}

/* Processes that are each alone in their world share its id. */
static bool has_company(const struct model *model, uint64_t comm_id)
{
    const struct comm *comm = table_get(model->comms.by_id, (int64_t)comm_id);
    return comm_id && !(comm && comm->size == 1 && !comm->remote_members);
}

static void observe_mpi(struct series_table *table, const struct model *model, const struct call *call)
{
    struct channel channel = mpi_channel(call_comm_id(call));
    if (!has_company(model, channel.comm)) {
        return;
    }
    if (call->sequence) {
        add_turn(table, model, &(struct operation){channel, call->sequence, call});
    } else {
        claim_member(table, model, &channel)->derailed = true;
    }
}

void series_table_observe(struct series_table *table, const struct model *model, const struct call *call)
{
    if (call->site->api == API_MPI && call_has_class(call, CLASS_COLLECTIVE)) {
        observe_mpi(table, model, call);
    }
    if (call->site->api != API_NCCL || !model_is_gpu_request(model, call)) {
        return;
    }
    const struct call *started = NULL;
    guint count = streams_nccl_started(&model->streams, call, &started);
    /* A split or a registration is on no stream. */
    count += count == 0 && call->sequence && !detail_int(call, "group", 0);
    for (guint i = 0; i < count; i++) {
        struct operation operations[MOST_OPERATIONS];
        if (call_has_class(&started[i], CLASS_COLLECTIVE) && operations_of_call(&started[i], operations)) {
            add_turn(table, model, &operations[0]);
        }
    }
}

static void note_stuck(struct series_table *table, const struct call *call)
{
    struct operation operations[MOST_OPERATIONS];
    if (!call_has_class(call, CLASS_COLLECTIVE) || !operations_of_call(call, operations)) {
        return;
    }
    struct member *member = g_hash_table_lookup(table->members, &operations[0].channel);
    if (member && (!member->stuck_at || call->sequence < member->stuck_at)) {
        member->stuck_at = call->sequence;
    }
}

static void note_all_stuck(struct series_table *table, const struct model *model)
{
    for (guint i = 0; i < model->threads.all->len; i++) {
        const struct call *call = &((const struct thread *)model->threads.all->pdata[i])->outermost;
        if (call->site && !call->finished) {
            note_stuck(table, call);
        }
    }
    for (const GList *link = model->requests.live.head; link; link = link->next) {
        const struct request *request = link->data;
        if (request->active) {
            note_stuck(table, &request->made);
        }
    }
    for (const GList *link = model->streams.pending.head; link; link = link->next) {
        const GArray *operations = ((const struct work *)link->data)->operations;
        for (guint i = 0; operations && i < operations->len; i++) {
            note_stuck(table, &g_array_index(operations, struct call, i));
        }
    }
}

/* A rank that made no collective on a communicator is a member all the same. */
static void join_communicators(struct series_table *table, const struct model *model)
{
    const struct call *finalize = &model->comms.finalize;
    bool counted = finalize->site && !process_may_lack_calls(model->process, 0, INT64_MAX);
    GHashTableIter comms;
    g_hash_table_iter_init(&comms, model->comms.by_id);
    for (void *value; g_hash_table_iter_next(&comms, NULL, &value);) {
        const struct comm *comm = value;
        if (!has_company(model, comm->id)) {
            continue;
        }
        struct channel channel = mpi_channel(comm->id);
        struct member *member = claim_member(table, model, &channel);
        struct series *series = claim_series(table, &channel);
        if (counted && !member->derailed) {
            member->finalize = citations_add(&table->citations, model, finalize);
        }
        if (!series->made && comm->id != WORLD_COMM) {
            series->made = citations_add(&table->citations, model, &comm->made);
        }
    }
}

void series_table_end_process(struct series_table *table, const struct model *model)
{
    join_communicators(table, model);
    if (!triage_exited_well(model)) {
        note_all_stuck(table, model);
    }
    g_hash_table_remove_all(table->members);
    citations_end_process(&table->citations);
}

const struct turn *series_turn(const struct series *series, const struct member *member, int64_t number)
{
    if (number >= INT_MAX || !ranks_contain(&member->numbers, (int)number)) {
        return NULL;
    }
    const struct turn *own = member->own ? table_get(member->own, number) : NULL;
    return own ? own : table_get(series->common, number);
}
