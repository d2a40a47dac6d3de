/* An MPI that sends nothing, so that the ranks of a huge job can run one after another. */
#ifndef P2PTRACE_TESTS_PRETEND_MPI_H
#define P2PTRACE_TESTS_PRETEND_MPI_H

void pretend_to_be(int rank, int size);

/* The process will be killed inside its next MPI_Allreduce or MPI_Recv. */
void pretend_to_hang(void);

#endif
