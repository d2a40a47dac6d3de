#include "analyze/rules/messages/series.h"

#include "analyze/base/table.h"
#include "analyze/rules/messages/citations.h"
#include "analyze/rules/triage.h"

/* A process, as it is added to the table. */
struct newcomer {
    struct series_table *table;
    const struct model *model;
    GHashTable *members; /* by channel */
    struct citations citations;
};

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
    self->quotes = g_ptr_array_new_with_free_func(g_free);
}

void series_table_clear(void *table)
{
    struct series_table *self = table;
    g_ptr_array_unref(self->quotes);
    g_hash_table_unref(self->by_comm);
    g_ptr_array_unref(self->all);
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

static struct member *claim_member(const struct newcomer *now, const struct channel *channel)
{
    struct member *member = g_hash_table_lookup(now->members, channel);
    if (!member) {
        member = g_new0(struct member, 1);
        member->rank = now->model->process->rank;
        member->nccl_rank = channel->tag;
        g_hash_table_insert(now->members, g_memdup2(channel, sizeof *channel), member);
        struct series *series = claim_series(now->table, channel);
        const struct member *previous =
            series->members->len ? series->members->pdata[series->members->len - 1] : NULL;
        series->shares_process |= series->nccl && previous && previous->rank == member->rank;
        g_ptr_array_add(series->members, member);
    }
    return member;
}

static void add_turn(struct newcomer *now, const struct turn_taken *taken)
{
    int64_t number = taken->number;
    struct member *member = claim_member(now, &taken->form->channel);
    struct series *series = claim_series(now->table, &taken->form->channel);
    member->derailed |= number == 0;
    member->count = MAX(member->count, number);
    if (member->derailed || number >= INT_MAX || number - SERIES_LOOKAHEAD > series->first_mismatch) {
        return;
    }
    ranks_add(&member->numbers, (int)number);
    struct turn turn = taken->form->turn;
    struct call call = taken->form->call;
    call.id = taken->call_id;
    struct turn *common = table_get(series->common, number);
    bool odd = turn.sent.bytes != UNKNOWN_SIZE ||
               (common && (common->sent.bytes != UNKNOWN_SIZE ||
                           collective_difference(&common->collective, &turn.collective)));
    if (odd) {
        series->first_mismatch = MIN(series->first_mismatch, number);
    } else if (common && !turn.failed) {
        if (collective_refine(&common->collective, &turn.collective) && !common->failed) {
            common->call = citations_add(&now->citations, now->model, &call);
        }
        return;
    }
    turn.call = (odd ? citations_add_whole : citations_add)(&now->citations, now->model, &call);
    if (common && !member->own) {
        member->own = table_new(g_free);
    }
    table_set(common ? member->own : series->common, number, g_memdup2(&turn, sizeof turn));
}

static void note_stuck(const struct newcomer *now, const struct call *call)
{
    struct operation operations[MOST_OPERATIONS];
    if (!call_has_class(call, CLASS_COLLECTIVE) || !operations_of_call(call, operations)) {
        return;
    }
    struct member *member = g_hash_table_lookup(now->members, &operations[0].channel);
    if (member && (!member->stuck_at || call->sequence < member->stuck_at)) {
        member->stuck_at = call->sequence;
    }
}

static void note_all_stuck(const struct newcomer *now)
{
    const struct model *model = now->model;
    for (guint i = 0; i < model->threads.all->len; i++) {
        const struct call *call = &((const struct thread *)model->threads.all->pdata[i])->outermost;
        if (call->site && !call->finished) {
            note_stuck(now, call);
        }
    }
    for (const GList *link = model->requests.live.head; link; link = link->next) {
        const struct request *request = link->data;
        if (request->active) {
            note_stuck(now, &request->made);
        }
    }
    for (const GList *link = model->streams.pending.head; link; link = link->next) {
        const GArray *operations = ((const struct work *)link->data)->operations;
        for (guint i = 0; operations && i < operations->len; i++) {
            note_stuck(now, &g_array_index(operations, struct call, i));
        }
    }
}

/* A rank that made no collective on a communicator is a member all the same. */
static void join_communicators(struct newcomer *now)
{
    const struct model *model = now->model;
    const struct call *finalize = &model->comms.finalize;
    bool counted = finalize->site && !process_may_lack_calls(model->process, 0, INT64_MAX);
    GHashTableIter comms;
    g_hash_table_iter_init(&comms, model->comms.by_id);
    for (void *value; g_hash_table_iter_next(&comms, NULL, &value);) {
        const struct comm *comm = value;
        struct channel channel;
        if (!turns_find_channel(model, comm->id, &channel)) {
            continue;
        }
        struct member *member = claim_member(now, &channel);
        struct series *series = claim_series(now->table, &channel);
        if (counted && !member->derailed) {
            member->finalize = citations_add(&now->citations, model, finalize);
        }
        if (!series->made && comm->id != WORLD_COMM) {
            series->made = citations_add(&now->citations, model, &comm->made);
        }
    }
}

void series_table_add_process(struct series_table *table, const struct turns *turns,
                              const struct model *model)
{
    struct newcomer now = {table, model,
                           .members = g_hash_table_new_full(channel_hash, channel_equal, g_free, NULL)};
    citations_init(&now.citations);
    for (guint i = 0; i < turns->taken->len; i++) {
        add_turn(&now, &g_array_index(turns->taken, struct turn_taken, i));
    }
    join_communicators(&now);
    if (!triage_exited_well(model)) {
        note_all_stuck(&now);
    }
    citations_hand_over(&now.citations, table->quotes);
    citations_clear(&now.citations);
    g_hash_table_unref(now.members);
}

const struct turn *series_turn(const struct series *series, const struct member *member, int64_t number)
{
    if (number >= INT_MAX || !ranks_contain(&member->numbers, (int)number)) {
        return NULL;
    }
    const struct turn *own = member->own ? table_get(member->own, number) : NULL;
    return own ? own : table_get(series->common, number);
}
