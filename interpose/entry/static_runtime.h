/* Recognises a CUDA runtime that is linked into the program, by its request for the driver's entry points. */
#ifndef P2PTRACE_STATIC_RUNTIME_H
#define P2PTRACE_STATIC_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a dlsym of this name is how a runtime, static or shared, starts to load the driver. */
bool static_runtime_might_ask(const char *name);

/*
 * The path of the program's file that holds the static runtime making this request, or null. A shared runtime
 * of an unknown version counts too, since its calls pass our symbols by just the same.
 */
const char *static_runtime_owner(const char *name, uintptr_t caller);

#endif
