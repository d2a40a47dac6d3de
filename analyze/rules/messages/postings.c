#include "analyze/rules/messages/postings.h"

#include "analyze/base/table.h"

/* The call being read. */
struct reading {
    struct postings *postings;
    const struct model *model;
    const struct call *call;
};

void postings_init(void *postings)
{
    struct postings *self = postings;
    *self = (struct postings){.all = g_ptr_array_new_with_free_func(g_free),
                              .begun = g_ptr_array_new(),
                              .ended = g_ptr_array_new(),
                              .by_request = table_new(NULL),
                              .by_message = table_new(NULL)};
    citations_init(&self->citations);
}

void postings_clear(void *postings)
{
    struct postings *self = postings;
    citations_clear(&self->citations);
    g_hash_table_unref(self->by_message);
    g_hash_table_unref(self->by_request);
    g_ptr_array_unref(self->ended);
    g_ptr_array_unref(self->begun);
    g_ptr_array_unref(self->all);
}

bool transfer_sends(const struct transfer *transfer)
{
    return transfer->channel.kind == CHANNEL_SEND || transfer->channel.kind == CHANNEL_NCCL_SEND;
}

bool transfer_is_nccl(const struct transfer *transfer)
{
    return transfer->channel.kind == CHANNEL_NCCL_SEND || transfer->channel.kind == CHANNEL_NCCL_RECEIVE;
}

static void describe(const struct reading *now, struct transfer *transfer, const struct call *call)
{
    transfer->call = citations_add(&now->postings->citations, now->model, call);
    if (transfer_is_nccl(transfer)) {
        transfer->block.bytes = call->payload->buffer_count ? call->payload->buffers[0].bytes : UNKNOWN_SIZE;
    } else if (transfer_sends(transfer)) {
        transfer->block = block_sent(call);
    } else {
        int count = call_int(call, "recvcount", call_int(call, "count", 0));
        transfer->block = block_received(call);
        transfer->element_bytes = count > 0 ? transfer->block.bytes / count : 0;
    }
}

bool channel_is_open(const struct channel *channel)
{
    return channel->peer == CHANNEL_ANY || channel->tag == CHANNEL_ANY;
}

static bool asks_for_any(const struct call *call)
{
    return call_string(call, "source") || call_string(call, "tag") || call_string(call, "recvtag");
}

static void post(const struct reading *now, const struct operation *operation)
{
    struct postings *postings = now->postings;
    bool receives = operation->channel.kind == CHANNEL_RECEIVE;
    if (!operation->number && (!channel_is_open(&operation->channel) || call_failed(now->call))) {
        return;
    }
    struct transfer *transfer = g_new(struct transfer, 1);
    postings->incomplete |= process_may_lack_calls(now->model->process, 0, now->call->start_ns);
    *transfer = (struct transfer){.channel = operation->channel,
                                  .number = operation->number,
                                  .thread = now->call->thread,
                                  .wildcard = receives && asks_for_any(operation->call),
                                  .uncertain = receives && detail_int(now->call, "sequence_uncertain", 0),
                                  .after_gap = postings->incomplete};
    transfer->spans_gap = receives && call_has_class(now->call, CLASS_NONBLOCKING) &&
                          process_may_lack_calls(now->model->process, now->call->start_ns, INT64_MAX);
    describe(now, transfer, operation->call);
    g_ptr_array_add(postings->all, transfer);
    g_ptr_array_add(postings->begun, transfer);
}

static void end(const struct reading *now, struct transfer *transfer)
{
    const struct call *call = now->call;
    if (call_succeeded(call)) {
        g_ptr_array_add(now->postings->ended, transfer);
        return;
    }
    const char *error = call->payload->result_name;
    transfer->ending = citations_add(&now->postings->citations, now->model, call);
    transfer->stuck = !call->finished;
    transfer->truncated =
        g_strcmp0(error, "MPI_ERR_TRUNCATE") == 0 || g_strcmp0(error, "MPI_ERR_IN_STATUS") == 0;
}

static void hold(struct postings *postings, const struct call *made, guint first)
{
    struct transfer *next = NULL;
    for (guint i = postings->all->len; i-- > first; next = postings->all->pdata[i]) {
        ((struct transfer *)postings->all->pdata[i])->sibling = next;
    }
    table_set(postings->by_request, made->id, next);
}

static void observe_message(const struct reading *now)
{
    struct postings *postings = now->postings;
    const struct call *call = now->call;
    struct operation operations[MOST_OPERATIONS];
    int count = operations_of_call(call, operations);
    guint first = postings->all->len;
    for (int i = 0; i < count; i++) {
        post(now, &operations[i]);
    }
    if (call_has_class(call, CLASS_NONBLOCKING)) {
        hold(postings, call, first);
        return;
    }
    for (guint i = first; i < postings->all->len; i++) {
        end(now, postings->all->pdata[i]);
        if (call_handle(call, "message")) {
            table_set(postings->by_message, (int64_t)call_handle(call, "message"), postings->all->pdata[i]);
        }
    }
}

