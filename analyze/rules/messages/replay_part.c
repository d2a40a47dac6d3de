#include "analyze/rules/messages/replay_part.h"

#include "analyze/base/table.h"

#include <string.h>

void replay_part_init(void *part)
{
    struct replay_part *self = part;
    self->steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    self->collectives = g_array_new(FALSE, FALSE, sizeof(struct numbered_collective));
    self->by_request = table_new(NULL);
    citations_init(&self->citations);
}

void replay_part_clear(void *part)
{
    struct replay_part *self = part;
    citations_clear(&self->citations);
    g_hash_table_unref(self->by_request);
    g_array_unref(self->collectives);
    g_array_unref(self->steps);
}

static void add_step(struct replay_part *part, const struct model *model, const struct call *call,
                     struct step step)
{
    if (part->steps->len == 0) {
        part->thread = call->thread;
    }
    part->threaded |= call->thread != part->thread;
    step.call = citations_add(&part->citations, model, call);
    g_array_append_val(part->steps, step);
}

static bool waits_for_any(const struct call *call)
{
    return call_has_class(call, CLASS_POLL) || call_is(call, "MPI_Waitany") || call_is(call, "MPI_Waitsome");
}

static bool is_buffered(const char *function)
{
    return strstr(function, "Bsend") || strcmp(function, "MPI_Ibsend") == 0;
}

static void observe_transfers(struct replay_part *part, const struct postings *postings,
                              const struct model *model, const struct call *call)
{
    for (guint i = 0; i < postings->begun->len; i++) {
        struct transfer *transfer = postings->begun->pdata[i];
        if (!transfer_sends(transfer)) {
            transfer->wildcard |= part->probed;
            part->probed = false;
        }
        add_step(part, model, call, (struct step){.transfer = transfer, .posts = true});
    }
    for (guint i = 0; i < postings->ended->len; i++) {
        struct transfer *transfer = postings->ended->pdata[i];
        if (!is_buffered(transfer->call->name)) {
            add_step(part, model, call,
                     (struct step){.transfer = transfer,
                                   .waits = true,
                                   .flexible = transfer->wildcard || waits_for_any(call)});
        }
    }
}

struct collective_reading {
    struct replay_part *part;
    const struct model *model;
    const struct call *call;
};

/* A neighbour collective involves only some members, and the halves of a split collective wait only once. */
static void post_collective(const struct operation *operation, void *data)
{
    const struct collective_reading *now = data;
    struct replay_part *part = now->part;
    const struct call *made = operation->call;
    if (!call_has_class(made, CLASS_COLLECTIVE) || call_has_class(made, CLASS_NEIGHBOR)) {
        return;
    }
    guint index = part->collectives->len;
    g_array_append_vals(part->collectives,
                        &(struct numbered_collective){operation->channel, operation->number}, 1);
    add_step(part, now->model, now->call, (struct step){.collective = index, .posts = true});
    if (call_has_class(now->call, CLASS_NONBLOCKING)) {
        table_set(part->by_request, made->id, GUINT_TO_POINTER(index));
    } else if (call_has_class(made, CLASS_BLOCKING) && call_succeeded(made) &&
               !g_str_has_suffix(made->site->name, "_begin")) {
        add_step(part, now->model, made, (struct step){.collective = index, .waits = true});
    }
}

static void complete_collectives(struct replay_part *part, const struct model *model, const struct call *call)
{
    bool all_known = false;
    g_autoptr(GPtrArray) given = requests_given(&model->requests, call, &all_known);
    for (guint i = 0; i < given->len; i++) {
        const struct request *request = given->pdata[i];
        void *index = NULL;
        if (request && call_completes_request(call, i) &&
            g_hash_table_steal_extended(part->by_request, (void *)request->made.id, NULL, &index)) {
            add_step(part, model, call,
                     (struct step){.collective = GPOINTER_TO_UINT(index),
                                   .waits = true,
                                   .flexible = waits_for_any(call) ||
                                               requests_may_confuse(&model->requests, given, request)});
        }
    }
}

void replay_part_observe(struct replay_part *part, const struct postings *postings, const struct model *model,
                         const struct call *call)
{
    if (call->site->api != API_MPI || call_is_fruitless_poll(call) || part->steps->len >= MOST_STEPS ||
        process_may_lack_calls(model->process, 0, call->start_ns)) {
        return;
    }
    observe_transfers(part, postings, model, call);
    if ((call_has_class(call, CLASS_COLLECTIVE) || call_starts_requests(call)) &&
        model->process->world_size != 1) {
        operations_numbered(&model->requests, call, post_collective,
                            &(struct collective_reading){part, model, call});
    } else if (call_has_class(call, CLASS_COMPLETE) && g_hash_table_size(part->by_request) > 0) {
        complete_collectives(part, model, call);
    }
    /* The receive that follows names a source, but the probe chose it. */
    part->probed |= call_is(call, "MPI_Iprobe") ||
                    (call_is(call, "MPI_Probe") && (call_string(call, "source") || call_string(call, "tag")));
}
