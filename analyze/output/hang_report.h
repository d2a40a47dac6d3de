/* A hang's verdict, for people and for scripts. docs/hangs.md lists the JSON keys. */
#ifndef P2PTRACE_ANALYZE_HANG_REPORT_H
#define P2PTRACE_ANALYZE_HANG_REPORT_H

#include "analyze/hang/hang.h"

#include <stdio.h>

/* Unless everything is asked for, it keeps to about a screen, whatever the number of ranks. */
void hang_print_text(FILE *out, const struct hang *hang, bool everything);
void hang_print_json(FILE *out, const struct hang *hang, const struct trace *trace);

/* Parts of the text, to free and not yet escaped. */
char *hang_describe_verdict(const struct hang *hang);
char *group_describe_who(const struct group *group);
char *group_describe_where(const struct group *group);
/* These two give null if there is nothing to say. */
char *group_describe_call(const struct group *group);
char *group_describe_sighting(const struct group *group);

#endif
