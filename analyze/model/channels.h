/* The series in which ranks' operations are numbered: the n-th of one meets the n-th of its counterpart. */
#ifndef P2PTRACE_ANALYZE_CHANNELS_H
#define P2PTRACE_ANALYZE_CHANNELS_H

#include "analyze/model/requests.h"
#include "analyze/trace/reader.h"

enum channel_kind {
    CHANNEL_COLLECTIVE,
    CHANNEL_RESTART, /* the starts of a persistent collective, whose own number is the tag */
    CHANNEL_SEND,
    CHANNEL_RECEIVE,
    CHANNEL_POST, /* these two are a window's epochs */
    CHANNEL_START,
    /* For these the peer is a rank of the communicator, and the tag is the caller's own rank in it. */
    CHANNEL_NCCL_COLLECTIVE,
    CHANNEL_NCCL_SEND,
    CHANNEL_NCCL_RECEIVE,
};

/* As a peer or a tag. */
enum {
    CHANNEL_ANY = -1,
    CHANNEL_NONE = -2,
};

struct channel {
    uint64_t comm;
    enum channel_kind kind;
    int peer; /* a world rank */
    int tag;
};

/* For hash tables whose keys are, or begin with, a struct channel. */
guint channel_hash(const void *channel);
gboolean channel_equal(const void *left, const void *right);

/* A collective, a send or a receive. */
struct operation {
    struct channel channel;
    int64_t number;          /* from 1; 0 while a wildcard has matched nothing, and for a probe */
    const struct call *call; /* that has its arguments: for a request, the one that made it */
};

enum {
    MOST_OPERATIONS = 2
};

/*
 * What an MPI or NCCL call, or an active request, asks for. Returns how many operations: two for
 * MPI_Sendrecv, and none with MPI_PROC_NULL. A wildcard that has returned gets the channel of the message
 * that it found.
 */
int operations_of_call(const struct call *call, struct operation operations[MOST_OPERATIONS]);
int operations_of_request(const struct request *request, struct operation operations[MOST_OPERATIONS]);

typedef void operation_visitor(const struct operation *operation, void *data);

/*
 * Visits each operation that gets its number in this call, which must not have been fed to the requests yet.
 * That includes those that MPI_Start starts, and wildcard receives that a wait or a test completes.
 */
void operations_numbered(const struct requests *requests, const struct call *call, operation_visitor *visit,
                         void *data);

struct channel_state {
    struct channel channel;
    int64_t count;
    struct call last; /* none if all were dropped */
};

struct channels {
    GHashTable *states; /* a set of struct channel_state */
};

void channels_init(struct channels *channels);
void channels_clear(struct channels *channels);
void channels_feed(struct channels *channels, const struct requests *requests, const struct call *call);

/* After the last call. Counters also know of dropped and cancelled operations, but go with their
 * communicator. */
void channels_apply_counters(struct channels *channels, const GArray *counters);

#endif
