/* cuGetProcAddress, through which every runtime since 11.3 gets the driver's functions. */
#ifndef P2PTRACE_PROC_ADDRESS_H
#define P2PTRACE_PROC_ADDRESS_H

#include <stdint.h>

int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status);

/* Our stand-in if the symbol is one of those two, and otherwise the address itself. */
void *proc_address_wrap(const char *symbol, void *address);

#endif
