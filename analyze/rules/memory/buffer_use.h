/* What the rules about memory need to know of a call's buffers. */
#ifndef P2PTRACE_ANALYZE_BUFFER_USE_H
#define P2PTRACE_ANALYZE_BUFFER_USE_H

#include "analyze/rules/memory/suspects.h"

/* Where a call says that a buffer is. */
enum side {
    SIDE_ANY,
    SIDE_HOST,
    SIDE_DEVICE,
};

/*
 * Whether it is an outermost copy, fill, free, MPI or NCCL call with a buffer. A CUDA call whose error has
 * nothing to do with its arguments is not.
 */
bool call_uses_buffers(const struct call *call);

/* Whether any byte of it is read or written. */
bool buffer_is_touched(const struct buffer *buffer);

/* By a copy's direction, or because the call takes only memory that a GPU can reach. */
enum side buffer_side(const struct call *call, const struct buffer *buffer);

/* How far it runs past the range that the driver gave for its address; 0 if not at all, or with no range. */
uint64_t buffer_excess(const struct buffer *buffer);

/* "reads" or "writes". */
const char *buffer_verb(const struct buffer *buffer);

/* Quotes the call that made an allocation, and says where in or after it the buffer starts. */
void cite_allocation(const struct inquiry *inquiry, struct finding *finding, const struct buffer *buffer,
                     const struct allocation *allocation);

/* "GPU memory", "managed memory" or "pinned memory". */
const char *memory_in_words(enum journal_memory_kind kind);

#endif
