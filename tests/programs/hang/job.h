/*
 * Jobs that hang. A comment of AT and some ranks marks the line that the report must give for each of them.
 * A rank that is marked more than once in a scenario can be at any of those lines.
 */
#ifndef P2PTRACE_TESTS_HANG_JOB_H
#define P2PTRACE_TESTS_HANG_JOB_H

#include "tests/programs/scenario.h"

#include <mpi.h>
#include <stddef.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum {
    TOO_MANY_TO_BUFFER = 1 << 18
};

/* Macros, so that the calls are on the scenario's own lines. */
#define SEND(rank, tag) MPI_Send(data, 1, MPI_INT, rank, tag, WORLD)
#define RECEIVE(rank, tag) MPI_Recv(data, 1, MPI_INT, rank, tag, WORLD, MPI_STATUS_IGNORE)
#define COMPUTE_FOR_EVER()                                                                                   \
    for (volatile unsigned step = 0;; step++) {                                                              \
    }

/* In MPI_COMM_WORLD. */
extern int rank;
extern int size;

extern int data[TOO_MANY_TO_BUFFER];

void start(void);
void start_with_threads(void);

/* The ranks of one colour, in the world's order. */
MPI_Comm split(int colour);

/* A descriptor of the new FIFO `gate`. Reading it blocks until the test writes there. */
int open_gate(void);

#endif
