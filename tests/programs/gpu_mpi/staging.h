/* A stand-in for MPI's CUDA support, between the tracer and a real MPI that has none. Scenarios script it. */
#ifndef P2PTRACE_TESTS_GPU_MPI_STAGING_H
#define P2PTRACE_TESTS_GPU_MPI_STAGING_H

#include <stdbool.h>

struct staging {
    enum {
        IPC_OFF,
        IPC_TRIED, /* it falls back on copies through the host */
        IPC_NEEDED,
    } ipc;
    bool rejects;     /* it fails on GPU memory without asking CUDA to do anything */
    bool probes;      /* as in UCX, MPI_Init makes a call that needs a context */
    bool wanders;     /* MPI_Init and MPI_Barrier make device 0 current */
    bool comes_back;  /* and then restore the context */
    bool nccl_thread; /* the NCCL stand-in exports memory on a thread of its own */
};

extern struct staging staging;

#endif
