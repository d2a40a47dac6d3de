/* The devices, their contexts, and which device each thread chose. */
#ifndef P2PTRACE_ANALYZE_DEVICES_H
#define P2PTRACE_ANALYZE_DEVICES_H

#include "analyze/model/threads.h"

struct device_selection {
    struct call call; /* the thread's own choice; none if it made none that still holds */
    int device;
    struct call switched; /* the latest change of context since, made inside some other call */
};

struct devices {
    struct call counted; /* the call that gave the count, if any did */
    int count;
    GHashTable *contexts;   /* handle -> ordinal + 1 */
    GHashTable *primaries;  /* ordinal -> handle */
    GHashTable *selections; /* thread -> struct device_selection */
};

void devices_init(struct devices *devices);
void devices_clear(struct devices *devices);
void devices_feed(struct devices *devices, const struct thread *thread, const struct call *call);

/* NO_DEVICE if the context is not known. */
int devices_of_context(const struct devices *devices, uint64_t context);

/* The context that a call destroys or resets, if call_ends_context holds for it. 0 if that is not known. */
uint64_t devices_ended_context(const struct devices *devices, const struct call *call);

struct device_selection devices_selection(const struct devices *devices, int64_t thread);

#endif
