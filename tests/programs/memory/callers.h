#ifndef P2PTRACE_TESTS_MEMORY_CALLERS_H
#define P2PTRACE_TESTS_MEMORY_CALLERS_H

#include "buffers.h"

/* Both declare the wrong direction, at one line, and get away with it. */
void copy_sloppily(char *gpu);
void legacy_upload(char *gpu);

#endif
