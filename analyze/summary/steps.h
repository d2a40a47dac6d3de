/* The steps of one job's summary, for a caller that builds the models itself. */
#ifndef P2PTRACE_ANALYZE_SUMMARY_STEPS_H
#define P2PTRACE_ANALYZE_SUMMARY_STEPS_H

#include "analyze/model/model.h"

struct gathering;
struct summary;

struct summary *summary_new(const char *job);
struct gathering *summary_begin_process(struct summary *summary, const struct process *process);
void summary_observe(const struct model *model, const struct call *call, void *data); /* a gathering */
void summary_end_process(const struct model *model, struct gathering *gathering);
/* Takes the summary, and adds it to the array unless none of its processes was readable. */
void summaries_add(GPtrArray *summaries, struct summary *summary);
GPtrArray *summaries_new(void);

#endif
