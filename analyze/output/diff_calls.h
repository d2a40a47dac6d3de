/* The two-column parts of a diff that show calls. */
#ifndef P2PTRACE_ANALYZE_DIFF_CALLS_H
#define P2PTRACE_ANALYZE_DIFF_CALLS_H

#include "analyze/diff/story.h"
#include "analyze/output/columns.h"

/* "cudaSetDevice(device=1) = cudaSuccess", not yet escaped. */
char *quotation_text(const struct quotation *call);

/* The two calls in full. */
void diff_print_calls(const struct columns *columns, const struct divergence *divergence, bool everything);

/* What differs in them, the calls inside them, and the state before them. */
void diff_print_evidence(const struct columns *columns, const struct divergence *divergence, bool everything);

void diff_print_lines(const struct columns *columns, const struct story *story, bool everything);

#endif
