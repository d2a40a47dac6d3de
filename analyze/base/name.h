#ifndef P2PTRACE_ANALYZE_NAME_H
#define P2PTRACE_ANALYZE_NAME_H

/* As g_intern_string, whose table has one lock for all threads, but with none for a recent text. */
const char *name_intern(const char *text);

#endif
