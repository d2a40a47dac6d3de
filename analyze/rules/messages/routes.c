#include "analyze/rules/messages/routes.h"

#include "analyze/base/table.h"

enum {
    WILDCARDS_COMPARED = 64
};

static guint hash_route(const void *route)
{
    return channel_hash(route) * 65599U + (guint)((const struct route *)route)->sender;
}

static gboolean routes_equal(const void *left, const void *right)
{
    return channel_equal(left, right) &&
           ((const struct route *)left)->sender == ((const struct route *)right)->sender;
}

static void free_route(void *data)
{
    struct route *route = data;
    g_clear_pointer(&route->sends.transfers, g_ptr_array_unref);
    g_clear_pointer(&route->receives.transfers, g_ptr_array_unref);
    g_free(route);
}

static void free_receiver(void *data)
{
    struct receiver *receiver = data;
    g_ptr_array_unref(receiver->wildcards);
    g_clear_pointer(&receiver->counted, g_hash_table_unref);
    g_free(receiver);
}

void routes_init(void *routes)
{
    struct routes *self = routes;
    self->all = g_ptr_array_new_with_free_func(free_route);
    self->by_key = g_hash_table_new(hash_route, routes_equal);
    self->receivers = table_new(free_receiver);
    self->transfers = g_ptr_array_new_with_free_func(g_free);
    self->quotes = g_ptr_array_new_with_free_func(g_free);
}

void routes_clear(void *routes)
{
    struct routes *self = routes;
    g_ptr_array_unref(self->quotes);
    g_ptr_array_unref(self->transfers);
    g_hash_table_unref(self->receivers);
    g_hash_table_unref(self->by_key);
    g_ptr_array_unref(self->all);
}

static bool is_full(const struct routes *routes)
{
    return routes->transfers->len >= MOST_TRANSFERS;
}

static struct route *claim_route(struct routes *routes, int rank, const struct channel *channel)
{
    struct route key = {.channel = *channel, .sender = rank};
    if (channel->kind == CHANNEL_RECEIVE) {
        key = (struct route){.channel = {channel->comm, CHANNEL_SEND, rank, channel->tag},
                             .sender = channel->peer};
    } else if (channel->kind == CHANNEL_NCCL_SEND) {
        key.sender = channel->tag;
    } else if (channel->kind == CHANNEL_NCCL_RECEIVE) {
        key = (struct route){.channel = {channel->comm, CHANNEL_NCCL_SEND, channel->tag, channel->peer},
                             .sender = channel->peer};
    }
    struct route *route = g_hash_table_lookup(routes->by_key, &key);
    if (!route) {
        route = g_memdup2(&key, sizeof key);
        g_hash_table_add(routes->by_key, route);
        g_ptr_array_add(routes->all, route);
    }
    return route;
}

static struct route_end *end_of(struct route *route, const struct transfer *transfer)
{
    return transfer_sends(transfer) ? &route->sends : &route->receives;
}

static void join_route(struct routes *routes, const struct model *model, struct transfer *transfer)
{
    struct route_end *end = end_of(claim_route(routes, model->process->rank, &transfer->channel), transfer);
    if (!end->transfers) {
        end->transfers = g_ptr_array_new();
        end->process = model->process;
    }
    g_ptr_array_add(end->transfers, transfer);
    const struct transfer *first = end->transfers->pdata[0];
    end->disputed |= transfer->uncertain || transfer->cancelled || transfer->cancelling;
    end->unordered |=
        end->process != model->process || (first->thread != transfer->thread && !transfer_is_nccl(transfer) &&
                                           comms_allow_threads(&model->comms));
}

struct transfer *receiver_wildcard_for(const struct receiver *receiver, const struct route *route)
{
    for (guint i = 0; i < receiver->wildcards->len; i++) {
        struct transfer *wildcard = receiver->wildcards->pdata[i];
        const struct channel *asked = &wildcard->channel;
        if (i == WILDCARDS_COMPARED || (asked->comm == route->channel.comm &&
                                        (asked->peer == CHANNEL_ANY || asked->peer == route->sender) &&
                                        (asked->tag == CHANNEL_ANY || asked->tag == route->channel.tag))) {
            return wildcard;
        }
    }
    return NULL;
}

/* Messages do not overtake, so where the recorded numbers are in doubt the order of posting decides. */
static void settle_number(struct route *route, const struct receiver *receiver, struct transfer *transfer)
{
    struct route_end *end = end_of(route, transfer);
    bool may_have_lost_turn = !transfer_sends(transfer) && receiver_wildcard_for(receiver, route);
    if (transfer->cancelling || may_have_lost_turn ||
        (end->disputed && (transfer->after_gap || transfer->spans_gap))) {
        end->count = -1;
    }
    if (transfer->cancelled || transfer->spans_gap || end->unordered || end->count < 0) {
        transfer->number = 0;
    } else if (end->disputed) {
        transfer->number = ++end->count;
    }
}

