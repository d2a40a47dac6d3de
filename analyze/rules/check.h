#ifndef P2PTRACE_ANALYZE_CHECK_H
#define P2PTRACE_ANALYZE_CHECK_H

#include "analyze/rules/report.h"
#include "analyze/trace/trace.h"

/* Applies every rule to every process, one process at a time. */
struct report *check_trace(struct trace *trace);

/* The same, leaving out what the user does not want. The policy must outlast the report. */
struct report *check_trace_under(struct trace *trace, const struct policy *policy);

#endif
