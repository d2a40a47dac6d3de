/* ncclRecv returns once it is queued, perhaps before the send. It has arrived when its stream has got past
 * it. */
#ifndef P2PTRACE_ANALYZE_NCCL_RECEIVES_H
#define P2PTRACE_ANALYZE_NCCL_RECEIVES_H

#include "analyze/model/streams.h"

struct nccl_receives {
    GQueue queued;
    GPtrArray *finished;
    guint pending_before; /* the length of streams.pending before the latest call */
};

struct nccl_receives nccl_receives_new(void);
void nccl_receives_clear(struct nccl_receives *receives);

/*
 * After each call has been fed to the streams, with the transfers that it began. Returns those transfers that
 * it proved finished, in an array that lasts until the next time.
 */
const GPtrArray *nccl_receives_advance(struct nccl_receives *receives, const struct streams *streams,
                                       const GPtrArray *begun);

#endif
