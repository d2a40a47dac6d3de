/* What differs between two runs without meaning anything. docs/diff.md lists it. */
#ifndef P2PTRACE_ANALYZE_NOISE_H
#define P2PTRACE_ANALYZE_NOISE_H

#include "analyze/trace/call.h"

/* Whether the parameter is left out of every comparison. */
bool parameter_is_noise(const struct call *call, const char *parameter);

/* Whether two ranks of one run differ in it by design. */
bool parameter_depends_on_rank(const struct call *call, const char *parameter);

/* Whether the device that is current has any bearing on the call. */
bool call_depends_on_device(const struct call *call);

/* The C name of a basic MPI datatype; any other text unchanged. */
const char *datatype_in_c(const char *name);

#endif
