#ifndef P2PTRACE_ANALYZE_DIFF_JSON_H
#define P2PTRACE_ANALYZE_DIFF_JSON_H

#include "analyze/diff/diff.h"

#include <stdio.h>

void diff_print_json(FILE *out, const struct diff *diff);

#endif
