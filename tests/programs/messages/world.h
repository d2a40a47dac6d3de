/* What the MPI scenarios share. */
#ifndef P2PTRACE_TESTS_MESSAGES_WORLD_H
#define P2PTRACE_TESTS_MESSAGES_WORLD_H

#include "../scenario.h"

#include <mpi.h>
#include <stddef.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

extern int rank;
extern int size;
extern int out[64];
extern int in[64];

void start(void);

/* Open MPI's launcher can crash or hang if one rank aborts while another is inside MPI_Finalize. */
int await_abort(void);

/* A new duplicate of the world, on which errors return. */
MPI_Comm duplicate(void);

/* An int and then a double. */
MPI_Datatype mixed_type(void);

#endif
