/* What keeps a check without findings from meaning that all was well. */
#ifndef P2PTRACE_ANALYZE_COVERAGE_H
#define P2PTRACE_ANALYZE_COVERAGE_H

#include "analyze/hang/hang.h"
#include "analyze/rules/rule.h"

/* Reports the evidence that a process lacks, and where it was if it did not finish. */
void coverage_check_process(struct report *report, const struct model *model, const char *job);

void coverage_check_job(struct report *report, const struct hang *hang, const char *job);

/* Reports unreadable files and untraced ranks. */
void coverage_check_trace(struct report *report, const struct trace *trace);

#endif
