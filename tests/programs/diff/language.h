#ifndef P2PTRACE_TESTS_LANGUAGE_H
#define P2PTRACE_TESTS_LANGUAGE_H

#include <stddef.h>

int language_allocate(void **memory, size_t bytes);

#endif
