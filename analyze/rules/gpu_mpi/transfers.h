/* How a process's transfers of GPU memory through MPI, or through NCCL, have fared. */
#ifndef P2PTRACE_ANALYZE_GPU_MPI_TRANSFERS_H
#define P2PTRACE_ANALYZE_GPU_MPI_TRANSFERS_H

#include "analyze/rules/triage.h"

/* Zeroed memory stands for none so far. */
struct transfers {
    struct call first; /* the first MPI call that was given GPU memory */
    int64_t count;
    int64_t worked_ns;        /* when the latest to succeed had finished; 0 if none has */
    struct call broken;       /* it never returned, or failed for a reason other than its arguments */
    struct call posted;       /* that one's buffer came from this call, which may be the same */
    int64_t worked_before_ns; /* worked_ns, as it was when that one began */

    struct call setback; /* a CUDA call that failed inside the library */
    struct call around;  /* the call that it was made inside; none on a thread of the library's own */
    int64_t setbacks;
    bool recovered; /* a transfer worked after an earlier setback */
};

/* Takes the calls at depth 0 of one of the two libraries, from a rule's observer. */
void transfers_feed(struct transfers *transfers, const struct model *model, const struct call *call);
void transfers_add_setback(struct transfers *transfers, const struct model *model, const struct call *inner);

/* The first of its buffers that is in a GPU's own memory and not empty. Null for none. */
const struct buffer *call_device_buffer(const struct call *call);

/* Other errors name a bad argument, and would have come with any kind of memory. */
bool call_failed_in_transport(const struct call *call);

/* Whether a call failed, or a fatal signal struck inside it. */
bool call_broke_down(const struct model *model, const struct call *call);

/* Whether an earlier rule has taken its failure. */
bool was_explained(const struct model *model, const struct call *call);

/* What came of a setback. The victim is null for a note. */
struct outcome {
    enum severity severity;
    const struct call *victim;
};

struct outcome transfers_outcome(const struct transfers *transfers, const struct model *model);

#endif
