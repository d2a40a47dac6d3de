/* What the scenarios about GPUs and MPI share. */
#ifndef P2PTRACE_TESTS_GPU_MPI_COMMON_H
#define P2PTRACE_TESTS_GPU_MPI_COMMON_H

#include "../scenario.h"
#include "staging.h"

#include <cuda_runtime.h>
#include <mpi.h>
#include <stddef.h>
#include <unistd.h>

enum {
    BYTES = 256
};

/* With one rank MPI leaves these buffers alone, so they need no staging. Macros, to keep the caller's line.
 */
#define MPI_READS(buffer, bytes) MPI_Bcast(buffer, bytes, MPI_BYTE, 0, MPI_COMM_SELF)
#define MPI_WRITES(buffer, bytes) MPI_Allreduce(MPI_IN_PLACE, buffer, bytes, MPI_BYTE, MPI_BOR, MPI_COMM_SELF)

static inline int start_mpi(void)
{
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the type */
static inline void never_return(MPI_Comm *comm __attribute__((unused)), int *error __attribute__((unused)),
                                ...)
{
    pause();
}

/* As a library does that loses an error, and waits for what can no longer come. */
static inline void stall_on_errors(void)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_create_errhandler(never_return, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

static inline char *device_memory(void)
{
    void *memory = NULL;
    cudaMalloc(&memory, BYTES);
    return memory;
}

static inline char *pinned_memory(void)
{
    void *memory = NULL;
    cudaMallocHost(&memory, BYTES);
    return memory;
}

static inline char *managed_memory(void)
{
    void *memory = NULL;
    cudaMallocManaged(&memory, BYTES, cudaMemAttachGlobal);
    return memory;
}

#endif
