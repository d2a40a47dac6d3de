#ifndef P2PTRACE_ANALYZE_REQUEST_LEAK_H
#define P2PTRACE_ANALYZE_REQUEST_LEAK_H

#include "analyze/model/model.h"

/* After the last call: whether the requests that are still active have leaked. */
bool request_leak_applies(const struct model *model);

#endif
