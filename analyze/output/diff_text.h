#ifndef P2PTRACE_ANALYZE_DIFF_TEXT_H
#define P2PTRACE_ANALYZE_DIFF_TEXT_H

#include "analyze/diff/diff.h"
#include "analyze/output/columns.h"

#include <stdio.h>

void diff_print_text(FILE *out, const struct diff *diff);

/* The two parts of that text. The verdict is not yet escaped. */
void diff_print_differences(const struct columns *columns, const struct diff *diff);
char *diff_describe_verdict(const struct diff *diff);

#endif
