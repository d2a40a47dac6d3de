/* Who started CUDA, and what the process has on each GPU and does there. */
#ifndef P2PTRACE_ANALYZE_USAGE_H
#define P2PTRACE_ANALYZE_USAGE_H

#include "analyze/model/devices.h"

/* Work is a launch, an NCCL operation, or a call that names the GPU's memory or allocates managed memory. */
struct device_use {
    int device;
    struct call first_work; /* the outermost call; none if the GPU got no work */
    int64_t work_count;

    struct call context; /* the driver call that made the context there; none if there never was one */
    struct call creator; /* the outermost call around that one */
    int references;      /* 0 once the context is gone */
    bool outlasted_work; /* it is gone, but the process did work somewhere while it lived */
    bool serves_peers;   /* peer access, IPC or a copy between GPUs needed it */
};

struct usage {
    struct call starter; /* the outermost call in which CUDA started; none if it never did */
    GPtrArray *all;      /* of struct device_use, in order of appearance */
    GHashTable *by_device;
    int64_t last_work_id;
};

void usage_init(struct usage *usage);
void usage_clear(struct usage *usage);
void usage_feed(struct usage *usage, const struct devices *devices, const struct thread *thread,
                const struct call *call);

/* The GPU with the most work; null if none has any. */
const struct device_use *usage_busiest(const struct usage *usage);

/* Whether a call is work for that GPU. */
bool call_works_on(const struct call *call, int device);

#endif
