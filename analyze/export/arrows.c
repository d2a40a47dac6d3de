#include "analyze/export/arrows.h"

#include "analyze/base/table.h"
#include "analyze/export/nccl_receives.h"
#include "analyze/rules/messages/routes.h"

/* One job at a time. */
struct search {
    struct trace *trace;
    const struct call_selection *selection;
    struct routes routes;
    GHashTable *ends;     /* struct transfer -> struct arrow_end */
    GHashTable *replayed; /* the set of the indices of processes that put NCCL calls into a graph */
    int64_t sends;

    /* Of the present process. */
    guint process;
    struct postings postings;
    struct lanes lanes;
    GHashTable *posted; /* struct transfer -> when, for receives that have not ended */
    struct nccl_receives nccl;
    struct slot slot; /* of the latest call, if that is selected */
    bool is_selected;
    int64_t marks; /* how many ends that call has */
};

/* Each has a nanosecond of its own, because a viewer would nest those that share one. */
static void mark(struct search *search, const struct transfer *transfer)
{
    const struct slot *slot = &search->slot;
    if (search->is_selected) {
        search->marks++;
        int64_t inset = MIN(search->marks, slot->end_ns - slot->start_ns);
        struct arrow_end end = {search->process, transfer->channel.peer, slot->lane, slot->thread,
                                transfer_sends(transfer) ? slot->start_ns + inset : slot->end_ns - inset};
        g_hash_table_insert(search->ends, (void *)transfer, g_memdup2(&end, sizeof end));
    }
}

/* Calls that were dropped while it was pending may have cancelled a rival, or have waited for it. */
static void mark_receive(struct search *search, const struct transfer *transfer, int64_t now_ns)
{
    void *posted_ns = NULL;
    if (g_hash_table_steal_extended(search->posted, transfer, NULL, &posted_ns) &&
        !process_may_lack_calls(search->lanes.process, (int64_t)posted_ns, now_ns)) {
        mark(search, transfer);
    }
}

/* The model shows what a call did only at the next one. */
static void mark_nccl_receives(struct search *search, const struct model *model, int64_t now_ns)
{
    const GPtrArray *finished = nccl_receives_advance(&search->nccl, &model->streams, search->postings.begun);
    for (guint i = 0; i < finished->len; i++) {
        mark_receive(search, finished->pdata[i], now_ns);
    }
}

static void observe(const struct model *model, const struct call *call, void *data)
{
    struct search *search = data;
    const struct postings *postings = &search->postings;
    mark_nccl_receives(search, model, call->start_ns);
    search->is_selected = lanes_place(&search->lanes, call, &search->slot);
    search->marks = 0;
    postings_observe(&search->postings, model, call);
    for (guint i = 0; i < postings->begun->len; i++) {
        struct transfer *transfer = postings->begun->pdata[i];
        if (transfer_sends(transfer)) {
            search->sends += search->is_selected;
            mark(search, transfer);
            continue;
        }
        g_hash_table_insert(search->posted, transfer, (void *)call->start_ns);
        if (transfer->truncated) {
            mark_receive(search, transfer, call->end_ns);
        }
    }
    for (guint i = 0; i < postings->ended->len; i++) {
        mark_receive(search, postings->ended->pdata[i], call->end_ns);
    }
}

static void search_process(struct reader *reader, void *data)
{
    struct search *search = data;
    struct model model;
    search->lanes = lanes_new(search->selection, search->trace, reader->process);
    search->posted = g_hash_table_new(NULL, NULL);
    search->nccl = nccl_receives_new();
    postings_init(&search->postings);
    model_build(&model, reader, observe, search);
    mark_nccl_receives(search, &model, reader->process->last_ns);
    if (model.streams.captured_nccl) {
        g_hash_table_add(search->replayed, GUINT_TO_POINTER(search->process));
    }
    routes_add_process(&search->routes, &search->postings, &model);
    postings_clear(&search->postings);
    nccl_receives_clear(&search->nccl);
    model_clear(&model);
    g_hash_table_unref(search->posted);
    lanes_clear(&search->lanes);
}

/* A captured call is numbered once, however often its graph runs. */
static bool is_replayed(const struct search *search, const struct arrow_end *end)
{
    return g_hash_table_contains(search->replayed, GUINT_TO_POINTER(end->process));
}

static void add_arrow(const struct search *search, const struct transfer *send, GArray *arrows)
{
    const struct arrow_end *from = g_hash_table_lookup(search->ends, send);
    const struct arrow_end *to = g_hash_table_lookup(search->ends, send->partner);
    bool is_nccl = transfer_is_nccl(send);
    if (from && to && !(is_nccl && (is_replayed(search, from) || is_replayed(search, to)))) {
        struct arrow arrow = {*from, *to, send->channel.comm, send->block.bytes,
                              is_nccl ? -1 : send->channel.tag};
        g_array_append_val(arrows, arrow);
    }
}

static void search_job(struct search *search, guint first, guint end, GArray *arrows)
{
    routes_init(&search->routes);
    for (search->process = first; search->process < end; search->process++) {
        struct process *process = &g_array_index(search->trace->processes, struct process, search->process);
        if (selection_has_process(search->selection, process)) {
            reader_visit(search->trace, process, search_process, search);
        }
    }
    routes_match(&search->routes);
    for (guint i = 0; i < search->routes.transfers->len; i++) {
        const struct transfer *transfer = search->routes.transfers->pdata[i];
        if (transfer_sends(transfer)) {
            add_arrow(search, transfer, arrows);
        }
    }
    g_hash_table_remove_all(search->ends);
    routes_clear(&search->routes);
}

GArray *arrows_find(struct trace *trace, const struct call_selection *selection, int64_t *sends)
{
    GArray *arrows = g_array_new(FALSE, FALSE, sizeof(struct arrow));
    g_autoptr(GHashTable) ends = table_new(g_free);
    g_autoptr(GHashTable) replayed = table_new(NULL);
    struct search search = {.trace = trace, .selection = selection, .ends = ends, .replayed = replayed};
    for (guint first = 0, end = 0; first < trace->processes->len; first = end) {
        end = trace_job_end(trace, first);
        search_job(&search, first, end, arrows);
    }
    *sends = search.sends;
    return arrows;
}
