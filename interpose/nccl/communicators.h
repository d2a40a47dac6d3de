/*
 * This process's members of communicators. Their memory is reused but never unmapped, so a program that
 * destroys one while another thread uses it gets wrong details at worst.
 */
#ifndef P2PTRACE_NCCL_COMMUNICATORS_H
#define P2PTRACE_NCCL_COMMUNICATORS_H

#include "interpose/nccl/library.h"
#include "interpose/recorder/call.h"

struct nccl_series;

struct nccl_comm {
    struct nccl_comm *next;
    uint64_t handle; /* 0 until NCCL has given it */
    uint64_t id;
    struct nccl_place place;
    bool needs_asking; /* NCCL has yet to tell the place */
    struct nccl_series *series;

    /* While the handle is awaited: where NCCL will write it, and the group or parent whose work that is. */
    uintptr_t slot;
    uint64_t group;
    uint64_t parent;
};

/* The room that a call must reserve for each communicator or operation that it keeps in a full journal. */
enum {
    NCCL_KEEP_WORDS = JOURNAL_LIFETIME_WORDS
};

/*
 * Adds the communicator that a call has just made, from a draft with all but its handle and series. With
 * `may_read_slot`, a handle that is in the slot already is taken for its own.
 */
void nccl_comm_add(struct call *call, const struct nccl_comm *draft, bool may_read_slot);

/* Null for a handle that no recorded call has made. */
struct nccl_comm *nccl_comm_find(const struct call *call, uint64_t handle);

/* After a call has ended the communicator. */
void nccl_comm_remove(const struct call *call, struct nccl_comm *comm);

/* Collects the handles that NCCL has written since, before the program reuses the variables. */
void nccl_comms_collect_children(const struct call *call, uint64_t parent);
void nccl_comms_collect_group(const struct call *call, uint64_t group, bool has_failed);

/* Gives back the numbers taken in a group whose operations will not run. */
void nccl_comms_undo_group(uint64_t group);

void nccl_set_details(struct call *call, uint64_t id, struct nccl_place place);

#endif
