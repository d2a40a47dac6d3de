/* The top of the page: what is wrong, and each analysis's verdict in a line. */
#ifndef P2PTRACE_ANALYZE_ANSWER_H
#define P2PTRACE_ANALYZE_ANSWER_H

#include "analyze/report/html.h"
#include "analyze/report/page.h"

/* The index of the run to speak of first: the one that fared worse, or else the second. */
int answer_leading_run(const struct contents *contents);

/* One sentence, to free. */
char *answer_headline(const struct contents *contents);

void answer_print(struct html *html, const struct contents *contents);

/* What the ids of a run's elements begin with, and its name in headings. Both are empty for an only run. */
const char *run_prefix(const struct contents *contents, int run);
const char *run_suffix(const struct contents *contents, int run);

#endif
