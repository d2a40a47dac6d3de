/* For the sections that come from a trace's summaries. */
#ifndef P2PTRACE_ANALYZE_JOBS_H
#define P2PTRACE_ANALYZE_JOBS_H

#include "analyze/report/sections.h"
#include "analyze/summary/print.h"

typedef void job_printer(struct html *html, const struct dossier *dossier, const struct summary *summary);

/* Prints each job that fits, under a heading if there are several. */
void print_jobs(struct html *html, const struct dossier *dossier, job_printer *print);

#endif
