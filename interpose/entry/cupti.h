/* When to use CUPTI, which shows a static runtime's calls, and when to leave it to another tool. */
#ifndef P2PTRACE_CUPTI_H
#define P2PTRACE_CUPTI_H

#include <stdint.h>

int cuptiSubscribe(void **subscriber, void *callback, void *context);
int cuptiSubscribe_v2(void **subscriber, void *callback, void *context, void *options);

/* Told of each CUDA name that the program looks up, since that is how a runtime or a rival shows itself. */
void cupti_notice_lookup(const char *name, uintptr_t caller);

#endif
