#include "analyze/model/channels.h"

#include "analyze/model/threads.h"

guint channel_hash(const void *channel)
{
    const struct channel *key = channel;
    return (((guint)key->comm * 31U + key->kind) * 65599U + (guint)key->peer) * 65599U + (guint)key->tag;
}

gboolean channel_equal(const void *left, const void *right)
{
    const struct channel *a = left;
    const struct channel *b = right;
    return a->comm == b->comm && a->kind == b->kind && a->peer == b->peer && a->tag == b->tag;
}

/* A rank or a tag. */
static int read_selector(const json_t *value)
{
    if (json_is_integer(value)) {
        return json_integer_value(value) >= 0 ? (int)MIN(json_integer_value(value), INT_MAX) : CHANNEL_NONE;
    }
    const char *name = json_string_value(value);
    return name && g_str_has_prefix(name, "MPI_ANY_") ? CHANNEL_ANY : CHANNEL_NONE;
}

static struct channel message_channel(const struct call *call, enum channel_kind kind)
{
    bool sends = kind == CHANNEL_SEND;
    const json_t *peer = detail_value(call, sends ? "world_dest" : "world_source");
    const json_t *tag = call_value(call, "tag");
    tag = tag ? tag : call_value(call, sends ? "sendtag" : "recvtag");
    if (!sends && json_is_integer(detail_value(call, "matched_source"))) {
        peer = detail_value(call, "matched_source");
        tag = detail_value(call, "matched_tag");
    }
    return (struct channel){call_comm_id(call), kind, read_selector(peer), read_selector(tag)};
}

static int nccl_operation(const struct call *call, struct operation *operation)
{
    bool collective = call_has_class(call, CLASS_COLLECTIVE);
    struct channel channel = {
        .comm = call_comm_id(call),
        .kind = collective                  ? CHANNEL_NCCL_COLLECTIVE
                : call_is(call, "ncclSend") ? CHANNEL_NCCL_SEND
                                            : CHANNEL_NCCL_RECEIVE,
        .peer = collective ? CHANNEL_NONE : call_int(call, "peer", CHANNEL_NONE),
        .tag = (int)detail_int(call, "comm_rank", CHANNEL_NONE),
    };
    *operation = (struct operation){channel, call->sequence, call};
    return call->sequence && channel.comm && channel.tag >= 0;
}

int operations_of_call(const struct call *call, struct operation operations[MOST_OPERATIONS])
{
    if (call->site->api != API_MPI) {
        return call->site->api == API_NCCL ? nccl_operation(call, operations) : 0;
    }
    if (call_has_class(call, CLASS_COLLECTIVE)) {
        struct channel channel = {call_comm_id(call), CHANNEL_COLLECTIVE, CHANNEL_NONE, CHANNEL_NONE};
        operations[0] = (struct operation){channel, call->sequence, call};
        return call->sequence && channel.comm;
    }
    /* Partitioned messages have series of their own, which are not followed. */
    if (call_has_class(call, CLASS_PERSISTENT) && call_value(call, "partitions")) {
        return 0;
    }
    int count = 0;
    bool sends = call_has_class(call, CLASS_SEND);
    for (enum channel_kind kind = sends ? CHANNEL_SEND : CHANNEL_RECEIVE; kind <= CHANNEL_RECEIVE; kind++) {
        struct channel channel = message_channel(call, kind);
        if (channel.comm && channel.peer != CHANNEL_NONE && channel.tag != CHANNEL_NONE) {
            bool second = sends && kind == CHANNEL_RECEIVE;
            operations[count++] = (struct operation){
                channel, second ? detail_int(call, "recv_sequence", 0) : call->sequence, call};
        }
    }
    return count;
}

static void renumber(struct operation *operation, int64_t number)
{
    if (operation->channel.kind == CHANNEL_COLLECTIVE) {
        operation->channel.kind = CHANNEL_RESTART;
        operation->channel.tag = (int)MIN(operation->number, INT_MAX);
    }
    operation->number = number;
}

int operations_of_request(const struct request *request, struct operation operations[MOST_OPERATIONS])
{
    int count = operations_of_call(&request->made, operations);
    if (count > 0 && call_has_class(&request->made, CLASS_PERSISTENT)) {
        renumber(&operations[0], request->number);
    }
    return count;
}

