#include "analyze/rules/messages/turns.h"

#include "analyze/base/table.h"

void turns_init(void *turns)
{
    *(struct turns *)turns =
        (struct turns){g_array_new(FALSE, FALSE, sizeof(struct turn_taken)),
                       g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL)};
}

void turns_clear(void *turns)
{
    struct turns *self = turns;
    g_hash_table_unref(self->by_payload);
    g_ptr_array_unref(self->forms);
    g_array_unref(self->taken);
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

static void add_turn(struct turns *turns, const struct model *model, const struct operation *operation)
{
    const struct call *call = operation->call;
    struct turn_form *form = g_hash_table_lookup(turns->by_payload, call->payload);
    if (!form || form->call.site != call->site || form->call.finished != call->finished) {
        form = g_memdup2(&(struct turn_form){operation->channel, turn_of(model, call), *call}, sizeof *form);
        g_ptr_array_add(turns->forms, form);
        g_hash_table_insert(turns->by_payload, call->payload, form);
    }
    struct turn_taken taken = {form, call->id, operation->number};
    g_array_append_val(turns->taken, taken);
}

/* Processes that are each alone in their world share its id. */
bool turns_find_channel(const struct model *model, uint64_t comm_id, struct channel *channel)
{
    const struct comm *comm = table_get(model->comms.by_id, (int64_t)comm_id);
    *channel = (struct channel){comm_id, CHANNEL_COLLECTIVE, CHANNEL_NONE, CHANNEL_NONE};
    return comm_id && !(comm && comm->size == 1 && !comm->remote_members);
}

void turns_observe(struct turns *turns, const struct model *model, const struct call *call)
{
    struct channel channel;
    if (call->site->api == API_MPI && call_has_class(call, CLASS_COLLECTIVE) &&
        turns_find_channel(model, call_comm_id(call), &channel)) {
        add_turn(turns, model, &(struct operation){channel, call->sequence, call});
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
            add_turn(turns, model, &operations[0]);
        }
    }
}
