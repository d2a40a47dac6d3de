/* A group's state in words, for the report and for the rules. Results are not yet escaped for a terminal. */
#ifndef P2PTRACE_ANALYZE_WORDING_H
#define P2PTRACE_ANALYZE_WORDING_H

#include "analyze/hang/hang.h"

/* "inside MPI_Recv for 12 s, waiting for rank 3", or "crashed with SIGSEGV". */
char *group_describe(const struct group *group);

/* "crashed with SIGSEGV at address 0x0", "exited with code 1" and the like. */
char *ending_describe(const struct party *party);

/* "blocked in the system call read on /dev/x, in libucp.so.0"; null without a sample. */
char *sighting_describe(const struct sighting *sighting);

/* The innermost library on its stack, other than the C library, if the thread is not in the program's code.
 */
const char *sighting_library(const struct sighting *sighting);

/* The line to look at: where the thread was seen or died, or else its call. */
const struct place *activity_place(const struct activity *activity);

const char *activity_state_name(const struct activity *activity);

#endif