static void visit_started(const GPtrArray *given, const struct call *call, operation_visitor *visit,
                          void *data)
{
    for (guint i = 0; i < given->len; i++) {
        const struct request *request = given->pdata[i];
        int64_t number = json_integer_value(detail_element(call, "sequences", i));
        struct operation operations[MOST_OPERATIONS];
        if (request && number > 0 && operations_of_call(&request->made, operations) > 0) {
            renumber(&operations[0], number);
            visit(&operations[0], data);
        }
    }
}

static void visit_matched(const GPtrArray *given, const struct call *call, operation_visitor *visit,
                          void *data)
{
    for (size_t i = 0; json_is_integer(detail_element(call, "matched", i)); i++) {
        uint64_t position = (uint64_t)json_integer_value(detail_element(call, "matched", i));
        const struct request *request = position < given->len ? given->pdata[position] : NULL;
        int64_t number = json_integer_value(detail_element(call, "matched_sequences", i));
        if (request && number > 0) {
            struct channel channel = {call_comm_id(&request->made), CHANNEL_RECEIVE,
                                      read_selector(detail_element(call, "matched_sources", i)),
                                      read_selector(detail_element(call, "matched_tags", i))};
            visit(&(struct operation){channel, number, &request->made}, data);
        }
    }
}

void operations_numbered(const struct requests *requests, const struct call *call, operation_visitor *visit,
                         void *data)
{
    if ((call->site->api != API_MPI && call->site->api != API_NCCL) || call_has_class(call, CLASS_QUERY) ||
        call_is_fruitless_poll(call)) {
        return;
    }
    bool starts = call_starts_requests(call);
    if (starts || detail_element(call, "matched", 0)) {
        bool all_known = false;
        g_autoptr(GPtrArray) given = requests_given(requests, call, &all_known);
        (starts ? visit_started : visit_matched)(given, call, visit, data);
        return;
    }
    struct operation operations[MOST_OPERATIONS];
    int count = operations_of_call(call, operations);
    for (int i = 0; i < count; i++) {
        if (operations[i].number > 0) {
            visit(&operations[i], data);
        }
    }
}

void channels_init(struct channels *channels)
{
    channels->states = g_hash_table_new_full(channel_hash, channel_equal, g_free, NULL);
}

void channels_clear(struct channels *channels)
{
    g_hash_table_unref(channels->states);
}

static struct channel_state *claim(struct channels *channels, const struct channel *channel)
{
    struct channel_state *state = g_hash_table_lookup(channels->states, channel);
    if (!state) {
        state = g_memdup2(&(struct channel_state){.channel = *channel}, sizeof *state);
        g_hash_table_add(channels->states, state);
    }
    return state;
}

static void count_operation(const struct operation *operation, void *channels)
{
    struct channel_state *state = claim(channels, &operation->channel);
    state->count = MAX(state->count, operation->number);
    state->last = *operation->call;
}

void channels_feed(struct channels *channels, const struct requests *requests, const struct call *call)
{
    operations_numbered(requests, call, count_operation, channels);
}

void channels_apply_counters(struct channels *channels, const GArray *counters)
{
    static const char *const kinds[] = {[CHANNEL_COLLECTIVE] = "collective",
                                        [CHANNEL_SEND] = "send",
                                        [CHANNEL_RECEIVE] = "recv",
                                        [CHANNEL_POST] = "post",
                                        [CHANNEL_START] = "start"};
    for (guint i = 0; i < counters->len; i++) {
        const struct counter *counter = &g_array_index(counters, struct counter, i);
        for (enum channel_kind kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
            if (g_strcmp0(counter->kind, kinds[kind]) == 0) {
                bool has_tag = kind == CHANNEL_SEND || kind == CHANNEL_RECEIVE;
                struct channel channel = {counter->comm, kind,
                                          kind == CHANNEL_COLLECTIVE ? CHANNEL_NONE : counter->peer,
                                          has_tag ? counter->tag : CHANNEL_NONE};
                claim(channels, &channel)->count = counter->count;
            }
        }
    }
}
