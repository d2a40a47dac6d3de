#ifndef P2PTRACE_ANALYZE_CHECK_JSON_H
#define P2PTRACE_ANALYZE_CHECK_JSON_H

#include "analyze/rules/report.h"

#include <stdio.h>

/* One object, whose keys docs/commands.md lists. */
void report_print_json(FILE *out, const struct report *report, const char *trace_path);

#endif
