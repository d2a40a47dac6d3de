/* For the rules that have one finding for a job, since the cause is not at any one line. */
#ifndef P2PTRACE_ANALYZE_GPU_MPI_JOB_FINDING_H
#define P2PTRACE_ANALYZE_GPU_MPI_JOB_FINDING_H

#include "analyze/rules/rule.h"

/* Counts so many calls towards that finding, kept in *only, and otherwise works as inquiry_flag. */
struct finding *flag_once(const struct inquiry *inquiry, struct finding **only, const struct call *call,
                          enum severity severity, int64_t count);

/* Gives an error the victim's failure or end, and the failures of transfers after it. */
void claim_consequences(const struct model *model, struct finding *finding, const struct call *victim);

/* In conclude: a warning, if there is one, explains a hang in which no rank is late. */
void claim_stall(const struct inquiry *inquiry, struct finding *finding);

/* As inquiry_overrule, for a set of the causes of quotes. */
void overrule_causes(const struct inquiry *inquiry, GHashTable *causes);

/* Quotes a call that failed or never returned, and says which. */
void cite_victim(const struct inquiry *inquiry, struct finding *finding, const struct call *victim);

#endif
