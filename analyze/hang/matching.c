/* Which posted receives have a message, and which messages have a receive. */
#include "analyze/hang/steps.h"

static void adjust(struct party *receiver, struct channel channel, int64_t change)
{
    struct count *count = g_hash_table_lookup(receiver->inbox, &channel);
    if (!count) {
        count = g_memdup2(&(struct count){.channel = channel}, sizeof *count);
        g_hash_table_add(receiver->inbox, count);
    }
    count->count = (int64_t)((uint64_t)count->count + (uint64_t)change); /* a damaged count may wrap */
}

static void deliver(const struct hang *hang, struct party *party)
{
    GHashTableIter counts;
    g_hash_table_iter_init(&counts, party->counts);
    for (void *key; g_hash_table_iter_next(&counts, &key, NULL);) {
        const struct count *count = key;
        const struct channel *channel = &count->channel;
        struct party *receiver =
            channel->kind == CHANNEL_SEND ? hang_party(hang, party, channel->peer) : NULL;
        if (receiver) {
            adjust(receiver,
                   (struct channel){channel->comm, CHANNEL_RECEIVE, party->process.rank, channel->tag},
                   count->count);
        } else if (channel->kind == CHANNEL_RECEIVE) {
            adjust(party, *channel, -count->count);
        }
    }
}

bool channel_accepts(const struct channel *receive, const struct channel *message)
{
    return receive->comm == message->comm &&
           (receive->peer == CHANNEL_ANY || receive->peer == message->peer) &&
           (receive->tag == CHANNEL_ANY || receive->tag == message->tag);
}

/* A wildcard could have taken any of several. It gets one that no later receive asks for by name, if it can.
 */
static struct count *find_message(const struct party *party, const struct channel *receive)
{
    if (receive->peer != CHANNEL_ANY && receive->tag != CHANNEL_ANY) {
        struct count *count = g_hash_table_lookup(party->inbox, receive);
        return count && count->count > 0 ? count : NULL;
    }
    struct count *found = NULL;
    GHashTableIter inbox;
    g_hash_table_iter_init(&inbox, party->inbox);
    for (void *key; g_hash_table_iter_next(&inbox, &key, NULL);) {
        struct count *count = key;
        if (count->count > 0 && channel_accepts(receive, &count->channel) &&
            (!found || count->count - count->claimed > found->count - found->claimed)) {
            found = count;
        }
    }
    return found;
}

bool inbox_has(const struct party *party, const struct channel *receive)
{
    return find_message(party, receive) != NULL;
}

static void match_postings(struct party *party)
{
    struct posting *postings = (struct posting *)(void *)party->postings->data;
    for (guint i = 0; i < party->postings->len; i++) {
        if (postings[i].counted) {
            adjust(party, postings[i].channel, 1);
            ((struct count *)g_hash_table_lookup(party->inbox, &postings[i].channel))->claimed++;
        }
    }
    for (guint i = 0; i < party->postings->len; i++) {
        struct count *message = postings[i].cancelled ? NULL : find_message(party, &postings[i].channel);
        if (message) {
            postings[i].matched = true;
            message->count--;
            message->claimed -= postings[i].counted;
        }
    }
}

void matching_run(const struct hang *hang)
{
    for (guint i = 0; i < hang->parties->len; i++) {
        deliver(hang, hang->parties->pdata[i]);
    }
    for (guint i = 0; i < hang->parties->len; i++) {
        match_postings(hang->parties->pdata[i]);
    }
}
