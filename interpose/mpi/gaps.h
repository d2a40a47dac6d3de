/* What the tracer has lost track of. The trace says each of these once. */
#ifndef P2PTRACE_MPI_GAPS_H
#define P2PTRACE_MPI_GAPS_H

enum gap {
    GAP_COUNTERS,
    GAP_CANCELLATIONS,
    GAP_REQUESTS,
    GAP_UNKNOWN_COMM,
    GAP_UNKNOWN_REQUEST,
    GAPS
};

void gaps_note(enum gap gap);

#endif
