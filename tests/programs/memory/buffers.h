/* What the scenarios share. Those in buffers.c and errors.c also run on a real GPU. */
#ifndef P2PTRACE_TESTS_MEMORY_BUFFERS_H
#define P2PTRACE_TESTS_MEMORY_BUFFERS_H

#include "../scenario.h"

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTES ((size_t)1024)

static inline char *on_gpu(size_t bytes)
{
    void *memory = NULL;
    MUST(cudaMalloc(&memory, bytes)); /* ON_GPU */
    return (char *)memory;
}

/* From buffers.c: an address that CUDA had allocated and freed. */
char *freed_and_now_on_host(void);

/* From the simulator's contexts.c, or from tests/gpu/memory.cu. */
void launch_idle(cudaStream_t stream);

/* From library.c, which is built under a vendor's name. */
void library_misuse_memory(void);

#endif
