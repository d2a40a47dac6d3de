#ifndef P2PTRACE_TESTS_POLL_TOOL_H
#define P2PTRACE_TESTS_POLL_TOOL_H

/* If set, it is called inside each MPI_Test. */
extern void (*inside_poll)(void);

#endif
