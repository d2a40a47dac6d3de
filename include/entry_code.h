/* An entry code says which symbol was called. The stubs, in assembly, and the C code share this layout. */
#ifndef P2PTRACE_ENTRY_CODE_H
#define P2PTRACE_ENTRY_CODE_H

#define CODE_ROW_MASK 0xfff

#define CODE_API_SHIFT 12
#define CODE_API_MASK (7 << CODE_API_SHIFT)
#define CODE_CUDA_RUNTIME (1 << CODE_API_SHIFT)
#define CODE_CUDA_DRIVER (2 << CODE_API_SHIFT)
#define CODE_NCCL (3 << CODE_API_SHIFT)
#define CODE_MPI (4 << CODE_API_SHIFT)

#define CODE_PER_THREAD (1 << 15)

/* The runtime that the caller was linked against: 1 for CUDA 11, and so on; 0 if it does not say. */
#define CODE_RUNTIME_SHIFT 16
#define CODE_RUNTIME_MASK (3 << CODE_RUNTIME_SHIFT)
#define CODE_RUNTIMES 3

/* How the call came, if not through an exported symbol. */
#define CODE_BY_LOOKUP (1 << 18)
#define CODE_BY_CUPTI (1 << 19)

/* The form of an MPI call: bits of include/calls/mpi_rows.h. */
#define CODE_FORM_SHIFT 20
#define CODE_FORM_MASK (7 << CODE_FORM_SHIFT)
#define CODE_PROFILING (1 << 23) /* by its PMPI_ name */

/* Which of the Fortran names, counted from 1 in include/calls/mpi_fortran.def; 0 for C's. */
#define CODE_SPELLING_SHIFT 24
#define CODE_SPELLING_MASK (7 << CODE_SPELLING_SHIFT)
#define CODE_FROM_FORTRAN (1 << 27)

/* A stub from the pool, with its index in place of all the above. */
#define CODE_POOLED (1 << 30)
#define POOLED_STUBS 2048

/* Room for the name of any traced symbol. */
#define LONGEST_SYMBOL 96

/* The `runtimes` column of the runtime's table. */
#define R_11 1
#define R_12 2
#define R_13 4
#define R_11_12 (R_11 | R_12)
#define R_12_13 (R_12 | R_13)
#define R_ALL (R_11 | R_12 | R_13)

#endif
