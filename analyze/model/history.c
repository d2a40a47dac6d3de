#include "analyze/model/history.h"

#include "analyze/base/table.h"

void history_init(struct history *history)
{
    *history = (struct history){.finished = table_new(g_free)};
}

void history_clear(struct history *history)
{
    g_hash_table_unref(history->finished);
}

static int64_t key_of(const struct call *call)
{
    return (int64_t)((uintptr_t)call->site->name ^ call_comm_id(call) * UINT64_C(0x9e3779b97f4a7c15));
}

void history_feed(struct history *history, const struct call *call)
{
    if (call->depth > 0 || !call_succeeded(call) || call_has_class(call, CLASS_POLL | CLASS_LIFECYCLE)) {
        return;
    }
    const struct call *longest = &history->longest_wait;
    if (call_has_class(call, CLASS_BLOCKING) &&
        call->end_ns - call->start_ns > longest->end_ns - longest->start_ns) {
        history->longest_wait = *call;
    }
    if ((call->site->api == API_MPI || call->site->api == API_NCCL) &&
        call_class_is_progress(call->site->classes)) {
        *(struct call *)table_claim(history->finished, key_of(call), sizeof *call) = *call;
    }
}

static const struct call *last_named(const struct history *history, const char *name)
{
    const struct call *last = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, history->finished);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const struct call *call = value;
        last = call->site->name == name && (!last || call->id > last->id) ? call : last;
    }
    return last;
}

const struct call *history_last_like(const struct history *history, const struct call *call)
{
    const struct call *same = call_comm_id(call) ? table_get(history->finished, key_of(call)) : NULL;
    return same ? same : last_named(history, call->site->name);
}
