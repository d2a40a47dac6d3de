#include "analyze/rules/messages/replay_script.h"

#include "analyze/base/table.h"

enum {
    MOST_STEPS = 1 << 23
};

static void free_player(void *data)
{
    struct player *player = data;
    g_hash_table_unref(player->buffered);
    g_hash_table_unref(player->listening);
    g_array_unref(player->steps);
    g_free(player);
}

static void free_meeting(void *meeting)
{
    g_slist_free(((struct meeting *)meeting)->waiting);
    g_free(meeting);
}

void replay_script_init(void *script)
{
    struct replay_script *self = script;
    citations_init(&self->citations);
    self->players = g_ptr_array_new_with_free_func(free_player);
    self->meetings = g_ptr_array_new_with_free_func(free_meeting);
    self->collectives =
        g_hash_table_new_full(channel_hash, channel_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    self->by_request = table_new(NULL);
}

void replay_script_clear(void *script)
{
    struct replay_script *self = script;
    g_hash_table_unref(self->by_request);
    g_hash_table_unref(self->collectives);
    g_ptr_array_unref(self->meetings);
    g_ptr_array_unref(self->players);
    citations_clear(&self->citations);
}

static struct meeting *add_meeting(const struct replay_script *script)
{
    struct meeting *meeting = g_new0(struct meeting, 1);
    g_ptr_array_add(script->meetings, meeting);
    return meeting;
}

static struct meeting *claim_meeting(struct replay_script *script, GHashTable *table, int64_t key)
{
    struct meeting *meeting = table_get(table, key);
    if (!meeting) {
        meeting = add_meeting(script);
        table_set(table, key, meeting);
    }
    return meeting;
}

static void add_step(struct replay_script *script, const struct model *model, const struct call *call,
                     struct step step)
{
    if (!script->player) {
        script->player = g_new(struct player, 1);
        *script->player = (struct player){.steps = g_array_new(FALSE, FALSE, sizeof step),
                                          .listening = table_new(NULL),
                                          .buffered = table_new(NULL)};
        g_ptr_array_add(script->players, script->player);
        script->thread = call->thread;
    }
    script->threaded |= call->thread != script->thread;
    step.player = script->player;
    step.call = citations_add(&script->citations, model, call);
    g_array_append_val(script->player->steps, step);
    script->step_count++;
}

static bool waits_for_any(const struct call *call)
{
    return call_has_class(call, CLASS_POLL) || call_is(call, "MPI_Waitany") || call_is(call, "MPI_Waitsome");
}

static bool is_buffered(const char *function)
{
    return strstr(function, "Bsend") || strcmp(function, "MPI_Ibsend") == 0;
}

static void observe_transfers(struct replay_script *script, const struct postings *postings,
                              const struct model *model, const struct call *call)
{
    for (guint i = 0; i < postings->begun->len; i++) {
        struct transfer *transfer = postings->begun->pdata[i];
        if (!transfer_sends(transfer)) {
            transfer->wildcard |= script->probed;
            script->probed = false;
        }
        add_step(script, model, call, (struct step){.transfer = transfer, .posts = true});
    }
    for (guint i = 0; i < postings->ended->len; i++) {
        struct transfer *transfer = postings->ended->pdata[i];
        if (!is_buffered(transfer->call->name)) {
            add_step(script, model, call,
                     (struct step){.transfer = transfer,
                                   .waits = true,
                                   .flexible = transfer->wildcard || waits_for_any(call)});
        }
    }
}

struct collective_reading {
    struct replay_script *script;
    const struct model *model;
    const struct call *call;
};

/* A neighbour collective involves only some members, and the halves of a split collective wait only once. */
static void post_collective(const struct operation *operation, void *data)
{
    const struct collective_reading *now = data;
    struct replay_script *script = now->script;
    const struct call *made = operation->call;
    if (!call_has_class(made, CLASS_COLLECTIVE) || call_has_class(made, CLASS_NEIGHBOR)) {
        return;
    }
    GHashTable *numbers = g_hash_table_lookup(script->collectives, &operation->channel);
    if (!numbers) {
        numbers = table_new(NULL);
        g_hash_table_insert(script->collectives, g_memdup2(&operation->channel, sizeof operation->channel),
                            numbers);
    }
    struct meeting *meeting = claim_meeting(script, numbers, operation->number);
    add_step(script, now->model, now->call, (struct step){.meeting = meeting, .posts = true});
    if (call_has_class(now->call, CLASS_NONBLOCKING)) {
        table_set(script->by_request, made->id, meeting);
    } else if (call_has_class(made, CLASS_BLOCKING) && call_succeeded(made) &&
               !g_str_has_suffix(made->site->name, "_begin")) {
        add_step(script, now->model, made, (struct step){.meeting = meeting, .waits = true});
    }
}

static void complete_collectives(struct replay_script *script, const struct model *model,
                                 const struct call *call)
{
    bool all_known = false;
    g_autoptr(GPtrArray) given = requests_given(&model->requests, call, &all_known);
    for (guint i = 0; i < given->len; i++) {
        const struct request *request = given->pdata[i];
        void *meeting = NULL;
        if (request && call_completes_request(call, i) &&
            g_hash_table_steal_extended(script->by_request, (void *)request->made.id, NULL, &meeting)) {
            add_step(script, model, call,
                     (struct step){.meeting = meeting,
                                   .waits = true,
                                   .flexible = waits_for_any(call) ||
                                               requests_may_confuse(&model->requests, given, request)});
        }
    }
}

void replay_script_observe(struct replay_script *script, const struct postings *postings,
                           const struct model *model, const struct call *call)
{
    if (call->site->api != API_MPI || call_is_fruitless_poll(call) || script->step_count >= MOST_STEPS ||
        process_may_lack_calls(model->process, 0, call->start_ns)) {
        return;
    }
    observe_transfers(script, postings, model, call);
    if ((call_has_class(call, CLASS_COLLECTIVE) || call_starts_requests(call)) &&
        model->process->world_size != 1) {
        operations_numbered(&model->requests, call, post_collective,
                            &(struct collective_reading){script, model, call});
    } else if (call_has_class(call, CLASS_COMPLETE) && g_hash_table_size(script->by_request) > 0) {
        complete_collectives(script, model, call);
    }
    /* The receive that follows names a source, but the probe chose it. */
    script->probed |=
        call_is(call, "MPI_Iprobe") ||
        (call_is(call, "MPI_Probe") && (call_string(call, "source") || call_string(call, "tag")));
}

void replay_script_end_process(struct replay_script *script, const struct inquiry *inquiry)
{
    if (script->step_count >= MOST_STEPS) {
        inquiry_omit(inquiry, "the job has more posts and waits than the 8 million that are replayed");
    }
    /* Threads can make their calls in another order, so such a rank is taken to be ready for everything. */
    if (script->threaded) {
        g_array_set_size(script->player->steps, 0);
    }
    script->player = NULL;
    script->threaded = script->probed = false;
    g_hash_table_remove_all(script->by_request);
    citations_end_process(&script->citations);
}

void replay_script_link(struct replay_script *script)
{
    for (guint i = 0; i < script->players->len; i++) {
        const struct player *player = script->players->pdata[i];
        for (guint position = 0; position < player->steps->len; position++) {
            struct step *step = &g_array_index(player->steps, struct step, position);
            struct transfer *transfer = step->transfer;
            if (transfer && transfer->partner) {
                struct transfer *send = transfer_sends(transfer) ? transfer : transfer->partner;
                send->meeting = send->meeting ? send->meeting : add_meeting(script);
                step->meeting = send->meeting;
            }
            if (step->posts && step->meeting) {
                step->next_absent = step->meeting->absent;
                step->meeting->absent = step;
            }
        }
    }
}
