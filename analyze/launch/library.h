/* Finding libp2ptrace.so, and preloading it. */
#ifndef P2PTRACE_ANALYZE_LIBRARY_H
#define P2PTRACE_ANALYZE_LIBRARY_H

/* A new absolute path that LD_PRELOAD can hold. Null, having said why, if there is none. */
char *library_find(void);

/* A new value for LD_PRELOAD: the others, which may be null, and the library. */
char *library_preload(const char *library, const char *others);

#endif
