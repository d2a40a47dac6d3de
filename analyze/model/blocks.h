/* The amount and the type signature of the data that a call passes. */
#ifndef P2PTRACE_ANALYZE_BLOCKS_H
#define P2PTRACE_ANALYZE_BLOCKS_H

#include "analyze/trace/call.h"

struct block {
    const char *signature; /* interned; null if it is unknown or matches any other, as MPI_BYTE does */
    int64_t bytes;         /* or UNKNOWN_SIZE */
};

/* Of an MPI call. Where it has one datatype for both directions, they are equal. */
struct block block_sent(const struct call *call);
struct block block_received(const struct call *call);

/* What a CUDA copy or fill moves. In two or three dimensions, its buffers' span includes the gaps between
 * rows. */
int64_t block_copied_bytes(const struct call *call, int64_t span);

/* Two names for one representation, such as MPI_DOUBLE and MPI_REAL8, do not differ. Nor does a null. */
bool signatures_differ(const char *left, const char *right);

/* Whether it stands for a pattern of several basic types. */
bool signature_is_mixed(const char *signature);

/* As in "40 bytes of MPI_INT". */
char *block_describe(struct block block);

#endif
