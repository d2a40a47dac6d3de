#ifndef P2PTRACE_ANALYZE_DIFF_TEXT_H
#define P2PTRACE_ANALYZE_DIFF_TEXT_H

#include "analyze/diff/diff.h"

#include <stdio.h>

void diff_print_text(FILE *out, const struct diff *diff);

#endif
