/* The steps of hang_conclude, in order. */
#ifndef P2PTRACE_ANALYZE_STEPS_H
#define P2PTRACE_ANALYZE_STEPS_H

#include "analyze/hang/hang.h"

/* Marks the parties that were the first to go. Returns whether there are any. */
bool deaths_find_first(const struct hang *hang);

/* Plays out the matching of messages: fills each party's inbox, and marks the postings that have a message.
 */
void matching_run(const struct hang *hang);

/* Gives each activity and party its place in the graph. */
void links_build(struct hang *hang);

void verdict_decide(struct hang *hang, bool has_deaths);
void groups_build(struct hang *hang);
void explanation_write(struct hang *hang);

void mismatches_note(const struct hang *hang);
void hang_note(const struct hang *hang, const struct quote *quote, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Null for a rank with no trace. A party is its own rank's, even where several processes share that. */
struct party *hang_party(const struct hang *hang, struct party *asking, int rank);

/* Whether a receive with that channel, which may hold wildcards, would take a message of the other. */
bool channel_accepts(const struct channel *receive, const struct channel *message);

/* Whether a message that a probe would find is waiting. */
bool inbox_has(const struct party *party, const struct channel *receive);

/* Whether the job went on for a stall's length with this party waiting. */
bool party_waited_long(const struct party *party);

#endif
