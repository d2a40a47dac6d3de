/* What one job ran on and moved, as data. Strings are interned. */
#ifndef P2PTRACE_ANALYZE_SUMMARY_H
#define P2PTRACE_ANALYZE_SUMMARY_H

#include "analyze/base/ranks.h"
#include "analyze/model/model.h"
#include "analyze/summary/rows.h"

struct node_gpu {
    struct gpu gpu;
    struct ranks ranks;    /* that used it */
    int64_t processes;     /* without a launcher, several have one rank */
    GHashTable *pairs;     /* the other GPU -> struct gpu_pair, for the pairs that begin here */
    struct ranks ordinals; /* by which they know it; those of any rank that sees it, if none used it */
};

/* From one GPU of a node to another. */
struct gpu_pair {
    const struct node_gpu *from;
    const struct node_gpu *to;
    bool asked;
    bool can;
    bool attempted;
    bool enabled; /* at any time */
    int64_t bytes;
    const char *link; /* as topology_link gives it; null if unknown */
    bool link_from_nvml;
};

struct host_node {
    const char *host;
    struct rows gpus; /* of struct node_gpu, by PCI id */
    GPtrArray *pairs; /* of struct gpu_pair */
    struct ranks without_gpu;
};

struct used_gpu {
    int device;
    struct gpu gpu;
};

struct placement {
    const struct process *process;
    GArray *gpus; /* of struct used_gpu */
};

struct traffic {
    const char *operation;
    const char *from; /* kinds of memory; either is null where the operation has no such side */
    const char *to;
    int64_t calls;
    int64_t bytes;
    int64_t time_ns;
    int64_t latest; /* the id of the last call that it counted */
};

struct busy_site {
    const char *name;
    struct place place;
    struct ranks ranks;
    int64_t calls;
    int64_t time_ns;
};

/* What one thread did while one device was current. */
struct thread_use {
    const struct process *process;
    int64_t thread;
    int position; /* among its process's threads: 0 for the main one, then from 1 by first use of a GPU */
    int device;
    const char *uuid;
    int64_t calls;
    int64_t foreign_calls; /* that named only other GPUs' memory */
    int64_t allocations;
    int64_t bytes;
    int64_t unfreed;
    struct place first_allocation;
};

struct gap {
    const char *text;
    struct ranks ranks;
    int64_t count; /* 0 if nothing can be counted */
};

struct summary {
    const char *job; /* null unless the trace holds several */
    int64_t call_count;
    GArray *placements;
    struct rows nodes;
    struct rows traffic; /* the most bytes first */
    struct rows sites;   /* the most time first */
    GPtrArray *threads;  /* of struct thread_use, by process, thread and device */
    struct rows gaps;
};

/* An array of struct summary, one for each job with a readable process. */
GPtrArray *summaries_make(struct trace *trace);

#endif
