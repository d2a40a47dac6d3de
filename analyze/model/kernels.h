/* Pending work, summed up for a reader. */
#ifndef P2PTRACE_ANALYZE_KERNELS_H
#define P2PTRACE_ANALYZE_KERNELS_H

#include "analyze/model/streams.h"

/* The pending launches of one kernel, graph or NCCL function from one site. */
struct queued_kernel {
    struct call launch; /* the latest */
    const char *name;   /* as work_name gives it */
    int64_t count;
};

/* A new array of struct queued_kernel, the latest first. */
GArray *kernels_pending(const struct streams *streams);

#endif
