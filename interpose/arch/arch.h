/* Everything that is specific to a processor is in this folder. */
#ifndef P2PTRACE_ARCH_H
#define P2PTRACE_ARCH_H

#if defined(__x86_64__)
#include "interpose/arch/x86_64.h"
#else
#error "p2ptrace supports only x86-64; a port must supply what the x86_64 files of this folder do"
#endif

#endif
