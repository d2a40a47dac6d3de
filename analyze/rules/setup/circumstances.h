/* What several of the set-up rules ask about a process, and how they word it. */
#ifndef P2PTRACE_ANALYZE_CIRCUMSTANCES_H
#define P2PTRACE_ANALYZE_CIRCUMSTANCES_H

#include "analyze/rules/triage.h"

/* Whether the process gave up after the failure, with no more work. */
bool failure_ended_process(const struct model *model, const struct failure *failure);

/*
 * As inquiry_find, for a cause that makes every call fail: a process's later failures count towards the
 * finding in *first, unless they are graver. That starts as null.
 */
struct finding *find_first_of_many(const struct inquiry *inquiry, struct failure *failure,
                                   enum severity severity, struct finding **first);

/* The first loaded file whose name matches a glob of the null-terminated list; null for none. */
const struct module *loaded_library(const struct model *model, const char *const *globs);

/* "12.4" from the driver's 12040; null if the trace does not say. */
char *describe_driver_version(const struct model *model);

/* The value that CUDA_VISIBLE_DEVICES got too late to count. Null if none, or if it names the same GPUs. */
const char *late_visible_devices(const struct model *model);

/* Null if the trace does not tell that GPU from others. */
const struct gpu *identified_gpu(const struct model *model, int device);

/* Quotes a call, and names the library that made it, if one did. */
void cite_with_maker(const struct inquiry *inquiry, struct finding *finding, const struct call *call,
                     const char *text);

#endif
