/* Which bytes of a buffer a call is sure to touch. A datatype or a pitch can leave gaps in the recorded span.
 */
#ifndef P2PTRACE_ANALYZE_FOOTPRINT_H
#define P2PTRACE_ANALYZE_FOOTPRINT_H

#include "analyze/trace/call.h"

/* Whether the spans meet, and either is written. This reads no arguments, so it is cheap. */
bool footprints_may_clash(const struct buffer *left, const struct buffer *right);

/* Whether the call touches every byte of the span. */
bool footprint_is_dense(const struct call *call, const struct buffer *buffer);

/* Whether two buffers whose spans meet are certain to share a byte. */
bool footprints_share_a_byte(const struct call *left_call, const struct buffer *left,
                             const struct call *right_call, const struct buffer *right);

#endif
