#include "analyze/export/nccl_receives.h"

#include "analyze/rules/messages/postings.h"

/* All are looked at after every call, so older ones are given up. */
enum {
    MOST_FOLLOWED = 1024
};

/* The receives of one group on one stream. */
struct batch {
    struct work *work;
    GPtrArray *transfers;
};

static void free_batch(void *data)
{
    struct batch *batch = data;
    work_hold(&batch->work, NULL);
    g_ptr_array_unref(batch->transfers);
    g_free(batch);
}

struct nccl_receives nccl_receives_new(void)
{
    return (struct nccl_receives){.finished = g_ptr_array_new()};
}

void nccl_receives_clear(struct nccl_receives *receives)
{
    g_queue_clear_full(&receives->queued, free_batch);
    g_ptr_array_unref(receives->finished);
}

static void follow(struct nccl_receives *receives, struct work *work, const GPtrArray *begun)
{
    g_autoptr(GHashTable) channels = g_hash_table_new_full(channel_hash, channel_equal, g_free, NULL);
    for (guint i = 0; i < work->operations->len; i++) {
        struct operation operations[MOST_OPERATIONS];
        if (operations_of_call(&g_array_index(work->operations, struct call, i), operations) &&
            operations[0].channel.kind == CHANNEL_NCCL_RECEIVE) {
            g_hash_table_add(channels, g_memdup2(&operations[0].channel, sizeof(struct channel)));
        }
    }
    struct batch *batch = g_memdup2(&(struct batch){.transfers = g_ptr_array_new()}, sizeof *batch);
    work_hold(&batch->work, work);
    for (guint i = 0; i < begun->len; i++) {
        if (g_hash_table_contains(channels, &((struct transfer *)begun->pdata[i])->channel)) {
            g_ptr_array_add(batch->transfers, begun->pdata[i]);
        }
    }
    g_queue_push_tail(&receives->queued, batch);
    if (receives->queued.length > MOST_FOLLOWED) {
        free_batch(g_queue_pop_head(&receives->queued));
    }
}

const GPtrArray *nccl_receives_advance(struct nccl_receives *receives, const struct streams *streams,
                                       const GPtrArray *begun)
{
    const GList *newest = streams->pending.tail;
    for (guint i = receives->pending_before; begun->len > 0 && i < streams->pending.length; i++) {
        struct work *work = newest->data;
        if (work->operations) {
            follow(receives, work, begun);
        }
        newest = newest->prev;
    }
    receives->pending_before = streams->pending.length;
    g_ptr_array_set_size(receives->finished, 0);
    for (GList *link = receives->queued.head, *next = NULL; link; link = next) {
        struct batch *batch = link->data;
        next = link->next;
        if (batch->work->finished) {
            g_ptr_array_extend(receives->finished, batch->transfers, NULL, NULL);
            free_batch(batch);
            g_queue_delete_link(&receives->queued, link);
        }
    }
    return receives->finished;
}
