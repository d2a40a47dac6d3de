/* Judgement and evidence that every rule about a failed call shares. */
#ifndef P2PTRACE_ANALYZE_TRIAGE_H
#define P2PTRACE_ANALYZE_TRIAGE_H

#include "analyze/rules/rule.h"

/* The next failure from *index on that no rule has explained and that is no part of a healthy run. */
struct failure *triage_next(const struct model *model, guint *index);

/* An error, unless a library made the call and may have expected it to fail. */
enum severity triage_severity(const struct model *model, const struct failure *failure);

/* Neither holds for a process that was killed or is still running. */
bool triage_exited_well(const struct model *model);
bool triage_exited_badly(const struct model *model);

/* Whether it is still running or was stopped from outside, so that its end says nothing of it. */
bool triage_was_cut_short(const struct model *model);

/* Whether the process exited well, or the failure's thread had moved on by the time it was cut short. */
bool triage_went_on(const struct model *model, const struct failure *failure);

/* Whether a fatal signal struck inside the call, and whether the process sat in it for a stall's length. */
bool triage_crashed_inside(const struct model *model, const struct call *call);
bool triage_stalled_inside(const struct model *model, const struct call *call);

/* Whether the calls with which the program reacted may have been dropped. */
bool triage_reaction_unknown(const struct model *model, const struct failure *failure);

/* Quotes the call, the one that failed inside it, and the library that made it. */
void triage_cite_failure(const struct inquiry *inquiry, struct finding *finding,
                         const struct failure *failure);

/* How many devices the process sees; 0 if none, or if that is unknown. */
int triage_device_count(const struct model *model);

/* Whether the call names a device that is not among so many, and which. */
bool triage_find_bad_ordinal(const struct call *call, int count, int *ordinal);

/* Quotes the number of devices if the failure is an invalid ordinal. Returns whether it is. */
bool triage_cite_device_count(const struct inquiry *inquiry, struct finding *finding,
                              const struct failure *failure);

#endif
