#ifndef P2PTRACE_ANALYZE_DURATION_H
#define P2PTRACE_ANALYZE_DURATION_H

#include <stdbool.h>
#include <stdint.h>

#define SECOND_NS INT64_C(1000000000)

/* "0.25 ms", "12.3 s" or "2.5 h". */
char *duration_describe(int64_t nanoseconds);

/* Reads "1.5" (seconds), "20ms" and the like. The units are ns, us, ms, s, m and h. */
bool duration_parse(const char *text, int64_t *nanoseconds);

#endif
