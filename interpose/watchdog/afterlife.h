/* The time that the database takes to write, when an untraced process would be gone already. */
#ifndef P2PTRACE_AFTERLIFE_H
#define P2PTRACE_AFTERLIFE_H

/* Makes that time harmless: the program's output is flushed, and no crash changes its exit status. */
void afterlife_begin(int status);

#endif
