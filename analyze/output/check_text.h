#ifndef P2PTRACE_ANALYZE_CHECK_TEXT_H
#define P2PTRACE_ANALYZE_CHECK_TEXT_H

#include "analyze/rules/report.h"

#include <stdio.h>

/* Unless everything is asked for, long lists are cut to keep to about a screen. */
void report_print_text(FILE *out, const struct report *report, bool everything);

/* Its sentences, to free and not yet escaped. The extent is empty for a finding about one call. */
char *entry_describe_who(const struct entry *entry);
/* The same, to go before its place: it says whose that is, if the ranks are at different lines. */
char *finding_describe_who(const struct finding *finding);
char *finding_describe_extent(const struct finding *finding);
char *omission_describe(const struct omission *omission, const struct policy *policy, bool everything);
char *report_describe_totals(const struct report *report);

#endif
