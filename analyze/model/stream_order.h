/* How work on one stream is ordered against that on others. For the files that feed struct streams. */
#ifndef P2PTRACE_ANALYZE_STREAM_ORDER_H
#define P2PTRACE_ANALYZE_STREAM_ORDER_H

#include "analyze/model/streams.h"

/* For the table of fronts. */
void front_free(void *front);

/* Each makes the stream if it is not known. The first is the one that the call's work goes to. */
struct stream *stream_of_call(const struct streams *streams, const struct call *call);
struct stream *stream_legacy(const struct streams *streams, int device);

/* Adds the last pending work of the stream, and of those that it takes turns with. */
void stream_add_ahead(const struct streams *streams, const struct stream *stream, GPtrArray *ahead);

/* Adds the last pending work of each of a device's streams. */
void stream_add_all(const struct streams *streams, int device, GPtrArray *ahead);

/* New work, behind all that is ahead on the stream. */
struct work *stream_queue(struct streams *streams, struct stream *stream, const struct call *call,
                          enum work_kind kind);

bool stream_is_captured(const struct streams *streams, const struct stream *stream);

/* From stream_nccl.c. */
void streams_feed_nccl(struct streams *streams, const struct call *call);

#endif