static void sort_into_routes(struct routes *routes, guint first, const struct model *model,
                             struct receiver *receiver)
{
    const GPtrArray *all = routes->transfers;
    for (guint i = first; i < all->len; i++) {
        if (!channel_is_open(&((struct transfer *)all->pdata[i])->channel)) {
            join_route(routes, model, all->pdata[i]);
        }
    }
    for (guint i = first; i < all->len; i++) {
        struct transfer *transfer = all->pdata[i];
        if (!channel_is_open(&transfer->channel)) {
            settle_number(claim_route(routes, model->process->rank, &transfer->channel), receiver, transfer);
        } else if (!transfer->cancelled) {
            g_ptr_array_add(receiver->wildcards, transfer);
        }
    }
}

/* A communicator's counters go with it, and then only the calls tell its totals. */
static GHashTable *live_communicators(const struct model *model)
{
    GHashTable *live = table_new(NULL);
    GHashTableIter comms;
    g_hash_table_iter_init(&comms, model->comms.by_id);
    for (void *value; g_hash_table_iter_next(&comms, NULL, &value);) {
        const struct comm *comm = value;
        if (!comm->freed && !comm->made.superseded_ns) {
            g_hash_table_add(live, (void *)comm->id);
        }
    }
    return live;
}

static void count_receives(struct routes *routes, struct postings *postings, const struct model *model,
                           struct receiver *receiver)
{
    GHashTableIter states;
    g_hash_table_iter_init(&states, model->channels.states);
    for (void *key; g_hash_table_iter_next(&states, &key, NULL);) {
        const struct channel_state *state = key;
        if (state->channel.kind == CHANNEL_RECEIVE) {
            claim_route(routes, model->process->rank, &state->channel)->received = state->count;
        }
    }
    if (postings->incomplete || process_may_lack_calls(model->process, 0, INT64_MAX)) {
        receiver->counted = live_communicators(model);
    }
    if (model->comms.finalize.finished) {
        receiver->finalize = citations_add(&postings->citations, model, &model->comms.finalize);
    }
}

static bool is_counted(const struct model *model)
{
    return g_strcmp0(reader_property(model->reader, "mpi.counters"), "incomplete") != 0 &&
           g_strcmp0(reader_property(model->reader, "mpi.requests"), "incomplete") != 0;
}

void routes_report_shortfall(const struct routes *routes, const struct inquiry *inquiry)
{
    if (!is_counted(inquiry->model)) {
        inquiry_omit(inquiry, "the recorder could not count every message");
    } else if (is_full(routes)) {
        inquiry_omit(inquiry, "the job has more sends and receives than the 4 million that are matched");
    }
}

static void take_transfers(struct routes *routes, const struct postings *postings)
{
    for (guint i = 0; i < postings->all->len; i++) {
        if (is_full(routes)) {
            ((struct transfer *)postings->all->pdata[i])->excess = true;
        } else {
            g_ptr_array_add(routes->transfers, g_steal_pointer(&postings->all->pdata[i]));
        }
    }
}

void routes_add_process(struct routes *routes, struct postings *postings, const struct model *model)
{
    guint first = routes->transfers->len;
    take_transfers(routes, postings);
    struct receiver *receiver = g_new0(struct receiver, 1);
    receiver->wildcards = g_ptr_array_new();
    bool counted = is_counted(model);
    if (counted) {
        sort_into_routes(routes, first, model, receiver);
    }
    if (counted && !is_full(routes) && model->comms.init.site) {
        count_receives(routes, postings, model, receiver);
        receiver->shares_rank = table_get(routes->receivers, model->process->rank) != NULL;
        table_set(routes->receivers, model->process->rank, receiver);
    } else {
        free_receiver(receiver);
    }
    citations_hand_over(&postings->citations, routes->quotes);
}

static void match_route(const struct route *route)
{
    const GPtrArray *sends = route->sends.transfers;
    const GPtrArray *receives = route->receives.transfers;
    for (guint sent = 0, received = 0; sent < sends->len && received < receives->len;) {
        struct transfer *send = sends->pdata[sent];
        struct transfer *receive = receives->pdata[received];
        if (send->number > 0 && send->number == receive->number) {
            send->partner = receive;
            receive->partner = send;
        }
        sent += send->number <= receive->number;
        received += receive->number <= send->number;
    }
}

void routes_match(struct routes *routes)
{
    for (guint i = 0; i < routes->all->len; i++) {
        struct route *route = routes->all->pdata[i];
        if (route->sends.transfers && route->receives.transfers && !route->sends.unordered &&
            !route->receives.unordered) {
            match_route(route);
        }
        const struct receiver *receiver = table_get(routes->receivers, route->channel.peer);
        if (route->channel.kind == CHANNEL_SEND && receiver && !receiver->shares_rank) {
            route->receiver = receiver;
        }
    }
}
