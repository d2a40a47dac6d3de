/* CUDA's allocations, live and freed. */
#ifndef P2PTRACE_ANALYZE_MEMORY_H
#define P2PTRACE_ANALYZE_MEMORY_H

#include "analyze/model/streams.h"

enum allocation_source {
    ALLOCATION_PLAIN,
    ALLOCATION_POOL,
    ALLOCATION_MAPPED,     /* by cuMemMap */
    ALLOCATION_IMPORTED,   /* from another process */
    ALLOCATION_REGISTERED, /* the program's own host memory */
};

struct allocation {
    uint64_t address;
    int64_t bytes;
    enum journal_memory_kind kind;
    int device;
    enum allocation_source source;
    bool in_graph; /* its call was captured, so each launch of the graph makes it anew */
    struct call made;
    struct call freed; /* none while it lives, and if that call was dropped: see made.superseded_ns */
};

struct memory {
    GTree *allocations; /* by address. A freed one stays until another overlaps it */
    GQueue arriving;    /* of struct allocation: those whose calls have not returned yet, by when they do */
};

void memory_init(struct memory *memory);
void memory_clear(struct memory *memory);
void memory_feed(struct memory *memory, const struct devices *devices, const struct streams *streams,
                 const struct call *call);

/*
 * Adds the allocations whose calls had returned when the next began; with null, all. Until then an address is
 * not theirs: other threads may still use it, free it and even get it again.
 */
void memory_advance(struct memory *memory, const struct call *next);

/*
 * Whether a plain allocation is on record with memory of another GPU than its own. Another thread then wrote
 * the variable before the recorder read it, and the true address is unknown.
 */
bool allocation_was_overwritten(const struct call *call);

/* The allocation that holds, or last held, an address. Null for none. Valid until the next call is fed. */
const struct allocation *memory_find(const struct memory *memory, uint64_t address);

/* The same for the last allocation that starts at or below the address, wherever it ends. */
const struct allocation *memory_find_below(const struct memory *memory, uint64_t address);

#endif
