/* The steps of one job's summary, for a caller that builds the models itself. */
#ifndef P2PTRACE_ANALYZE_SUMMARY_STEPS_H
#define P2PTRACE_ANALYZE_SUMMARY_STEPS_H

#include "analyze/model/model.h"

struct gathering;
struct summary;

/* One process's figures, on any thread. The data is a gathering. */
void *gathering_new(void);
void gathering_observe(const struct model *model, const struct call *call, void *data);
void gathering_free(void *data);

struct summary *summary_new(const char *job);
void summary_add_process(struct summary *summary, const struct model *model, struct gathering *gathering);
/* Takes the summary, and adds it to the array unless none of its processes was readable. */
void summaries_add(GPtrArray *summaries, struct summary *summary);
GPtrArray *summaries_new(void);

#endif