/* MPI_Mrecv has the buffer for a message that a probe took. */
static void observe_probed(const struct reading *now)
{
    void *message = (void *)call_handle(now->call, "message");
    void *transfer = NULL;
    if (g_hash_table_steal_extended(now->postings->by_message, message, NULL, &transfer)) {
        describe(now, transfer, now->call);
        if (!call_succeeded(now->call)) {
            end(now, transfer);
        }
    }
}

static void start(const struct reading *now, const GPtrArray *given, guint position)
{
    const struct request *request = given->pdata[position];
    struct operation operations[MOST_OPERATIONS];
    guint first = now->postings->all->len;
    if (!call_has_class(&request->made, CLASS_COLLECTIVE) && operations_of_call(&request->made, operations)) {
        operations[0].number = json_integer_value(detail_element(now->call, "sequences", position));
        post(now, &operations[0]);
        hold(now->postings, &request->made, first);
    }
}

/* The index at which a list of positions has that one; -1 if it has not. */
static int find_position(const struct call *call, const char *list, guint position)
{
    for (int i = 0; json_is_integer(detail_element(call, list, (size_t)i)); i++) {
        if (json_integer_value(detail_element(call, list, (size_t)i)) == position) {
            return i;
        }
    }
    return -1;
}

static void learn_outcome(const struct call *call, struct transfer *transfer, guint position)
{
    int match = channel_is_open(&transfer->channel) ? find_position(call, "matched", position) : -1;
    if (match >= 0 && json_is_integer(detail_element(call, "matched_sources", (size_t)match))) {
        transfer->channel.peer =
            (int)json_integer_value(detail_element(call, "matched_sources", (size_t)match));
        transfer->channel.tag = (int)json_integer_value(detail_element(call, "matched_tags", (size_t)match));
        transfer->number = json_integer_value(detail_element(call, "matched_sequences", (size_t)match));
        transfer->uncertain |= detail_int(call, "sequence_uncertain", 0) != 0;
    }
    if (transfer->cancelling || transfer->spans_gap) {
        const json_t *list = detail_value(call, "cancelled");
        bool cut_short = json_is_string(json_array_get(list, json_array_size(list) - 1));
        transfer->cancelled = find_position(call, "cancelled", position) >= 0;
        transfer->cancelling &= !transfer->cancelled && cut_short;
    }
}

static void settle(const struct reading *now, const GPtrArray *given, guint position)
{
    const struct request *request = given->pdata[position];
    const struct call *call = now->call;
    bool completes = call_completes_request(call, position) ||
                     (call_failed(call) && request->started.superseded_ns == call->end_ns);
    for (struct transfer *transfer = table_get(now->postings->by_request, request->made.id); transfer;
         transfer = transfer->sibling) {
        transfer->cancelling |= call_is(call, "MPI_Cancel");
        if (completes) {
            transfer->spans_gap &=
                process_may_lack_calls(now->model->process, request->started.start_ns, call->end_ns);
            learn_outcome(call, transfer, position);
        }
        if (!call_succeeded(call) ||
            (completes && !requests_may_confuse(&now->model->requests, given, request))) {
            end(now, transfer);
        }
    }
    if (completes) {
        g_hash_table_remove(now->postings->by_request, (void *)request->made.id);
    }
}

static void observe_requests(const struct reading *now)
{
    bool all_known = false;
    bool starts = call_starts_requests(now->call);
    g_autoptr(GPtrArray) given = requests_given(&now->model->requests, now->call, &all_known);
    now->postings->incomplete |= starts && !all_known;
    for (guint i = 0; i < given->len; i++) {
        if (given->pdata[i]) {
            (starts ? start : settle)(now, given, i);
        }
    }
}

static void observe_nccl(const struct reading *now)
{
    const struct call *started = NULL;
    guint count = streams_nccl_started(&now->model->streams, now->call, &started);
    for (guint i = 0; i < count; i++) {
        struct operation operations[MOST_OPERATIONS];
        if (!call_has_class(&started[i], CLASS_COLLECTIVE) && operations_of_call(&started[i], operations)) {
            post(now, &operations[0]);
        }
    }
}

void postings_observe(struct postings *postings, const struct model *model, const struct call *call)
{
    const struct reading now = {postings, model, call};
    g_ptr_array_set_size(postings->begun, 0);
    g_ptr_array_set_size(postings->ended, 0);
    if (postings->all->len >= MOST_TRANSFERS) {
        return;
    }
    if (call->site->api == API_NCCL && model_is_gpu_request(model, call)) {
        observe_nccl(&now);
    }
    if (call->site->api != API_MPI || call_has_class(call, CLASS_PERSISTENT) ||
        (call->finished && call_is_fruitless_poll(call))) {
        return;
    }
    if (call_has_class(call, CLASS_SEND | CLASS_RECEIVE)) {
        observe_message(&now);
    } else if (call_has_class(call, CLASS_COMPLETE) || call_starts_requests(call) ||
               call_is(call, "MPI_Cancel")) {
        observe_requests(&now);
    } else if (call_is(call, "MPI_Mrecv") || call_is(call, "MPI_Imrecv")) {
        observe_probed(&now);
    }
}
