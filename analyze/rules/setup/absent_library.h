/* The part of wrong-library-loaded about settings that need a library. */
#ifndef P2PTRACE_ANALYZE_ABSENT_LIBRARY_H
#define P2PTRACE_ANALYZE_ABSENT_LIBRARY_H

#include "analyze/rules/rule.h"

void absent_library_check(const struct inquiry *inquiry);

#endif
