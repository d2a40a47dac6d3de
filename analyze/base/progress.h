/* A bar on stderr, if that is a terminal, for work that has taken over a second. For the main thread alone.
 */
#ifndef P2PTRACE_ANALYZE_PROGRESS_H
#define P2PTRACE_ANALYZE_PROGRESS_H

/* Cheap enough to call for every file. The second counts from the first call. */
void progress_show(const char *activity, double done, double total);

/* Must come before any other output, and after the work. */
void progress_hide(void);

/* For a command whose output comes as it works, and for one of many tasks that share a terminal. */
void progress_disable(void);

#endif
