/* Notes on the calls that should have matched. */
#include "analyze/hang/steps.h"

#include <inttypes.h>

enum {
    GROUPS_SEARCHED = 8
};

static bool note_untaken(const struct hang *hang, struct party *receiver, const struct channel *message,
                         const char *how)
{
    const struct party *sender = hang_party(hang, receiver, message->peer);
    if (!sender) {
        return false;
    }
    struct channel sent = {message->comm, CHANNEL_SEND, receiver->process.rank, message->tag};
    const struct recent *last = party_recent(sender, sent, party_count(sender, sent));
    hang_note(hang, last ? &last->quote : NULL, "rank %d sent rank %d a message that it has not received, %s",
              message->peer, receiver->process.rank, how);
    return true;
}

static bool note_wrong_destination(const struct hang *hang, const struct party *party,
                                   const struct channel *wanted)
{
    for (guint i = 0; i < hang->parties->len; i++) {
        struct party *other = hang->parties->pdata[i];
        const struct count *count = g_hash_table_lookup(other->inbox, wanted);
        if (other != party && count && count->count > 0) {
            g_autofree char *how =
                g_strdup_printf("with the tag that rank %d waits for", party->process.rank);
            return note_untaken(hang, other, wanted, how);
        }
    }
    return false;
}

/* A message that nobody took, from the rank that a receive waits for, often has the wrong tag, communicator
 * or destination. */
static bool note_stray_message(const struct hang *hang, struct party *party, const struct channel *wanted)
{
    GHashTableIter inbox;
    g_hash_table_iter_init(&inbox, party->inbox);
    for (void *key; g_hash_table_iter_next(&inbox, &key, NULL);) {
        const struct count *count = key;
        const struct channel *found = &count->channel;
        struct channel other_tag = {wanted->comm, CHANNEL_RECEIVE, wanted->peer, CHANNEL_ANY};
        struct channel other_comm = {found->comm, CHANNEL_RECEIVE, wanted->peer, wanted->tag};
        if (count->count > 0 && (channel_accepts(&other_tag, found) || channel_accepts(&other_comm, found))) {
            g_autofree char *how = found->comm == wanted->comm
                                       ? g_strdup_printf("with tag %d, not %d", found->tag, wanted->tag)
                                       : g_strdup("on another communicator");
            return note_untaken(hang, party, found, how);
        }
    }
    return note_wrong_destination(hang, party, wanted);
}

static bool note_unmatched_receive(const struct hang *hang, const struct activity *activity,
                                   const struct need *need)
{
    const GArray *postings = activity->party->postings;
    for (guint i = 0; i < postings->len; i++) {
        const struct posting *posting = &g_array_index(postings, struct posting, i);
        if (posting->call != need->call) {
            continue;
        }
        if (posting->matched) {
            return false;
        }
        if (posting->quote.text && posting->quote.text != activity->call.text) {
            hang_note(hang, &posting->quote, "no message has been sent for this receive of rank %d",
                      posting->quote.rank);
            note_stray_message(hang, activity->party, &need->channel);
            return true;
        }
    }
    return !inbox_has(activity->party, &need->channel) &&
           note_stray_message(hang, activity->party, &need->channel);
}

static bool note_collective(const struct hang *hang, const struct party *party, const struct recent *ours)
{
    for (guint i = 0; i < hang->parties->len; i++) {
        const struct party *other = hang->parties->pdata[i];
        struct channel channel = ours->channel;
        for (guint j = 0; channel.kind == CHANNEL_NCCL_COLLECTIVE && j < other->nccl_members->len; j++) {
            const struct nccl_member *member = &g_array_index(other->nccl_members, struct nccl_member, j);
            channel.tag = member->comm == channel.comm && member->rank >= 0 ? member->rank : channel.tag;
        }
        const struct recent *theirs = party_recent(other, channel, ours->number);
        const char *difference = theirs && theirs->collective.name
                                     ? collective_difference(&ours->collective, &theirs->collective)
                                     : NULL;
        if (difference) {
            hang_note(hang, &theirs->quote,
                      "collective number %" PRId64
                      " on this communicator is %s on rank %d, and differs in %s on rank %d",
                      ours->number, ours->collective.name, party->process.rank, difference,
                      other->process.rank);
            return true;
        }
        bool is_member = g_hash_table_contains(other->live_comms, (void *)channel.comm) ||
                         channel.tag != ours->channel.tag;
        if (other->culprit && is_member && party_count(other, channel) < ours->number) {
            hang_note(hang, party_waits_in(party, &ours->quote) ? NULL : &ours->quote,
                      "%s of rank %d is collective number %" PRId64
                      " on its communicator, where rank %d has made %" PRId64,
                      ours->collective.name, party->process.rank, ours->number, other->process.rank,
                      party_count(other, channel));
            return true;
        }
    }
    return false;
}

/* The furthest that the party has got is what another rank is most likely to be out of step with. */
static bool note_collectives(const struct hang *hang, const struct party *party)
{
    const struct recent *latest = NULL;
    GHashTableIter all;
    g_hash_table_iter_init(&all, party->recent);
    for (void *key; g_hash_table_iter_next(&all, &key, NULL);) {
        const struct recent *recent = key;
        bool is_awaited = recent->pending || party_waits_in(party, &recent->quote);
        if (is_awaited && recent->collective.name && (!latest || recent->number > latest->number)) {
            latest = recent;
        }
    }
    return latest && note_collective(hang, party, latest);
}

void mismatches_note(const struct hang *hang)
{
    bool has_message = false;
    bool has_collective = false;
    for (guint i = 0; i < MIN(hang->groups->len, GROUPS_SEARCHED); i++) {
        const struct activity *activity = ((const struct group *)hang->groups->pdata[i])->first;
        /* What a rank behind the cycle lacks is no clue to it. */
        if (hang->verdict == HANG_DEADLOCK && !activity->party->culprit) {
            break;
        }
        for (guint j = 0; j < activity->needs->len && !has_message && activity_waits(activity); j++) {
            const struct need *need = &g_array_index(activity->needs, struct need, j);
            has_message = need->kind == NEED_OPERATION && need->channel.kind == CHANNEL_RECEIVE &&
                          note_unmatched_receive(hang, activity, need);
        }
        has_collective =
            has_collective || (activity_waits(activity) && note_collectives(hang, activity->party));
    }
}
