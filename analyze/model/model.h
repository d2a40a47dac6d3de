/* What one process did, gathered in one pass over its calls. Rules read this, never the database. */
#ifndef P2PTRACE_ANALYZE_MODEL_H
#define P2PTRACE_ANALYZE_MODEL_H

#include "analyze/model/channels.h"
#include "analyze/model/comms.h"
#include "analyze/model/devices.h"
#include "analyze/model/failures.h"
#include "analyze/model/history.h"
#include "analyze/model/memory.h"
#include "analyze/model/origins.h"
#include "analyze/model/peers.h"
#include "analyze/model/requests.h"
#include "analyze/model/streams.h"
#include "analyze/model/threads.h"
#include "analyze/model/usage.h"
#include "analyze/trace/reader.h"

struct model {
    struct reader *reader;
    const struct process *process;
    struct origins origins;
    struct threads threads;
    struct devices devices;
    struct usage usage;
    struct peers peers;
    struct memory memory;
    struct streams streams;
    struct comms comms;
    struct requests requests;
    struct channels channels;
    struct history history;
    struct failures failures;
};

/* Sees each call in turn. The model is as it was when the call began, but for the calling thread's entry. */
typedef void model_observer(const struct model *model, const struct call *call, void *data);

/* Reads all the calls. The observer may be null. The model lasts no longer than the reader. */
void model_build(struct model *model, struct reader *reader, model_observer *observe, void *data);
void model_clear(struct model *model);

/* These two are for an observer, about the call that it is given. Null at depth 0, or if that was dropped. */
const struct site *model_parent(const struct model *model, const struct call *call);
/* Whether it is a CUDA or NCCL call that is not merely how another such call does its job. */
bool model_is_gpu_request(const struct model *model, const struct call *call);

/* Of the thread whose call an observer was given. Its site is null if that was dropped. */
const struct call *model_outermost(const struct model *model, const struct call *call);

/* From the last progress, on any thread, to the last sign of life. Time spent suspended does not count. */
int64_t model_quiet_ns(const struct model *model);

struct place model_place(const struct model *model, const struct call *call);
enum origin model_origin(const struct model *model, const struct call *call);

#endif
