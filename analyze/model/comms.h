/* MPI's communicators, windows and files, and NCCL's communicators, as one process knows them. */
#ifndef P2PTRACE_ANALYZE_COMMS_H
#define P2PTRACE_ANALYZE_COMMS_H

#include "analyze/trace/call.h"

enum {
    WORLD_COMM = 1
};

/* Lists of ranks are interned, null if unknown, and in the form that rank_list_parse reads. */
struct comm {
    uint64_t id;
    struct call made;
    int rank;
    int size;
    const char *members;
    const char *remote_members; /* of an intercommunicator */
    const char *in_neighbors;
    bool freed;
};

/* One process can hold several ranks of an NCCL communicator. */
struct nccl_member {
    uint64_t comm;
    int rank; /* -1 for the child of a split, until it is used */
    int size;
    bool joining; /* it has called ncclCommInitRank, and only asked questions since */
    bool destroyed;
};

struct comms {
    GHashTable *by_id;
    GHashTable *nccl_members; /* of struct nccl_member */
    GArray *epochs;           /* of struct call: the locks and the epochs that were open at the end */
    struct call init;         /* MPI_Init, its kin, or the start of a session */
    struct call finalize;
};

void comms_init(struct comms *comms);
void comms_clear(struct comms *comms);
void comms_feed(struct comms *comms, const struct call *call);

/* The call's own; null if how it was made is not on record. */
const struct comm *comms_of_call(const struct comms *comms, const struct call *call);

/* 0 if unknown. */
int nccl_comm_size(const struct call *call);

/* Whether several threads may be inside MPI at once. */
bool comms_allow_threads(const struct comms *comms);

/* A new array of int from a list such as "0-6:2,9,x", with -1 for x. Empty for null or a malformed list. */
GArray *rank_list_parse(const char *list);

#endif
