/* dlsym: hands out stubs for traced functions, and passes every other name on untouched. */
#ifndef P2PTRACE_ENTRY_LOOKUP_H
#define P2PTRACE_ENTRY_LOOKUP_H

#include "interpose/base/loader.h"

/* For the dlsym stub: the function to jump to. */
dlsym_function *lookup_choose_dlsym(void *handle, const char *name);

#endif
